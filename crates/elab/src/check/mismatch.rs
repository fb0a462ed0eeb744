//! Where an inferred type meets the expected one: unification, then coercion, then the message.

use heff_base::{Diagnostic, Span};

use super::Checker;
use super::scope::Scope;
use super::unify::Failure;
use crate::term::{Builtin, Sort, Term};
use crate::value::{Head, Value, ValueKind};

impl<'q> Checker<'q> {
    pub(super) fn require_equal(&mut self, span: Span, actual: Value<'q>, expected: Value<'q>) {
        self.trace(span, "unify", |this| format!("{} = {}", this.show(actual), this.show(expected)));
        if !self.try_unify(span, actual, expected) {
            self.mismatch(span, actual, expected);
        }
        self.progress();
    }

    /// Makes a term of the type `actual` into one of the type `expected`.
    pub(super) fn coerce(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        term: Term<'q>,
        actual: Value<'q>,
        expected: Value<'q>,
    ) -> Term<'q> {
        self.trace(span, "unify", |this| format!("{} = {}", this.show(actual), this.show(expected)));
        let mut result = term;
        if !self.try_unify(span, actual, expected) {
            let failure = self.unifier.failure;
            if !self.agrees_as_theory(span, term, actual, expected) {
                result = self.by_instance(scope, span, term, actual, expected).unwrap_or_else(|| {
                    self.unifier.failure = failure;
                    self.mismatch(span, actual, expected)
                });
            }
        }
        self.progress();
        result
    }

    /// The theory of a specialised theory, and the fields that it fixes.
    pub(super) fn unspecialised(&self, ty: Value<'q>) -> (Value<'q>, crate::value::Fields<'q>) {
        match *self.head(ty) {
            ValueKind::Specialised(theory, fields) => (theory, fields),
            _ => (ty, &[]),
        }
    }

    /// Whether the types are one theory, and the value has the fields that `expected` fixes.
    pub(super) fn agrees_as_theory(
        &mut self,
        span: Span,
        term: Term<'q>,
        actual: Value<'q>,
        expected: Value<'q>,
    ) -> bool {
        let ((theory, known), (wanted, fields)) = (self.unspecialised(actual), self.unspecialised(expected));
        let ValueKind::Rigid(Head::Nominal(id), _) = *self.head(theory) else { return false };
        let checkpoint = self.checkpoint();
        let agrees = id.is_theory && self.try_unify(span, theory, wanted) && {
            let value = self.make(ValueKind::Refined(self.value_of(term), known));
            fields.iter().all(|&(index, field)| self.try_unify(span, self.project(value, id, index), field))
        };
        if !agrees {
            self.rollback(checkpoint);
        }
        agrees
    }

    fn by_instance(
        &mut self,
        scope: Scope<'q>,
        span: Span,
        term: Term<'q>,
        from: Value<'q>,
        to: Value<'q>,
    ) -> Option<Term<'q>> {
        let theory = self.nominal(self.known.coe?)?;
        let goal = self.apply_types(self.value_of(Term::Nominal(theory)), &[from, to]);
        if self.sort_of(from) != Sort::Small || self.sort_of(to) != Sort::Small || !self.has_instance(scope, span, goal)
        {
            return None;
        }
        self.trace(span, "coerce", |this| format!("{} to {}", this.show(from), this.show(to)));
        let goal = self.goal(scope, span, goal);
        if !self.take_only_instance(goal) {
            self.search(goal);
        }
        Some(self.call(Term::Project(self.alloc((Term::Meta(goal.hole), theory, 0))), &[term], None, span))
    }

    pub(super) fn mismatch(&mut self, span: Span, actual: Value<'q>, expected: Value<'q>) -> Term<'q> {
        let (found, wanted) = (self.show(actual), self.show(expected));
        let plain = Diagnostic::new("E0311", span, format!("expected `{wanted}`, found `{found}`"));
        let diagnostic = match self.unifier.failure.take() {
            Some(Failure::TooLarge(ty)) => self.too_large(span, ty),
            Some(Failure::Occurs) => plain.note("the type would have to contain itself"),
            Some(Failure::Escapes(variable)) => {
                let name = self.variables[variable.0 as usize].name;
                plain.note(format!(
                    "`{name}` exists only inside the body that binds it, so what mentions it cannot leave that body"
                ))
            }
            _ => match self.advice(actual, expected) {
                Some(advice) => plain.note(advice),
                None if found == wanted => plain.note("these are different types that have the same name"),
                None => self.spell_out(plain, [expected, actual]),
            },
        };
        self.give_up_on(actual);
        self.give_up_on(expected);
        self.report(diagnostic)
    }

    /// Adds what the names of the two types stand for, since the difference is inside them.
    fn spell_out(&mut self, mut diagnostic: Diagnostic, types: [Value<'q>; 2]) -> Diagnostic {
        for ty in types {
            let (folded, unfolded) = (self.show(ty), self.show(self.head(ty)));
            // What has hidden binders is the inside of something abstract, such as evidence.
            if folded != unfolded && self.sort_of(ty) == Sort::Small && !unfolded.contains('{') {
                diagnostic = diagnostic.note(format!("`{folded}` is `{unfolded}`"));
            }
        }
        let sum = |world| self.as_binary(world, self.known.sum);
        let [expected, actual] = types.map(|ty| sum(self.as_binary(ty, self.known.co)?.0));
        if let (Some((wanted, _)), Some((found, _))) = (expected, actual)
            && sum(wanted).is_some() != sum(found).is_some()
        {
            return diagnostic
                .note("`<+>` groups to the left, but a handler takes the first effect of `a <+> (b <+> c)`");
        }
        diagnostic
    }

    pub(super) fn too_large(&mut self, span: Span, ty: Value<'q>) -> Diagnostic {
        Diagnostic::new("E0309", span, format!("`{}` is too large to stand here", self.show(ty)))
            .note("`Type` and theories are large: their values cannot be stored in data, and no type variable stands for them")
    }

    fn advice(&mut self, actual: Value<'q>, expected: Value<'q>) -> Option<&'static str> {
        let builtin =
            |ty| if let ValueKind::Rigid(Head::Builtin(builtin), _) = *self.head(ty) { Some(builtin) } else { None };
        let is_list = |ty| matches!(self.head(ty), ValueKind::Rigid(Head::Nominal(id), _) if Some(id.definition) == self.known.list);
        let is_function = |ty| matches!(self.head(ty), ValueKind::Arrow(..));
        Some(match (self.as_binary(actual, self.known.co), self.as_binary(expected, self.known.co)) {
            _ if is_function(actual) && !is_function(expected) => "this is a function: an argument may be missing",
            (Some(_), None) => {
                "this is a computation: run it in a `do` block, with `x <- …` or `(<- …)`, to get its result"
            }
            (None, Some(_)) => "this is a plain value: `pure` makes a computation of it, and `let` names it",
            _ if builtin(actual) == Some(Builtin::String) && is_list(expected) => {
                "a string is no list: `^` joins strings, and `runes` gives their characters"
            }
            _ => match (builtin(actual), builtin(expected)?) {
                (Some(Builtin::Int), Builtin::Float(_)) => "`toFloat` converts an `Int`",
                (Some(Builtin::Float(_)), Builtin::Int) => "`floor` converts a `Float64`",
                (Some(_), Builtin::String) => "`show` gives a value's text",
                _ => return None,
            },
        })
    }
}
