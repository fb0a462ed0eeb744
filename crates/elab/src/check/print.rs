//! Types as text, the way that a user would write them in the current module.

use std::fmt::Write;

use heff_resolve::{DefinitionId, Lookup};
use heff_syntax::ast::Passing;

use super::Checker;
use crate::term::{Dynamic, Sort, Term, TypeId};
use crate::value::{Elimination, Environment, Head, Spine, Value, ValueKind};

/// Shared types can be exponentially large when written out.
const LONGEST: usize = 2000;

/// How tightly the place of a type binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Anywhere,
    Domain,
    Evidence,
    LeftOfSum,
    Operand,
    Argument,
}

struct Printer<'a, 'q> {
    checker: &'a mut Checker<'q>,
    text: String,
}

impl<'q> Checker<'q> {
    pub(crate) fn show(&mut self, value: Value<'q>) -> String {
        let mut printer = Printer { checker: self, text: String::new() };
        printer.value(value, Place::Anywhere);
        printer.text
    }

    /// A definition's name, with an alias if this module needs one for it.
    fn qualified(&self, id: DefinitionId) -> String {
        let name = self.modules[id].name.text;
        let finds = |alias| self.modules.imported(self.module, alias, name) == Lookup::Found(id);
        let imports = self.modules[self.module].imports.iter().filter(|import| import.module == Some(id.module));
        let mut aliases = imports.filter_map(|import| import.alias);
        match aliases.find(|&alias| finds(Some(alias))) {
            Some(alias) if id.module != self.module && !finds(None) && !alias.is_empty() => format!("{alias}.{name}"),
            _ => name.into(),
        }
    }
}

