//! The TypeScript declarations of an ES module.

use heff_elab::{Program, Type};
use heff_resolve::DefinitionId;
use rustc_hash::FxHashMap;

use crate::Export;
use crate::boundary::{Form, form};
use crate::names::{self, Namer};

const HELPERS: &str = "\
/** A value that only heff can look into. */
interface $Opaque<Name> { readonly $opaque: Name }
/** What is accepted for a `T`: a safe integer will do for a BigInt. */
type $Given<T> = T extends bigint ? bigint | number
  : T extends Uint8Array | Function ? T : { readonly [Key in keyof T]: $Given<T[Key]> };
";

/// Names that a declared type must not hide.
const TAKEN: [&str; 3] = ["Function", "Promise", "Uint8Array"];

struct Declarer<'p> {
    program: Program<'p>,
    namer: Namer,
    types: FxHashMap<DefinitionId, String>,
    text: String,
}

/// The text of the `.d.ts` file for these exports.
pub fn declarations(program: Program, exports: &[Export]) -> String {
    let mut declarer = Declarer { program, namer: Namer::default(), types: FxHashMap::default(), text: HELPERS.into() };
    let mut values = String::new();
    for export in exports {
        let (name, (parameters, result)) = (declarer.namer.global("export", &export.name), export.ty.uncurried());
        let mut variables = vec![];
        let declaration = if parameters.is_empty() && !export.runs {
            format!("const {name}: {}", declarer.ty(result, false, &[]))
        } else {
            collect_variables(&export.ty, &mut variables);
            let result = match result {
                Type::Computation(answer) if export.runs => {
                    format!("Promise<{}>", declarer.ty(answer, false, &variables))
                }
                _ => declarer.ty(result, false, &variables),
            };
            format!(
                "function {name}{}({}): {result}",
                generic(&variables),
                declarer.parameters(&parameters, true, &variables)
            )
        };
        values += &format!("declare {declaration};\nexport {{ {name} as {} }};\n", names::key(&export.name));
    }
    format!("{}\n{values}export {{}};\n", declarer.text)
}

fn collect_variables(ty: &Type, found: &mut Vec<String>) {
    match ty {
        Type::Variable(name) if !found.contains(name) => found.push(name.clone()),
        Type::Array(inner) | Type::Computation(inner) => collect_variables(inner, found),
        Type::Declared(_, arguments) => arguments.iter().for_each(|argument| collect_variables(argument, found)),
        Type::Function { parameter, result, .. } => {
            [parameter, result].iter().for_each(|ty| collect_variables(ty, found))
        }
        _ => {}
    }
}

fn generic(variables: &[String]) -> String {
    applied("", (0..variables.len()).map(|index| format!("${index}")).collect())
}

fn applied(name: &str, arguments: Vec<String>) -> String {
    if arguments.is_empty() { name.into() } else { format!("{name}<{}>", arguments.join(", ")) }
}

impl Declarer<'_> {
    fn parameters(&mut self, parameters: &[(&str, &Type)], is_given: bool, variables: &[String]) -> String {
        let mut namer = Namer::default();
        let declare =
            |(name, ty): &(&str, &Type)| format!("{}: {}", namer.local(name), self.ty(ty, is_given, variables));
        parameters.iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    /// `is_given` says that JavaScript gives the value to heff.
    fn ty(&mut self, ty: &Type, is_given: bool, variables: &[String]) -> String {
        let sequence = |item: String| if is_given { format!("(readonly {item}[])") } else { format!("{item}[]") };
        match ty {
            Type::Fixed(width) if width.bits < 64 => "number".into(),
            Type::Int | Type::Fixed(_) => if is_given { "(bigint | number)" } else { "bigint" }.into(),
            Type::Rune | Type::Float(_) => "number".into(),
            Type::String => "string".into(),
            Type::Array(item) => sequence(self.ty(item, is_given, variables)),
            Type::Function { .. } => {
                let (parameters, result) = ty.uncurried();
                let parameters = self.parameters(&parameters, !is_given, variables);
                format!("(({parameters}) => {})", self.ty(result, is_given, variables))
            }
            Type::Variable(name) => {
                variables.iter().position(|own| own == name).map_or("any".into(), |index| format!("${index}"))
            }
            Type::Computation(_) | Type::Applied(_) | Type::Other => "unknown".into(),
            Type::Declared(id, arguments) => match form(self.program, *id) {
                Form::Bool => "boolean".into(),
                Form::Unit => "void".into(),
                Form::Bytes => "Uint8Array".into(),
                Form::JsString => "string".into(),
                Form::List => sequence(self.ty(&arguments[0], is_given, variables)),
                Form::Opaque => format!("$Opaque<{}>", names::quote(self.program.modules()[*id].name.text)),
                form => {
                    let mut mentioned = vec![];
                    collect_variables(ty, &mut mentioned);
                    // TypeScript cannot infer a variable through `$Given`.
                    let is_loosened = is_given && mentioned.is_empty();
                    let arguments =
                        arguments.iter().map(|each| self.ty(each, is_given && !is_loosened, variables)).collect();
                    let whole = applied(&self.declared(*id, form), arguments);
                    if is_loosened { format!("$Given<{whole}>") } else { whole }
                }
            },
        }
    }

    fn declared(&mut self, id: DefinitionId, form: Form) -> String {
        if let Some(name) = self.types.get(&id) {
            return name.clone();
        }
        let mut name = names::word(self.program.modules()[id].name.text, "Type");
        while TAKEN.contains(&name.as_str()) || self.types.values().any(|other| *other == name) {
            name.push('_');
        }
        self.types.insert(id, name.clone());
        let (parameters, body) = match form {
            Form::Record(parameters, tag, fields) => {
                let field = |(name, ty): (&String, _)| {
                    format!("  {}: {};\n", names::key(name), self.ty(ty, false, &parameters))
                };
                let fields: String = tag.variant().fields.iter().zip(&fields).map(field).collect();
                (parameters, format!(" {{\n{fields}}}"))
            }
            Form::Data(parameters, tags) => {
                let mut body = String::new();
                for (tag, fields) in &tags {
                    let fields: Vec<_> = fields.iter().map(|ty| self.ty(ty, false, &parameters)).collect();
                    body +=
                        &format!("\n  | {{ $: {}; a: [{}] }}", names::quote(&tag.variant().name), fields.join(", "));
                }
                (parameters, body)
            }
            _ => unreachable!("the other forms have types of TypeScript's own"),
        };
        self.text += &format!("\nexport type {name}{} ={body};\n", generic(&parameters));
        name
    }
}
