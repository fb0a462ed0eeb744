//! Providers for operations that the `ffi` module describes as single C calls.

use std::fmt::Write;

use heff_ir::Host;

use crate::provider::word_symbol;

/// As in `ffi`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CType {
    Integer(String),
    Double,
    Bool,
    String,
    Text,
    OwnedString,
    Bytes,
    OwnedBytes,
    Pointer { pointee: String, release: String },
    Void,
}

#[derive(Clone, Debug)]
pub struct Foreign {
    pub function: String,
    pub parameters: Vec<CType>,
    /// Nothing for an `int` that only says whether the call failed.
    pub result: Option<CType>,
    pub sets_errno: bool,
}

/// Past this many spellings of a prototype, C's own checks of the call must do.
const MOST_PROTOTYPES: usize = 256;

fn check_name(name: &str) -> Result<(), String> {
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_' || letter == ' ');
    if is_name { Ok(()) } else { Err(format!("{name:?} is not a name in C")) }
}

pub fn include(header: &str) -> Result<String, String> {
    let inner = header.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let inner = inner.or_else(|| header.strip_prefix('"')?.strip_suffix('"'));
    match inner.filter(|inner| !inner.contains(['\n', '\r', '"', '>', '\0'])) {
        Some(_) => Ok(format!("#include {header}\n")),
        None => Err(format!("{header:?} is not a header such as \"<stdio.h>\"")),
    }
}

impl CType {
    /// The ways in which a prototype may spell it, the usual one first.
    fn spellings(&self) -> Vec<String> {
        let pointers =
            |types: &[&str]| types.iter().flat_map(|ty| [format!("const {ty} *"), format!("{ty} *")]).collect();
        match self {
            CType::Integer(name) => vec![name.clone()],
            CType::Double => vec!["double".into()],
            CType::Bool => vec!["bool".into(), "int".into()],
            CType::String | CType::Text | CType::OwnedString => pointers(&["char"]),
            CType::Bytes | CType::OwnedBytes => pointers(&["void", "char", "unsigned char"]),
            CType::Pointer { pointee, .. } => pointers(&[pointee]),
            CType::Void => vec!["void".into()],
        }
    }

    fn is_bytes(&self) -> bool {
        matches!(self, CType::Bytes | CType::OwnedBytes)
    }

    fn check(&self) -> Result<(), String> {
        match self {
            CType::Integer(name) => check_name(name),
            CType::Pointer { pointee, release } if release.is_empty() => check_name(pointee),
            CType::Pointer { pointee, release } => check_name(pointee).and(check_name(release)),
            _ => Ok(()),
        }
    }
}

impl Foreign {
    fn c_result(&self) -> CType {
        self.result.clone().unwrap_or(CType::Integer("int".into()))
    }

    /// Every function type that agrees with the description, those with a variable number of arguments too.
    fn prototypes(&self) -> Vec<String> {
        let mut parameters = vec![];
        for parameter in self.parameters.iter().filter(|parameter| **parameter != CType::Void) {
            parameters.push(parameter.spellings());
            parameters.extend(parameter.is_bytes().then(|| vec!["size_t".into()]));
        }
        parameters.extend(self.c_result().is_bytes().then(|| vec!["size_t *".into()]));
        let mut starts: Vec<String> = self.c_result().spellings().iter().map(|result| format!("{result}(")).collect();
        if parameters.is_empty() {
            return starts.iter().map(|start| format!("{start}void)")).collect();
        }
        let mut prototypes = vec![];
        for spellings in parameters {
            starts = starts.iter().flat_map(|start| spellings.iter().map(move |ty| format!("{start}{ty}, "))).collect();
            prototypes.extend(starts.iter().map(|start| format!("{start}...)")));
            if prototypes.len() > MOST_PROTOTYPES {
                return vec![];
            }
        }
        prototypes.extend(starts.iter().map(|start| format!("{})", start.trim_end_matches(", "))));
        prototypes
    }

