//! Changing a requirement in `package.hf`, and leaving all else as it was written.

use heff_base::{Diagnostic, Span};
use heff_syntax::Parsed;

use crate::Require;
use crate::data::{self, Record};
use crate::manifest::{PACKAGE_FIELDS, REQUIRE_FIELDS};

/// The manifest with this requirement, in the place of any of the same name.
pub fn with_requirement(parsed: &Parsed, require: &Require) -> Result<String, Diagnostic> {
    let mut text = parsed.text().to_owned();
    let whole = data::definition(parsed, "package")?;
    let package = Record::new(whole, PACKAGE_FIELDS)?;
    let Require { path, version } = require;
    let mut changes = vec![];
    for &item in package.items("require")? {
        let record = Record::new(item, REQUIRE_FIELDS)?;
        if data::string(record.required("name")?)? == path.name() {
            changes.push((record.required("path")?.span, format!("\"{path}\"")));
            changes.push((record.required("version")?.span, format!("\"{version}\"")));
        }
    }
    if changes.is_empty() {
        let entry = format!("{{ name = \"{}\", path = \"{path}\", version = \"{version}\" }}", path.name());
        changes.push(match package.get("require") {
            Some(list) => appended(&text, data::plain(list).span, package.items("require")?.is_empty(), &entry),
            None => appended(&text, whole.span, false, &format!("require = [{entry}]")),
        });
    }
    changes.sort();
    for (span, replacement) in changes.into_iter().rev() {
        text.replace_range(span.range(), &replacement);
    }
    // A file that was in the standard layout stays in it.
    let format = |parsed: &Parsed| heff_fmt::format(parsed, &|_, _| false).ok();
    let was_formatted = format(parsed).is_some_and(|formatted| formatted == parsed.text());
    Ok(was_formatted.then(|| format(&Parsed::new(text.clone()))).flatten().unwrap_or(text))
}

/// The change that puts one more item in brackets: on its own line, if the closing bracket has one.
fn appended(text: &str, brackets: Span, is_empty: bool, item: &str) -> (Span, String) {
    let before = &text[..brackets.end as usize - 1];
    let space = &before[before.trim_end().len()..];
    let item = format!("{}{item}", if is_empty { "" } else { ", " });
    let (at, inserted) = match space.rsplit_once('\n') {
        Some((above, margin)) => {
            // Only a closing bracket may be at the start of a line without starting a declaration.
            let indent = if margin.is_empty() { "  " } else { "" };
            (before.len(), format!("{indent}{item}{}{margin}", if above.ends_with('\r') { "\r\n" } else { "\n" }))
        }
        None => (before.len() - space.len(), item),
    };
    (Span::new(at as u32, at as u32), inserted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn required(text: &str) -> String {
        let require = Require { path: "h/m".parse().unwrap(), version: "1.2.0".parse().unwrap() };
        with_requirement(&Parsed::new(text.into()), &require).unwrap()
    }

    #[test]
    fn only_the_requirement_changes() {
        let entry = r#"{ name = "m", path = "h/m", version = "1.2.0" }"#;
        assert_eq!(required("package  = { require = [] } -- c"), format!("package  = {{ require = [{entry}] }} -- c"));
        assert_eq!(
            required("package  =\r\n { heff = \"1\" -- c\r\n }"),
            format!("package  =\r\n {{ heff = \"1\" -- c\r\n , require = [{entry}]\r\n }}")
        );
        assert_eq!(
            required("package  = {\n  heff = \"1\"\n}"),
            format!("package  = {{\n  heff = \"1\"\n  , require = [{entry}]\n}}")
        );
        assert_eq!(
            required(r#"package = {require = [{version = "2.0.0" {- c -}, name = "m", path = "h/m/v2"}]}"#),
            r#"package = {require = [{version = "1.2.0" {- c -}, name = "m", path = "h/m"}]}"#
        );
    }
}
