//! Providers: the JavaScript files that perform a module's operations.

use heff_ir::Host;

use crate::runtime::Declarations;

/// A provider with this line has a blank line between declarations, and those that are not reached are left out.
const SEPARABLE: &str = "// heff: separable";

pub fn symbol(host: &Host) -> String {
    format!("{}${}", host.effect, host.operation).replace('\'', "_")
}

/// The function that a line starts to export, and whether it may finish later.
fn exported(line: &str) -> Option<(&str, bool)> {
    let rest = line.trim_start_matches('\u{feff}').strip_prefix("export ")?.trim_start();
    let (before, after) = rest.split_once("function")?;
    let name = after.split_once('(')?.0.trim();
    let is_async = before.trim() == "async";
    (is_async || before.is_empty()).then(|| (name.trim_start_matches(['*', ' ']), is_async || name.starts_with('*')))
}

/// Whether the operation may finish later, if the source defines it.
pub fn waits(source: &str, host: &Host) -> Option<bool> {
    let wanted = symbol(host);
    source.lines().filter_map(exported).find(|(name, _)| *name == wanted).map(|(_, waits)| waits)
}

/// Whether the source of a provider defines the operation.
pub fn provides(source: &str, host: &Host) -> bool {
    waits(source, host).is_some()
}

/// An expression for an object with these of a provider's functions. Its own names stay inside.
pub fn enclosed(module: &str, source: &str, symbols: &[String]) -> Result<String, String> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let answer = format!("return {{ {} }};", symbols.join(", "));
    let mut body = String::new();
    for line in source.lines() {
        let is_import = line.starts_with("import ") || line.starts_with("import{");
        if is_import && line.trim_end_matches([';', ' ']).replace('\'', "\"").ends_with("} from \"heff\"") {
            continue;
        }
        if is_import || (line.starts_with("export ") && exported(line).is_none()) {
            return Err(format!(
                "the provider of `{module}` may import only from \"heff\", on one line, and export only functions: {line}"
            ));
        }
        body.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
    }
    if source.lines().any(|line| line == SEPARABLE) {
        body = Declarations::new(&body).needed_by(&answer);
    }
    Ok(format!("(() => {{\n{body}\n{answer}\n}})()"))
}
