//! The search for evidence `h <: e`: among the binders in scope, and in the tree of the world.

use heff_base::Diagnostic;

use smallvec::SmallVec;

use super::agenda::Problem;
use super::instance::Goal;
use super::scope::Chain;
use super::{Checker, listed};
use crate::term::{Dynamic, Sort, Term, Variable};
use crate::value::{Head, Value, ValueKind};

/// A way into a world.
#[derive(Clone, Copy)]
struct Route<'q> {
    /// The effect that it leads to.
    effect: Value<'q>,
    /// The evidence that leads from the effect to a part of the world, unless the effect is that part.
    binder: Option<Variable>,
    /// The sides taken to that part, innermost first: 0 for `InL`.
    path: Chain<'q, u32>,
}

#[derive(Default)]
struct Routes<'q> {
    /// Those that fit, best first: binders for the whole world, its own parts, then binders for its variables.
    ranks: [SmallVec<[Route<'q>; 2]>; 3],
    /// Whether part of the world is unknown, so that more may come.
    open: bool,
    /// Whether part of the world is an error, which could have been the effect.
    broken: bool,
}

impl<'q> Routes<'q> {
    fn best(&self) -> &[Route<'q>] {
        self.ranks.iter().find(|rank| !rank.is_empty()).map_or(&[], |rank| rank)
    }
}

impl<'q> Checker<'q> {
    fn effect_and_world(&self, ty: Value<'q>) -> (Value<'q>, Value<'q>) {
        self.as_binary(ty, self.known.evidence).unwrap_or((self.error, self.error))
    }

    /// Whether two worlds could be made one. With `exactly`, whether they are.
    fn could_be(&mut self, goal: &Goal<'q>, one: Value<'q>, other: Value<'q>, exactly: bool) -> bool {
        let checkpoint = self.checkpoint();
        let fits = self.try_unify(goal.span, one, other) && !(exactly && self.has_assumed(checkpoint));
        self.rollback(checkpoint);
        fits
    }

    /// The binders in scope that could put the effect in this world, or with none in any world.
    fn binder_routes(
        &mut self,
        goal: &Goal<'q>,
        world: Option<Value<'q>>,
        path: Chain<'q, u32>,
    ) -> SmallVec<[Route<'q>; 2]> {
        let (wanted, _) = self.effect_and_world(goal.ty);
        let mut routes = SmallVec::new();
        for &(binder, ty) in goal.scope.instances.iter() {
            if let Some((effect, within)) = self.as_binary(ty, self.known.evidence)
                && world.is_none_or(|world| self.could_be(goal, within, world, true))
                && self.could_be(goal, effect, wanted, false)
            {
                routes.push(Route { effect, binder: Some(binder.variable), path });
            }
        }
        routes
    }

    fn routes(&mut self, goal: &Goal<'q>) -> Routes<'q> {
        let (wanted, world) = self.effect_and_world(goal.ty);
        let mut routes = Routes::default();
        routes.ranks[0] = self.binder_routes(goal, Some(world), Chain::default());
        let wants_sum = self.as_binary(wanted, self.known.sum).is_some();
        let mut parts: SmallVec<[_; 4]> = SmallVec::from_slice(&[(world, Chain::default())]);
        while let Some((part, path)) = parts.pop() {
            let sides = self.as_binary(part, self.known.sum);
            if self.blocker(part).is_some() {
                routes.open = true;
            } else if matches!(self.head(part), ValueKind::Error) {
                routes.broken = true;
            } else if sides.is_some() == wants_sum && self.could_be(goal, part, wanted, false) {
                routes.ranks[1].push(Route { effect: part, binder: None, path });
            } else if let Some((left, right)) = sides {
                parts.extend([(right, path.with(self.arena, 1)), (left, path.with(self.arena, 0))]);
            } else if path.iter().next().is_some() && matches!(self.head(part), ValueKind::Rigid(Head::Variable(_), _))
            {
                let found = self.binder_routes(goal, Some(part), path);
                routes.ranks[2].extend(found);
            }
        }
        routes
    }

    pub(super) fn search_evidence(&mut self, goal: &'q Goal<'q>) {
        let (effect, world) = self.effect_and_world(goal.ty);
        if [effect, world].iter().any(|side| matches!(self.head(side), ValueKind::Error)) {
            return self.close_goal(goal, None);
        }
        let unknowns = self.unknowns(goal.ty);
        let routes = self.routes(goal);
        let alone = routes.ranks.iter().map(SmallVec::len).sum::<usize>() == 1;
        match routes.best() {
            _ if routes.open || self.blocker(effect).is_some() => {}
            [] if routes.broken => return self.close_goal(goal, None),
            [] => {
                let diagnostic = self.absent_effect(goal);
                return self.close_goal(goal, Some(diagnostic));
            }
            &[route] if alone || unknowns.is_empty() => return self.take_route(goal, route),
            // Binders of one type are one to the checker, and the innermost is meant.
            &[route, ..] if unknowns.is_empty() && !routes.ranks[0].is_empty() => return self.take_route(goal, route),
            _ if unknowns.is_empty() => return self.abandon_evidence(goal),
            _ => {}
        }
        self.postpone(Problem::Evidence(goal), &unknowns);
    }

    /// When nothing else moves: takes the best route if there is just one, or lets a binder fix the effect.
    pub(super) fn take_best_evidence(&mut self, goal: &'q Goal<'q>) -> bool {
        let (effect, _) = self.effect_and_world(goal.ty);
        let routes = self.routes(goal);
        if let &[route] = routes.best() {
            self.take_route(goal, route);
            return true;
        }
        if routes.best().is_empty()
            && let [route] = self.binder_routes(goal, None, Chain::default())[..]
            && !self.could_be(goal, route.effect, effect, true)
        {
            self.try_unify(goal.span, route.effect, effect);
            if self.could_be(goal, route.effect, effect, true) {
                self.search_evidence(goal);
                return true;
            }
        }
        false
    }

    fn take_route(&mut self, goal: &'q Goal<'q>, route: Route<'q>) {
        self.try_unify(goal.span, route.effect, self.effect_and_world(goal.ty).0);
        self.trace(goal.span, "instance", |this| this.show(goal.ty));
        let term = match (route.binder, self.known.sum_tags.and_then(|sum| self.nominal(sum))) {
            (Some(binder), _) if route.path.iter().next().is_none() => Term::Variable(binder),
            (binder, Some(sum)) => {
                let operation = self.small_binder("operation");
                let mut term = Term::Variable(operation.variable);
                if let Some(binder) = binder {
                    term = self.call(Term::Variable(binder), &[term], None, goal.span);
                }
                let body = route
                    .path
                    .iter()
                    .fold(term, |term, &side| self.dynamic(Dynamic::Tag(sum, side, self.slice(&[term]))));
                self.lambda_term(&[operation], body)
            }
            (_, None) => Term::Error,
        };
        self.fill(goal.hole, Sort::Small, term);
    }

    pub(super) fn abandon_evidence(&mut self, goal: &'q Goal<'q>) {
        let (effect, world) = self.effect_and_world(goal.ty);
        let routes = self.routes(goal);
        let (effect, world) = (self.show(effect), self.show(world));
        let diagnostic = if routes.best().len() > 1 {
            let found: Vec<_> = routes.best().iter().map(|route| self.show(route.effect)).collect();
            Diagnostic::new(
                "E0356",
                goal.span,
                format!("the effect `{effect}` is in the world `{world}` more than once"),
            )
            .note(format!("it could be {}; say which, by giving its parameter or its evidence by name", listed(found)))
        } else {
            Diagnostic::new("E0357", goal.span, format!("nothing says in which world `{effect}` is performed"))
                .note("give the computation a type, such as `Co e a`")
        };
        let is_certain = self.unknowns(goal.ty).is_empty();
        self.close_goal(goal, (is_certain || !self.tainted).then_some(diagnostic));
    }

    fn absent_effect(&mut self, goal: &'q Goal<'q>) -> Diagnostic {
        let (effect, world) = self.effect_and_world(goal.ty);
        let (name, shown) = (self.show(effect), self.show(world));
        let diagnostic =
            Diagnostic::new("E0355", goal.span, format!("the effect `{name}` is not in the world `{shown}`"));
        let mut parts = vec![world];
        while let Some(part) = parts.pop() {
            if let Some((left, right)) = self.as_binary(part, self.known.sum) {
                parts.extend([left, right]);
            } else if let ValueKind::Rigid(Head::Variable(variable), []) = *self.head(part) {
                let variable = self.variables[variable.0 as usize].name;
                let binder = format!("{{{{{name} <: {variable}}}}} -> ");
                let title = format!("add `{}` to the signature", binder.trim_end());
                return match self.after_binder(variable) {
                    Some(place) => diagnostic.fix(title, place, binder),
                    None => diagnostic.note(title),
                };
            }
        }
        diagnostic.note(format!("handle it here, or add it to the world: `{shown} <+> {name}`"))
    }
}