impl<'q> Printer<'_, 'q> {
    fn bracketed(&mut self, needed: bool, inside: impl FnOnce(&mut Self)) {
        self.text.extend(needed.then_some('('));
        inside(self);
        self.text.extend(needed.then_some(')'));
    }

    fn value(&mut self, value: Value<'q>, place: Place) {
        let step = self.checker.effort.step();
        if self.text.len() > LONGEST || step.is_none() {
            return self.text.extend((!self.text.ends_with('…')).then_some('…'));
        }
        let value = self.checker.force(value);
        match *value {
            ValueKind::Rigid(Head::Variable(variable), spine) => {
                let name = self.checker.variables[variable.0 as usize].name;
                self.applied(if name.is_empty() { "_" } else { name }, spine, place);
            }
            ValueKind::Rigid(Head::Builtin(builtin), spine) => self.applied(&builtin.to_string(), spine, place),
            ValueKind::Rigid(Head::Nominal(id), spine) => self.nominal(id, spine, place),
            ValueKind::Flexible(_, spine) => self.applied("_", spine, place),
            ValueKind::Folded(definition, spine, _) => self.folded(value, definition, spine, place),
            ValueKind::Arrow(..) => self.bracketed(place > Place::Anywhere, |this| this.arrow(value)),
            ValueKind::Lambda(&(binder, _), _) => self.bracketed(place > Place::Anywhere, |this| {
                let (binder, argument) = this.checker.rebind(&binder);
                let _ = write!(this.text, "\\{} -> ", if binder.name.is_empty() { "_" } else { binder.name });
                this.value(this.checker.apply_value(value, argument, &binder), Place::Anywhere);
            }),
            ValueKind::Record(id, fields) => self.fields(
                id,
                (0..).zip(fields).filter(|(_, field)| field.0 != Sort::Small).map(|(index, field)| (index, field.1)),
            ),
            ValueKind::Specialised(theory, fields) => self.bracketed(place > Place::Domain, |this| {
                this.value(theory, Place::Evidence);
                this.text.push_str(" @ ");
                if let ValueKind::Rigid(Head::Nominal(id), _) = *this.checker.head(theory) {
                    this.fields(id, fields.iter().copied());
                }
            }),
            ValueKind::Refined(inner, _) => self.value(inner, place),
            ValueKind::Small(term, environment) => self.small(term, environment),
            ValueKind::Error => self.text.push('_'),
        }
    }

    fn small(&mut self, term: Term<'q>, environment: Environment<'q>) {
        match term {
            Term::Variable(_) | Term::Meta(_) => self.value(self.checker.evaluate(term, environment), Place::Argument),
            Term::Global(id) => self.text.push_str(&self.checker.qualified(id)),
            Term::Dynamic(Dynamic::Literal(
                heff_syntax::ast::Literal::Integer { negative: false, radix: 10, digits },
                _,
            )) => self.text.push_str(digits),
            _ => self.text.push('_'),
        }
    }

    fn fields(&mut self, id: TypeId, fields: impl Iterator<Item = (u32, Value<'q>)>) {
        self.text.push('{');
        for (position, (index, value)) in fields.enumerate() {
            let _ = write!(self.text, "{} {} = ", if position > 0 { "," } else { "" }, self.field_name(id, index));
            self.value(value, Place::Anywhere);
        }
        self.text.push_str(" }");
    }

    fn field_name(&self, id: TypeId, index: u32) -> &'q str {
        self.checker
            .declared(id)
            .and_then(|declared| declared.fields().get(index as usize))
            .map_or("_", |field| field.name.text)
    }

    fn nominal(&mut self, id: TypeId, spine: Spine<'q>, place: Place) {
        let known = self.checker.known;
        match spine {
            [] if Some(id.definition) == known.unit => self.text.push_str("Unit"),
            [Elimination::Apply(left, ..), Elimination::Apply(right, ..)] if Some(id.definition) == known.pair => {
                self.bracketed(true, |this| this.pair(left, right))
            }
            _ if id.offset == 0 => self.applied(&self.checker.qualified(id.definition), spine, place),
            _ => self.applied(self.checker.declared(id).map_or("_", |declared| declared.name), spine, place),
        }
    }

    fn pair(&mut self, left: Value<'q>, right: Value<'q>) {
        match *self.checker.force(left) {
            ValueKind::Rigid(Head::Nominal(id), [Elimination::Apply(first, ..), Elimination::Apply(second, ..)])
                if Some(id.definition) == self.checker.known.pair =>
            {
                self.pair(first, second)
            }
            _ => self.value(left, Place::Anywhere),
        }
        self.text.push_str(", ");
        self.value(right, Place::Anywhere);
    }

    fn folded(&mut self, value: Value<'q>, definition: DefinitionId, spine: Spine<'q>, place: Place) {
        let name = self.checker.modules[definition].name.text;
        let is_operator = heff_syntax::is_operator(name);
        // A field of a known theory value is what the user thinks of, but not the operations of an effect.
        let is_projected = |step: &Elimination| matches!(step, Elimination::Project(id, _) if Some(id.definition) != self.checker.known.effect);
        match *spine {
            _ if spine.iter().any(is_projected) => self.value(self.checker.unfold(value), place),
            [Elimination::Apply(left, Passing::Explicit, _), Elimination::Apply(right, Passing::Explicit, _)]
                if is_operator =>
            {
                let (own, before, after) = match Some(definition) {
                    evidence if evidence == self.checker.known.evidence => {
                        (Place::Evidence, Place::LeftOfSum, Place::LeftOfSum)
                    }
                    sum if sum == self.checker.known.sum => (Place::LeftOfSum, Place::LeftOfSum, Place::Operand),
                    _ => (Place::Domain, Place::Operand, Place::Operand),
                };
                self.bracketed(place > own, |this| {
                    this.value(left, before);
                    let _ = write!(this.text, " {name} ");
                    this.value(right, after);
                });
            }
            _ if is_operator => self.applied(&format!("({name})"), spine, place),
            _ => self.applied(&self.checker.qualified(definition), spine, place),
        }
    }

    fn applied(&mut self, head: &str, spine: Spine<'q>, place: Place) {
        match spine.split_last() {
            None => self.text.push_str(head),
            Some((&Elimination::Project(id, index), before)) => {
                self.applied(head, before, Place::Argument);
                let _ = write!(self.text, ".{}", self.field_name(id, index));
            }
            Some((&Elimination::Apply(argument, Passing::Explicit, _), before)) => {
                self.bracketed(place == Place::Argument, |this| {
                    this.applied(head, before, Place::Operand);
                    this.text.push(' ');
                    this.value(argument, Place::Argument);
                })
            }
            Some((_, before)) => self.applied(head, before, place),
        }
    }

    fn arrow(&mut self, value: Value<'q>) {
        let ValueKind::Arrow(arrow, domain, environment) = *value else { unreachable!("the caller has seen an arrow") };
        let (binder, argument) = self.checker.rebind(&arrow.binder);
        let mut codomain = self.checker.codomain(arrow, environment, argument);
        let (open, close) = match binder.passing {
            Passing::Explicit => ("(", ")"),
            Passing::Implicit => ("{", "}"),
            Passing::Instance => ("{{", "}}"),
        };
        match (binder.name, binder.passing) {
            ("", Passing::Explicit) => self.value(domain, Place::Domain),
            (name, passing) => {
                let _ = write!(self.text, "{open}{name}");
                // Neighbours of one plain type share their brackets.
                while let ValueKind::Arrow(next, other, environment) = *self.checker.force(codomain)
                    && (passing, next.binder.passing) == (Passing::Implicit, Passing::Implicit)
                    && next.default.is_none()
                    && self.checker.show(other) == self.checker.show(domain)
                {
                    let (next_binder, argument) = self.checker.rebind(&next.binder);
                    let _ = write!(self.text, " {}", next_binder.name);
                    codomain = self.checker.codomain(next, environment, argument);
                }
                self.text.push_str(if name.is_empty() { "" } else { " : " });
                self.value(domain, Place::Anywhere);
                self.text.extend(arrow.default.map(|(_, text)| format!(" := {text}")));
                self.text.extend(self.text.ends_with('}').then_some(' '));
                self.text.push_str(close);
            }
        }
        self.text.push_str(" -> ");
        self.value(codomain, Place::Anywhere);
    }
}
