//! Where values cross between heff and JavaScript: exports, and the operations of providers.
//!
//! A value is converted by its type's *codec*, an expression over those of `runtime/boundary.js`.

use heff_elab::{Program, Type};
use heff_ir::flat::FunctionId;
use heff_ir::{FamilyKind, Host, Precision, Tag, Width};
use heff_resolve::{DefinitionId, Origin};
use rustc_hash::FxHashMap;

use crate::calls::Hosts;
use crate::names::{self, Namer};
use crate::unit::Unit;
use crate::{Export, Input, provider};

const UNCONVERTED: &str = "asItIs";

/// How JavaScript sees a declared type.
pub enum Form {
    Bool,
    Unit,
    Bytes,
    JsString,
    List,
    /// A type with no tags, or a theory: JavaScript can only hand it back.
    Opaque,
    /// The names of its parameters, and its tags.
    Record(Vec<String>, Tag, Vec<Type>),
    Data(Vec<String>, Vec<(Tag, Vec<Type>)>),
}

pub fn form(program: Program, id: DefinitionId) -> Form {
    let source = program.modules()[id.module].source;
    match (source.origin, source.name.as_str(), program.modules()[id].name.text) {
        (Origin::Library, "builtin", "Bool") => Form::Bool,
        (Origin::Library, "builtin", "Unit") => Form::Unit,
        (Origin::Library, "builtin", "List") => Form::List,
        (Origin::Library, "prelude", "Bytes") => Form::Bytes,
        (Origin::Library, "browser.js", "JSString") => Form::JsString,
        _ => {
            let (parameters, mut tags) = program.constructors(id);
            match tags.first().map(|(tag, _)| tag.family.kind) {
                Some(FamilyKind::Record) => {
                    let (tag, fields) = tags.remove(0);
                    Form::Record(parameters, tag, fields)
                }
                Some(FamilyKind::Data) => Form::Data(parameters, tags),
                _ => Form::Opaque,
            }
        }
    }
}

#[derive(Clone)]
pub struct Signature {
    parameters: Vec<Type>,
    /// None if the provider gives nothing.
    result: Option<Type>,
    waits: bool,
}

pub struct Signatures(pub FxHashMap<Host, Signature>);

impl Signatures {
    pub fn new(input: Input) -> Signatures {
        let mut signatures = FxHashMap::default();
        for effect in input.effects {
            let tags = input.checked.constructors(effect.declaration).1;
            for ((host, &passed), (_, mut parameters)) in effect.operations.iter().zip(&effect.passed).zip(tags) {
                let result = match parameters.split_off(passed).pop() {
                    Some(Type::Function { parameter, .. }) => Some(*parameter),
                    Some(_) => None,
                    None => Some(Type::Other),
                };
                let source = input.providers.iter().find(|(module, _)| *module == host.module);
                let waits = source.and_then(|(_, source)| provider::waits(source, host)) == Some(true);
                signatures.insert(Host::clone(host), Signature { parameters, result, waits });
            }
        }
        Signatures(signatures)
    }
}

impl Hosts for Signatures {
    fn waits(&self, host: &Host) -> bool {
        self.0.get(host).is_some_and(|signature| signature.waits)
    }

    fn holds(&self, host: &Host, operand: usize) -> bool {
        self.0
            .get(host)
            .is_some_and(|signature| matches!(signature.parameters[operand].uncurried().1, Type::Applied(_)))
    }
}

#[derive(Default)]
pub struct Codecs {
    pub definitions: Vec<String>,
    declared: FxHashMap<DefinitionId, String>,
    /// The constant for each codec that is more than a name.
    constants: FxHashMap<String, String>,
}

/// The declared type whose codec is being written.
#[derive(Clone, Copy)]
struct Within<'t> {
    id: DefinitionId,
    parameters: &'t [String],
}

fn fixed(Width { signed, bits }: Width) -> String {
    let (low, suffix) = (if signed { -1i128 << (bits - 1) } else { 0 }, if bits == 64 { "n" } else { "" });
    format!("asFixed({low}{suffix}, {}{suffix})", low + (1 << bits) - 1)
}

impl Unit<'_, '_> {
    fn codec(&mut self, ty: &Type, within: Option<Within>) -> String {
        match ty {
            Type::Int => "asInt".into(),
            Type::String => "asString".into(),
            Type::Rune => fixed(Width { signed: true, bits: 32 }),
            Type::Fixed(width) => fixed(*width),
            Type::Float(Precision::Single) => "asFloat32".into(),
            Type::Float(Precision::Double) => "asFloat64".into(),
            Type::Array(item) => format!("asArray({})", self.codec(item, within)),
            Type::Function { .. } => {
                let (parameters, result) = ty.uncurried();
                self.function_codec("asFunction", &parameters, result, within)
            }
            Type::Declared(id, arguments) => {
                let is_itself = |own: Within| {
                    own.id == *id && own.parameters.iter().cloned().map(Type::Variable).eq(arguments.iter().cloned())
                };
                if within.is_some_and(is_itself) {
                    return "self".into();
                }
                let name = self.declared_codec(*id);
                if arguments.is_empty() || name == UNCONVERTED {
                    return name;
                }
                let arguments: Vec<_> = arguments.iter().map(|argument| self.codec(argument, within)).collect();
                format!("{name}({})", arguments.join(", "))
            }
            Type::Variable(name) => within
                .and_then(|own| own.parameters.iter().position(|parameter| parameter == name))
                .map_or(UNCONVERTED.into(), |index| format!("type{index}")),
            Type::Computation(_) | Type::Applied(_) | Type::Other => UNCONVERTED.into(),
        }
    }

