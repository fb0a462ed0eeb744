//! "Go to implementation": what to ask the survey, and what the checker already knows without it.

use heff_elab::Program;
use heff_resolve::DefinitionId;
use heff_syntax::ast::{Role, TypeBody};

use crate::mention::{Target, call_of, mentions, with_calls_at};
use crate::survey::Site;
use crate::text::{has_word, holds};
use crate::{Kind, Location, Position};

#[derive(Default)]
pub struct Question {
    pub site: Option<Site>,
    /// The instances that the checker chose there. For a theory or its field, all of its instances.
    pub known: Vec<Location>,
}

fn instances_of(program: Program, theory: DefinitionId) -> Vec<Location> {
    let modules = program.modules();
    let is_its = |&id: &DefinitionId| {
        let Some(mut result) = modules[id].signature() else { return false };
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
    let Some((mention, calls)) = with_calls_at(program, at) else { return Question::default() };
    let (Target::Global(id) | Target::Member(id)) = mention.target else { return Question::default() };
    let (home, name) = (modules[id.module].source.path.clone(), mention.name(modules).to_owned());
    let of_any = |site| Question { site: Some(site), known: vec![] };
    match (modules[id].type_body(), call_of(&calls, &mention)) {
        (Some(TypeBody::Theory(_)), _) => Question { site: None, known: instances_of(program, id) },
        (Some(_), _) if mention.kind(modules) == Kind::Tag => of_any(Site::Operation(home, name)),
        (Some(_), _) => Question::default(),
        (None, None) => of_any(Site::Callee(home, name)),
        (None, Some(call)) => {
            let chosen = calls.iter().filter(|other| other.function.is_none() && Some(other.span) == call.function);
            Question {
                site: Some(Site::Call(modules[at.module].source.path.clone(), call.span.start, name)),
                known: chosen
                    .filter_map(|instance| instance.callee)
                    .take(1)
                    .map(|id| Location::of(modules, id))
                    .collect(),
            }
        }
    }
}