    /// The definition of an operation, for a file that has included `foreign.h`.
    pub fn provide(&self, host: &Host) -> Result<String, String> {
        let (function, result) = (&self.function, self.c_result());
        check_name(function)?;
        self.parameters.iter().chain([&result]).try_for_each(CType::check)?;
        let (effect, tag) = (word_symbol(&host.effect), word_symbol(&host.operation));
        let mut text = String::from("\n");
        let checks: Vec<String> =
            self.prototypes().iter().map(|ty| format!("HEFF_HAS_TYPE({function}, {ty})")).collect();
        if !checks.is_empty() {
            let message = format!("the description of {tag} disagrees with the prototype of {function}");
            let _ = writeln!(text, "_Static_assert({}, \"{message}\");", checks.join(" ||\n  "));
        }
        let mut finalizer = String::from("NULL");
        if let CType::Pointer { release, .. } = &result
            && !release.is_empty()
        {
            finalizer = format!("release_{}", crate::provider::symbol(host));
            let _ = writeln!(text, "static void {finalizer}(void *data) {{ {release}(*(void **)data); }}");
        }

        let fields: Vec<String> = (0..self.parameters.len()).map(|index| format!("heff field{index}")).collect();
        let fields = if fields.is_empty() { "void".into() } else { fields.join(", ") };
        let _ = writeln!(
            text,
            "HEFF_OPERATION({effect}, {tag})({fields}) {{\n  int heff_code = 0;\n  heff heff_value = 0;"
        );
        let (mut arguments, mut afterwards) = (vec![], String::new());
        for (index, parameter) in self.parameters.iter().enumerate() {
            arguments.extend(argument(parameter, index, &mut text, &mut afterwards));
        }
        if result.is_bytes() {
            text += "  size_t heff_got_length = 0;\n";
            arguments.push("&heff_got_length".into());
        }
        let call = self.call(&format!("({function})({})", arguments.join(", ")), &finalizer);
        let answer = match self.sets_errno {
            true => "heff_value_or_errno(heff_value, heff_code)".into(),
            false => format!("heff_value_or_failure(heff_value, heff_code, \"{function}\")"),
        };
        let _ = writeln!(text, "  if (!heff_code) {{\n    errno = 0;\n{call}  }}\n{afterwards}  return {answer};\n}}");
        Ok(text)
    }

    /// The statements that make the call, and set either the value or the code.
    fn call(&self, call: &str, finalizer: &str) -> String {
        let result = self.c_result();
        let ty = &result.spellings()[0];
        let value = match &result {
            CType::Void => return format!("    {call};\n"),
            _ if self.result.is_none() => "HEFF_UNIT".into(),
            CType::Integer(_) => "HEFF_OF_INTEGER(heff_got)".into(),
            CType::Double => "heff_box_float(heff_got)".into(),
            CType::Bool => "heff_bool(heff_got)".into(),
            CType::String | CType::OwnedString => "heff_text(heff_got)".into(),
            CType::Text => "heff_valid_text(heff_text(heff_got))".into(),
            CType::Bytes | CType::OwnedBytes => "heff_string(heff_got, heff_got_length)".into(),
            CType::Pointer { .. } => format!("heff_host_pointer((void *)heff_got, {finalizer})"),
        };
        let failed = match &result {
            CType::Integer(_) | CType::Double if self.sets_errno => format!("heff_got == ({ty})-1"),
            CType::Integer(_) | CType::Double | CType::Bool => "false".into(),
            _ => "!heff_got".into(),
        };
        let release =
            if matches!(result, CType::OwnedString | CType::OwnedBytes) { "    free((void *)heff_got);\n" } else { "" };
        format!(
            "    {ty} heff_got = {call};\n    if ({failed}) heff_code = errno ? errno : EINVAL;\n    \
             else heff_value = {value};\n{release}"
        )
    }
}

/// The arguments that a field becomes. Adds the statements that come before the call and after it.
fn argument(ty: &CType, index: usize, before: &mut String, after: &mut String) -> Vec<String> {
    let (field, name) = (format!("field{index}"), format!("argument{index}"));
    match ty {
        CType::Integer(ty) => {
            let _ = writeln!(before, "  {ty} {name} = ({ty})heff_low_bits({field});");
            let _ = writeln!(before, "  if (!HEFF_EQUALS_INTEGER({field}, {name})) heff_code = ERANGE;");
            vec![name]
        }
        CType::String | CType::Text | CType::OwnedString => {
            let copy = if *ty == CType::Text { "heff_c_text" } else { "heff_c_string" };
            let _ = writeln!(before, "  char *{name} = {copy}({field});\n  if (!{name}) heff_code = EINVAL;");
            let _ = writeln!(after, "  free({name});");
            vec![name]
        }
        CType::Double => vec![format!("heff_unbox_float({field})")],
        CType::Bool => vec![format!("{field} != 0")],
        CType::Bytes | CType::OwnedBytes => {
            vec![format!("(void *)heff_bytes({field})"), format!("heff_length({field})")]
        }
        CType::Pointer { .. } => vec![format!("heff_pointer_of({field})")],
        CType::Void => vec![],
    }
}