    fn function_codec(
        &mut self,
        kind: &str,
        parameters: &[(&str, &Type)],
        result: &Type,
        within: Option<Within>,
    ) -> String {
        let parameters: Vec<_> = parameters.iter().map(|(_, parameter)| self.codec(parameter, within)).collect();
        format!("{kind}([{}], {})", parameters.join(", "), self.codec(result, within))
    }

    /// The name of a codec, or of a function from those of the type's arguments to one.
    fn declared_codec(&mut self, id: DefinitionId) -> String {
        if let Some(name) = self.codecs.declared.get(&id) {
            return name.clone();
        }
        let (modules, form) = (self.input.checked.modules(), form(self.input.checked, id));
        let (parameters, is_record, tags) = match form {
            Form::Bool => return "asBool".into(),
            Form::Unit => return "asUnit".into(),
            Form::Bytes => return "asBytes".into(),
            Form::JsString => return "asJSString".into(),
            Form::List => return "asList".into(),
            Form::Opaque => return UNCONVERTED.into(),
            Form::Record(parameters, tag, fields) => (parameters, true, vec![(tag, fields)]),
            Form::Data(parameters, tags) => (parameters, false, tags),
        };
        let name = self.namer.global(&modules[id.module].source.name, &format!("as{}", modules[id].name.text));
        self.codecs.declared.insert(id, name.clone());
        let mut entries = vec![];
        for (tag, fields) in &tags {
            let field =
                |(index, ty)| (names::field(tag, index), self.codec(ty, Some(Within { id, parameters: &parameters })));
            let fields: Vec<_> = fields.iter().enumerate().map(field).collect();
            let quoted = names::quote(&tag.variant().name);
            if is_record {
                let named = fields.iter().zip(&tag.variant().fields);
                entries
                    .extend(named.map(|((own, codec), name)| format!("[{}, \"{own}\", {codec}]", names::quote(name))));
            } else if fields.is_empty() {
                entries.push(format!("[{quoted}, {{}}, {}]", self.tag(tag)));
            } else {
                let fields: Vec<_> = fields.iter().map(|(own, codec)| format!("{own}: {codec}")).collect();
                entries.push(format!("[{quoted}, {{ {} }}]", fields.join(", ")));
            }
        }
        let arguments: Vec<_> = (0..parameters.len()).map(|index| format!("type{index}")).collect();
        let head = if arguments.is_empty() { String::new() } else { format!("({}) => ", arguments.join(", ")) };
        let kind = if is_record { "asRecord" } else { "asData" };
        // Nothing in it runs until it is used, so it may go before the constants that mention it.
        let definition = format!("const {name} = {head}asDeclared((self) => {kind}([{}]));", entries.join(", "));
        self.codecs.definitions.push(definition);
        name
    }

    /// `way` is `give` or `take`.
    fn converted(&mut self, codec: String, way: &str, value: String) -> String {
        if codec == UNCONVERTED {
            return value;
        }
        if !codec.contains('(') {
            return format!("{codec}.{way}({value})");
        }
        let name = self.codecs.constants.entry(codec).or_insert_with_key(|codec| {
            let name = self.namer.global("", "codec");
            self.codecs.definitions.push(format!("const {name} = {codec};"));
            name
        });
        format!("{name}.{way}({value})")
    }

    fn convert(&mut self, ty: &Type, way: &str, value: String) -> String {
        let codec = self.codec(ty, None);
        self.converted(codec, way, value)
    }

    /// The call of an operation's provider.
    pub fn perform(&mut self, host: &Host, operands: Vec<String>) -> String {
        let (function, signature) = self.operation(host);
        let give = |(ty, value): (&Type, String)| match ty.uncurried() {
            (parameters, Type::Applied(result)) => {
                let codec = self.function_codec("asHeld", &parameters, result, None);
                self.converted(codec, "give", value)
            }
            _ => self.convert(ty, "give", value),
        };
        let arguments: Vec<_> = signature.parameters.iter().zip(operands).map(give).collect();
        let call = format!("{function}({})", arguments.join(", "));
        let answer = if signature.waits { format!("yield new Pending({call})") } else { call };
        match &signature.result {
            Some(ty) => self.convert(ty, "take", answer),
            None => answer,
        }
    }

    pub fn export(&mut self, export: &Export, root: FunctionId) -> String {
        let ((parameters, result), mut namer) = (export.ty.uncurried(), Namer::default());
        let locals: Vec<_> = parameters.iter().map(|(name, _)| namer.local(name)).collect();
        let take = |((_, ty), local): (&(&str, &Type), &String)| self.convert(ty, "take", local.clone());
        let mut arguments: Vec<_> = parameters.iter().zip(&locals).map(take).collect();
        arguments.extend(export.runs.then(|| "0".into()));
        let (call, locals) = (self.completed_call(root, &arguments), locals.join(", "));
        let name = self.namer.global("export", &export.name);
        let definition = match result {
            Type::Computation(answer) if export.runs => {
                let answer = self.convert(answer, "give", format!("await {call}"));
                format!("async function {name}({locals}) {{\n  return {answer};\n}}")
            }
            _ if parameters.is_empty() => format!("const {name} = {};", self.convert(result, "give", call)),
            _ => format!("function {name}({locals}) {{\n  return {};\n}}", self.convert(result, "give", call)),
        };
        format!("{definition}\nexport {{ {name} as {} }};\n", names::key(&export.name))
    }
}
