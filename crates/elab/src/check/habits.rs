//! What heff has in place of the names that newcomers bring from Haskell and Elm.

use heff_base::Diagnostic;

/// Adds heff's own word, if `name` is another language's. The diagnostic points at the name's last part.
pub(super) fn translate(diagnostic: Diagnostic, name: &str) -> Diagnostic {
    let span = diagnostic.span;
    match (synonym(name), explanation(name)) {
        (Some(own), _) => diagnostic.fix(format!("did you mean `{own}`?"), span, own),
        (_, Some(note)) => diagnostic.note(note),
        _ => diagnostic,
    }
}

pub(super) fn is_foreign(name: &str) -> bool {
    synonym(name).or(explanation(name)).is_some()
}

fn synonym(name: &str) -> Option<&'static str> {
    Some(match name {
        "!=" => "/=",
        "<|" => "$",
        "filter" => "List.keepIf",
        "List.filter" | "Array.filter" => "keepIf",
        "List.filterMap" => "mapMaybe",
        "mapM" => "traverse",
        "putStrLn" | "println" => "print",
        "putStr" => "write",
        "undefined" => "abandon",
        "Char" => "Rune",
        "Double" | "Float" => "Float64",
        "Integer" => "Int",
        "Eq" => "Equality",
        "Ord" => "Order",
        _ => return None,
    })
}

fn explanation(name: &str) -> Option<&'static str> {
    Some(match name {
        ".." => "`List.range 1 3` is `[1, 2, 3]`, and `for` takes `range 1 3`",
        "<>" => "`^` joins strings, and `++` lists",
        "div" | "mod" => "`/` divides integers, and `%` gives the remainder",
        "IO" => "a computation has a type such as `Co stdio Unit`, from the modules `co` and `std.io`",
        _ => return None,
    })
}
