//! Each `cases/NAME.hf` formats to `NAME.out`, or to itself if there is none.

use std::fs;
use std::path::{Path, PathBuf};

use heff_fmt::{Refusal, format};
use heff_syntax::ast::Operator;
use heff_syntax::{Parsed, TokenKind, lex};

fn looser(first: &Operator, second: &Operator) -> bool {
    let levels: [&[&str]; 7] =
        [&["$"], &["|>"], &["||"], &["&&"], &["==", "/=", "<", "<=", ">", ">="], &["+", "-", "^"], &["*", "/", "%"]];
    let level = |operator: &Operator| levels.iter().position(|level| level.contains(&operator.path.name.text));
    level(first).zip(level(second)).is_some_and(|(first, second)| first < second)
}

fn formatted(text: &str) -> Result<String, Refusal> {
    format(&Parsed::new(text.into()), &looser)
}

fn sources(directory: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "hf")).collect()
}

#[test]
fn cases_have_their_expected_layout() {
    for path in sources("tests/cases") {
        let text = fs::read_to_string(&path).unwrap();
        let expected = fs::read_to_string(path.with_extension("out")).unwrap_or(text.clone());
        let result = formatted(&text).unwrap();
        assert!(result == expected, "{} became:\n{result}", path.display());
    }
}

#[test]
fn a_file_with_a_syntax_error_is_refused() {
    assert!(matches!(formatted("x = (1"), Err(Refusal::Syntax(errors)) if errors.len() == 1));
}

#[test]
fn an_empty_file_stays_empty() {
    assert_eq!(formatted("\n\n").unwrap(), "");
}

#[test]
fn a_comment_neither_becomes_a_watch_nor_stops_being_one() {
    let text = "x = do\n  a\n-- >>> 1\n-- 1\n  b\n";
    assert_eq!(formatted(text).unwrap(), text);
    assert_eq!(formatted(" -- >>> (\nx = 1\n").unwrap(), "  -- >>> (\nx = 1\n");
}

/// Puts a comment or a line break before a few tokens.
fn scrambled(text: &str, random: &mut fastrand::Rng) -> String {
    let mut result = String::new();
    let rarity = random.u32(3..60);
    for token in lex(text) {
        if token.kind == TokenKind::Space && !result.ends_with('\n') && random.u32(..rarity) == 0 {
            let margin = " ".repeat(random.usize(1..60));
            result += &match random.u8(..7) {
                0 => " {- inline -}".to_string(),
                1 => format!(" -- trailing\n{margin}"),
                2 => format!("\n{margin}-- own line\n{margin}"),
                3 => format!(" {{- two\nlines -}}\n{margin}"),
                4 => format!("\n\n{{- above -}}\n\n{margin}"),
                _ => format!("\n{margin}"),
            };
        }
        result += &text[token.span.range()];
    }
    result
}

fn words(text: &str) -> Vec<&str> {
    lex(text).map(|token| text[token.span.range()].trim()).filter(|word| !word.is_empty()).collect()
}

#[test]
fn comments_and_breaks_anywhere_are_kept() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tried = 0;
    for (directory, rounds) in [("tests/cases", 300), ("../../lib", 2)] {
        for path in sources(directory) {
            let file = Parsed::new(fs::read_to_string(&path).unwrap());
            for declaration in file.file().declarations {
                for _ in 0..rounds {
                    let text = scrambled(&file.text()[declaration.span.range()], &mut random);
                    let result = match formatted(&text) {
                        Err(Refusal::Syntax(_)) => continue,
                        result => result.unwrap_or_else(|_| panic!("no safe layout for:\n{text}")),
                    };
                    assert_eq!(words(&result), words(&text), "in:\n{text}");
                    assert_eq!(formatted(&result).unwrap(), result, "from:\n{text}");
                    tried += 1;
                }
            }
        }
    }
    assert!(tried > 5000, "only {tried} texts parsed");
}
