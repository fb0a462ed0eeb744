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

static RUNTIME: LazyLock<Declarations> = LazyLock::new(|| Declarations::new(&FILES.join("\n")));

pub fn has(name: &str) -> bool {
    RUNTIME.named.contains_key(name)
}

/// What of the runtime this code needs.
pub fn needed_by(code: &str) -> String {
    RUNTIME.needed_by(code)
}

/// Source in which each paragraph that is not indented starts a declaration, which has no effect but to declare it.
pub struct Declarations {
    texts: Vec<String>,
    named: FxHashMap<String, usize>,
}

impl Declarations {
    pub fn new(source: &str) -> Declarations {
        let (mut texts, mut named) = (vec![], FxHashMap::default());
        let paragraphs: Vec<_> = source.split("\n\n").collect();
        for parts in paragraphs.chunk_by(|_, next| next.trim_start_matches('\n').starts_with([' ', '\t', '}'])) {
            let text = without_comments(&parts.join("\n"));
            let text = text.strip_prefix("export ").unwrap_or(&text);
            let mut words = identifiers(text).skip_while(|&word| word == "async");
            if let (Some("function" | "class" | "const" | "let"), Some(name)) = (words.next(), words.next()) {
                named.insert(name.to_owned(), texts.len());
                texts.push(text.to_owned());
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

/// Drops JSDoc, and the lines that are only a comment.
fn without_comments(text: &str) -> String {
    let mut parts = text.split("/**");
    let first = parts.next().unwrap_or_default().to_owned();
    let rest = parts.map(|part| part.split_once("*/").map_or(part, |(_, code)| code.strip_prefix(' ').unwrap_or(code)));
    let code = first + &rest.collect::<String>();
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with("//");
    code.lines().filter(is_code).flat_map(|line| [line, "\n"]).collect()
}

/// The words that could be variables: all but those right after a dot.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |each: char| each.is_ascii_alphanumeric() || each == '_' || each == '$';
    text.split(move |each| !is_part(each) && each != '.')
        .filter_map(|path| path.strip_prefix("...").unwrap_or(path).split('.').next())
        .filter(|word| !word.is_empty())
}
