//! Reference pages in Markdown: one for each module, and an index.

use heff_base::Span;
use heff_elab::Program;
use heff_resolve::ModuleId;
use heff_syntax::is_operator;

use crate::interface;

pub const INDEX: &str = "index.md";

pub struct Page {
    pub module: String,
    /// The first sentence of the module's comment.
    summary: String,
    pub text: String,
}

impl Page {
    /// Where it goes in the output directory. A module called `index` makes way for the index.
    pub fn file(&self) -> String {
        let file = format!("{}.md", self.module.replace('.', "/"));
        if file == INDEX { "index.module.md".into() } else { file }
    }
}

pub fn page(program: Program, id: ModuleId) -> Page {
    let module = &program.modules()[id];
    let comment = |span: Option<Span>| span.map_or(vec![], |span| blocks(&module.text()[span.range()]));
    let header = comment(module.file().claim.and_then(|claim| claim.doc));
    let summary = header.first().filter(|first| !first.starts_with("```")).map(|first| first_sentence(first));
    let mut parts = vec![format!("# {}", escaped(&module.source.name))];
    parts.extend(header);
    for id in module.ids().filter(|&id| interface::is_listed(program, id)) {
        let definition = &program.modules()[id];
        let name = definition.name.text;
        let title = if is_operator(name) { format!("({name})") } else { name.into() };
        parts.push(format!("## {} {{#{}}}", escaped(&title), anchor(name)));
        parts.push(fenced(&interface::declaration(program, id)));
        parts.extend(comment(definition.doc.filter(|_| !definition.derived)));
    }
    Page { module: module.source.name.clone(), summary: summary.unwrap_or_default(), text: parts.join("\n\n") + "\n" }
}

pub fn index(pages: &[Page]) -> String {
    let entry = |page: &Page| {
        let separator = if page.summary.is_empty() { "" } else { ": " };
        format!("- [{}]({}){separator}{}\n", escaped(&page.module), page.file(), page.summary)
    };
    "# Modules\n\n".to_owned() + &pages.iter().map(entry).collect::<String>()
}

/// A comment's paragraphs, and its examples as blocks of code.
pub(crate) fn blocks(comment: &str) -> Vec<String> {
    let comment = comment.strip_prefix("{-").and_then(|inside| inside.strip_suffix("-}")).unwrap_or(comment);
    let mut blocks: Vec<Vec<&str>> = vec![vec![]];
    let is_example = |line: &str| line.trim_start().starts_with(">>>");
    for line in comment.lines().map(unmarked) {
        let open = blocks.last_mut().expect("there is always a block");
        if line.is_empty() {
            blocks.push(vec![]);
        } else if is_example(line) && !open.first().is_some_and(|first| is_example(first)) {
            blocks.push(vec![line]);
        } else {
            open.push(line);
        }
    }
    let written = |block: &Vec<&str>| {
        let text = block.join("\n");
        if is_example(&text) { fenced(&text) } else { text }
    };
    blocks.iter().filter(|block| !block.is_empty()).map(written).collect()
}

fn unmarked(line: &str) -> &str {
    let line = line.trim();
    let text = line.strip_prefix("-- |").or_else(|| line.strip_prefix("--")).unwrap_or(line);
    text.strip_prefix(' ').unwrap_or(text)
}

fn first_sentence(paragraph: &str) -> String {
    let words: Vec<&str> = paragraph.split_whitespace().collect();
    let mut in_code = false;
    let mut ends = |word: &&str| {
        in_code ^= word.matches('`').count() % 2 == 1;
        !in_code && word.ends_with(['.', '!', '?']) && !["e.g.", "i.e."].contains(word)
    };
    words[..words.iter().position(&mut ends).map_or(words.len(), |last| last + 1)].join(" ")
}

/// Code, between fences that are longer than any run of backticks in it.
pub(crate) fn fenced(code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}heff\n{code}\n{fence}")
}

/// A name that Markdown will show as it is. An underscore inside a word means nothing there.
fn escaped(name: &str) -> String {
    let is_inner = |at: usize| name[..at].contains(char::is_alphanumeric) && name[at..].contains(char::is_alphanumeric);
    let mut text = String::new();
    for (at, character) in name.char_indices() {
        text.extend(("\\*<&~$".contains(character) || (character == '_' && !is_inner(at))).then_some('\\'));
        text.push(character);
    }
    text
}

fn anchor(name: &str) -> String {
    if !is_operator(name) {
        return name.into();
    }
    let word = |character| match character {
        '!' => "bang",
        '#' => "hash",
        '$' => "dollar",
        '%' => "percent",
        '&' => "amp",
        '*' => "star",
        '+' => "plus",
        '-' => "minus",
        '.' => "dot",
        '/' => "slash",
        ':' => "colon",
        '<' => "lt",
        '=' => "eq",
        '>' => "gt",
        '?' => "question",
        '@' => "at",
        '\\' => "backslash",
        '^' => "caret",
        '|' => "bar",
        _ => "tilde",
    };
    std::iter::once("op").chain(name.chars().map(word)).collect::<Vec<_>>().join("-")
}
