//! "Go to implementation": what to ask the survey, and what the checker already knows without it.

use heff_elab::{Program, Watch};
use heff_resolve::{DefinitionId, DefinitionKind};
use heff_syntax::ast::{Role, TypeBody};

use crate::mention::{Target, mention_at, mentions};
use crate::survey::Site;
use crate::text::{has_word, holds};
use crate::{Location, Position};

#[derive(Default)]
pub struct Question {
    /// The call at the cursor.
    pub site: Option<Site>,
    /// The instances that the checker chose there. For a theory or its field, all of its instances.
    pub known: Vec<Location>,
}

fn instances_of(program: Program, theory: DefinitionId) -> Vec<Location> {
    let modules = program.modules();
    let is_its = |&id: &DefinitionId| {
        let DefinitionKind::Value(clauses) = &modules[id].kind else { return false };
        let Some(mut result) = clauses.signature.map(|signature| signature.ty) else { return false };
        while let heff_syntax::ast::ExprKind::Arrow(_, rest) = *result.kind {
            result = rest;
        }
        // What `deriving` writes has the span of the theory's name in its clause.
        let span = if modules[id].derived { modules[id].span } else { result.span };
        has_word(Location { module: id.module, span }.text(modules), modules[theory].name.text)
            && (mentions(program, id.module, |whole| holds(whole, span), false).iter())
                .any(|mention| mention.target == Target::Global(theory) && holds(span, mention.span))
    };
    let all = modules.all().iter().flat_map(|module| module.ids()).filter(|&id| modules[id].role() == Role::Instance);
    all.filter(is_its).map(|id| Location::of(modules, id)).collect()
}

pub fn ask(program: Program, at: Position) -> Question {
    let modules = program.modules();
    let Some(mention) = mention_at(program, at) else { return Question::default() };
    let (Target::Global(id) | Target::Member(id)) = mention.target else { return Question::default() };
    if matches!(modules[id].type_body(), Some(TypeBody::Theory(_))) {
        return Question { site: None, known: instances_of(program, id) };
    }
    let calls =
        program.observe(at.module, mention.span, Watch { calls: true, untyped: true, ..Watch::default() }).calls;
    let is_here = |span| holds(span, mention.span);
    let Some(call) = calls.iter().find(|call| call.callee == Some(id) && call.function.is_some_and(is_here)) else {
        return Question::default();
    };
    let chosen = calls.iter().filter(|other| other.function.is_none() && Some(other.span) == call.function);
    Question {
        site: Some((modules[at.module].source.path.clone(), call.span.start, modules[id].name.text.into())),
        known: chosen.filter_map(|instance| instance.callee).take(1).map(|id| Location::of(modules, id)).collect(),
    }
}
