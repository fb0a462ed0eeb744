//! What the name at the cursor is, in Markdown.

use heff_base::Span;
use heff_elab::{Call, Program, StaticArgument, StaticKind};
use heff_resolve::{DefinitionId, ModuleId};
use heff_syntax::ast::TypeBody;
use heff_syntax::is_operator;

use crate::interface::{declaration, one_line};
use crate::mention::{Target, call_of, with_calls_at};
use crate::reference::{blocks, fenced};
use crate::survey::Survey;

use crate::{Location, Position};

const MOST_INSTANTIATIONS: usize = 20;

fn comment(program: Program, module: ModuleId, doc: Option<Span>) -> Vec<String> {
    doc.map_or(vec![], |span| blocks(Location { module, span }.text(program.modules())))
}

/// The types that this use of a generic definition gives it.
fn solved_here(call: &Call) -> Option<String> {
    let is_news = |argument: &&StaticArgument| {
        argument.kind == StaticKind::Type && !argument.name.is_empty() && argument.name != argument.shown
    };
    let types: Vec<_> =
        call.statics.iter().filter(is_news).map(|each| format!("`{} = {}`", each.name, each.shown)).collect();
    (!types.is_empty()).then(|| format!("Here {}", types.join(", ")))
}

fn instantiations(program: Program, id: DefinitionId, survey: &Survey) -> Option<String> {
    let found = survey.instantiations(program.modules(), id);
    let mut lines: Vec<_> = (found.iter().take(MOST_INSTANTIATIONS))
        .map(|each| format!("- `{}` from `{}`, in {}", each.arguments, each.caller, each.program))
        .collect();
    lines.extend(
        found
            .get(MOST_INSTANTIATIONS..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| format!("- and {} more", rest.len())),
    );
    (!lines.is_empty()).then(|| format!("Instantiations:\n{}", lines.join("\n")))
}

pub fn hover(program: Program, at: Position, survey: &Survey) -> Option<(Span, String)> {
    let modules = program.modules();
    let (mention, calls) = with_calls_at(program, at)?;
    let name = Location { module: at.module, span: mention.span }.text(modules);
    let typed = format!("{} : {}", if is_operator(name) { format!("({name})") } else { name.into() }, mention.ty);
    let mut parts = vec![];
    match mention.target {
        Target::Local => parts.push(fenced(&typed)),
        Target::Global(id) => {
            let definition = &modules[id];
            parts.push(fenced(&declaration(program, id)));
            parts.extend(call_of(&calls, &mention).filter(|_| definition.type_body().is_none()).and_then(solved_here));
            parts.extend((id.module != at.module).then(|| format!("From `{}`", modules[id.module].source.name)));
            parts.extend(comment(program, id.module, definition.doc.filter(|_| !definition.derived)));
            parts.extend(instantiations(program, id, survey));
        }
        Target::Member(id) => {
            let tags = if let Some(TypeBody::Data(tags)) = modules[id].type_body() { tags } else { &[] };
            let tag = tags.iter().find(|tag| tag.name.span == mention.symbol.span);
            let owner = modules[id].name.text;
            parts.push(fenced(&match tag {
                Some(tag) => {
                    let ty = if mention.ty == "_" { owner } else { &mention.ty };
                    format!("{} : {ty}", one_line(modules[id.module].text(), tag.span))
                }
                None => typed,
            }));
            parts.push(format!("Of `{owner}`"));
            parts.extend(comment(program, id.module, modules[id].doc));
        }
        Target::Module(id) | Target::Alias(Some(id)) => {
            parts.push(fenced(&format!("module {}", modules[id].source.name)));
            parts.extend(comment(program, id, modules[id].file().claim.and_then(|claim| claim.doc)));
        }
        Target::Alias(None) => return None,
    }
    Some((mention.span, parts.join("\n\n")))
}
