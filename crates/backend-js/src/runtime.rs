//! The runtime, and the choice of just those of its declarations that a program reaches.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

/// A constant is initialised from those before it only.
const FILES: [&str; 8] = [
    include_str!("../runtime/strings.js"),
    include_str!("../runtime/text.js"),
    include_str!("../runtime/control.js"),
    include_str!("../runtime/closures.js"),
    include_str!("../runtime/integers.js"),
    include_str!("../runtime/floats.js"),
    include_str!("../runtime/arrays.js"),
    include_str!("../runtime/boundary.js"),
];

static RUNTIME: LazyLock<Declarations> = LazyLock::new(|| Declarations::new(&FILES.map(bare).concat()));

pub fn has(name: &str) -> bool {
    RUNTIME.named.contains_key(name)
}

/// What of the runtime this code needs.
pub fn needed_by(code: &str) -> String {
    RUNTIME.needed_by(code)
}

/// Source whose declarations come after blank lines, and have no effect but to declare.
pub struct Declarations {
    texts: Vec<String>,
    named: FxHashMap<String, usize>,
}

impl Declarations {
    /// Only the comments before a declaration are dropped. What looks like one further on may be in a string.
    pub fn new(source: &str) -> Declarations {
        let (mut texts, mut named) = (vec![], FxHashMap::default());
        for paragraph in source.split("\n\n") {
            let code = after_comments(paragraph);
            if let Some(name) = declared(code) {
                named.insert(name.to_owned(), texts.len());
                texts.push(format!("{code}\n"));
            } else if let Some(last) = texts.last_mut().filter(|_| !code.is_empty()) {
                last.extend(["\n", paragraph, "\n"]);
            }
        }
        Declarations { texts, named }
    }

    pub fn needed_by(&self, code: &str) -> String {
        let (mut pending, mut reached) = (vec![code], FxHashSet::default());
        while let Some(text) = pending.pop() {
            let mentioned = identifiers(text).filter_map(|word| self.named.get(word).copied());
            pending.extend(mentioned.filter(|&index| reached.insert(index)).map(|index| self.texts[index].as_str()));
        }
        let chosen = self.texts.iter().enumerate().filter(|(index, _)| reached.contains(index));
        chosen.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
    }
}

/// What follows the comments that a text starts with, at the start of its lines.
fn after_comments(text: &str) -> &str {
    let text = text.trim_start_matches('\n');
    let end = [("//", "\n"), ("/*", "*/")].into_iter().find(|(start, _)| text.starts_with(start));
    end.map_or(text, |(_, end)| after_comments(text.split_once(end).map_or("", |(_, rest)| rest)))
}

/// The name that code starts to declare, unless it is indented.
fn declared(code: &str) -> Option<&str> {
    let mut words = identifiers(code).skip_while(|&word| word == "async");
    let is_keyword = matches!(words.next(), Some("function" | "class" | "const" | "let" | "var"));
    words.next().filter(|_| is_keyword && code.starts_with(char::is_alphabetic))
}

/// A file of the runtime without its imports, `export`s, JSDoc and lines of comment.
fn bare(file: &str) -> String {
    let mut parts = file.split("/**");
    let first = parts.next().unwrap_or_default().to_owned();
    let rest = parts.map(|part| part.split_once("*/").map_or(part, |(_, code)| code.trim_start()));
    let code = first + &rest.collect::<String>();
    let is_code = |line: &&str| !line.trim_start().starts_with("//") && !line.starts_with("import ");
    code.lines()
        .filter(is_code)
        .flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"])
        .collect::<String>()
        + "\n"
}

/// The words that could be variables: all but those right after a dot.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |each: char| each.is_ascii_alphanumeric() || each == '_' || each == '$';
    text.split(move |each| !is_part(each) && each != '.')
        .filter_map(|path| path.strip_prefix("...").unwrap_or(path).split('.').next())
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_that_is_reached_is_kept_as_it_was_written() {
        let wanted = "function list() {\n  const glob = \"src/**/*.hf\";\n\n  return glob + `\n\nsee\n// this`;\n}\n";
        let source = format!("// About.\n\nconst unused = 1;\n\n/** Lists. */\n{wanted}\nvar other = 2;\n");
        assert_eq!(Declarations::new(&source).needed_by("list()"), wanted);
    }
}
