//! What the functions of a unit mention: its constants in static storage, and what it must declare.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use heff_ir::flat::{Atom, Constant, ConstantId, FunctionId};
use heff_ir::{Host, Literal, Precision};
use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashMap;

use crate::{Analysis, provider};

pub struct Statics<'a> {
    pub analysis: &'a Analysis,
    names: &'a [String],
    pub functions: BTreeSet<FunctionId>,
    /// By the function that computes each.
    globals: BTreeSet<FunctionId>,
    /// The symbol of each operation, and how many arguments it takes.
    hosts: BTreeMap<String, usize>,
    /// The address of each object.
    objects: FxHashMap<Atom, String>,
    literals: String,
    /// Cells and closures share one array of words, which the C compiler reads far faster than as many variables.
    constants: Vec<ConstantId>,
    word_count: usize,
    words: String,
}

/// A C string literal.
pub fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => text.push_str("\\n"),
            b'"' | b'\\' | b'?' => text.extend(['\\', byte.into()]),
            b' '..=b'~' => text.push(byte.into()),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
        if index % 1000 == 999 {
            text.push_str("\"\n  \"");
        }
    }
    text + "\""
}

impl<'a> Statics<'a> {
    pub fn new(analysis: &'a Analysis, names: &'a [String]) -> Statics<'a> {
        let (functions, globals, hosts, objects, literals, constants, word_count, words) = Default::default();
        Statics { analysis, names, functions, globals, hosts, objects, literals, constants, word_count, words }
    }

    pub fn names(&self) -> &'a [String] {
        self.names
    }

    pub fn function(&mut self, function: FunctionId) -> &'a str {
        self.functions.insert(function);
        &self.names[function.index()]
    }

    pub fn global(&mut self, function: FunctionId) -> String {
        self.globals.insert(function);
        format!("{}__value", self.names[function.index()])
    }

    pub fn host(&mut self, host: &Host, arguments: usize) -> String {
        let symbol = provider::symbol(host);
        self.hosts.insert(symbol.clone(), arguments);
        symbol
    }

    /// The tag of the closures that have this code.
    pub fn closure_tag(&self, code: FunctionId) -> String {
        format!("HEFF_CLOSURE + {}", self.analysis.program.functions[code.index()].parameters().len() - 1)
    }

    /// The word of an atom that is no variable, unless it is an object.
    fn immediate(&self, atom: &Atom) -> Option<i64> {
        match *atom {
            Atom::Literal(Literal::Erased) => Some(0),
            Atom::Tag(ref tag) => Some(2 * i64::from(tag.index)),
            Atom::Literal(Literal::Int(number)) => number.checked_mul(2),
            Atom::Literal(Literal::Fixed(_, bits)) => (bits as i64).checked_mul(2),
            Atom::Literal(Literal::Rune(rune)) => Some(2 * i64::from(rune)),
            Atom::Literal(Literal::Float(Precision::Single, bits)) => {
                Some(2 * i64::from((f64::from_bits(bits) as f32).to_bits()))
            }
            Atom::Literal(Literal::Float(Precision::Double, bits)) => {
                Some(float_word(bits) as i64).filter(|word| word & 1 == 0)
            }
            Atom::Constant(constant)
                if let Constant::Cell(tag, fields) = &self.analysis.program.constants[constant.index()]
                    && self.analysis.packing.has(tag) =>
            {
                Some(self.immediate(&fields[0])?.checked_mul(1 << 8)? + 2 * i64::from(tag.index))
            }
            _ => None,
        }
    }

    /// A constant expression for the value of an atom that is no variable.
    pub fn value(&mut self, atom: &Atom) -> String {
        let Some(word) = self.immediate(atom) else { return format!("HEFF_OBJECT({})", self.object(atom)) };
        match atom {
            Atom::Literal(Literal::Erased) => "0".into(),
            Atom::Tag(tag) => format!("HEFF_TAG({})", tag.index),
            Atom::Literal(Literal::Float(..)) => format!("(heff){word:#x}ULL"),
            Atom::Constant(_) => format!("HEFF_PACKED({}, {})", (word >> 1) & 127, word >> 8),
            _ => format!("HEFF_INT({})", word >> 1),
        }
    }

    fn object(&mut self, atom: &Atom) -> &str {
        let number = self.objects.len();
        self.objects.entry(atom.clone()).or_insert_with(|| match atom {
            Atom::Constant(constant) => {
                let address = format!("constants + {}", self.word_count);
                self.word_count += match &self.analysis.program.constants[self.constants.push_mut(*constant).index()] {
                    Constant::Cell(_, fields) => 1 + fields.len(),
                    Constant::Closure(_) => 2,
                };
                address
            }
            Atom::Literal(literal) => {
                self.literals += &literal_object(number, literal);
                format!("&static{number}")
            }
            Atom::Variable(_) | Atom::Tag(_) => unreachable!("{atom:?} is not an object"),
        })
    }

    /// Writes the constants that were mentioned, and those that they mention.
    pub fn finish(&mut self) {
        let (analysis, mut written) = (self.analysis, 0);
        while let Some(constant) = self.constants.get(written) {
            let (tag, fields): (_, Vec<_>) = match &analysis.program.constants[constant.index()] {
                Constant::Cell(tag, fields) => {
                    (tag.index.to_string(), fields.iter().map(|field| self.value(field)).collect())
                }
                Constant::Closure(code) => (self.closure_tag(*code), vec![format!("(heff){}", self.function(*code))]),
            };
            let _ = writeln!(self.words, "  HEFF_STATIC_HEADER({tag}, {}), {},", fields.len(), fields.join(", "));
            written += 1;
        }
    }

    /// All but the prototypes, for a unit that defines these functions.
    pub fn definitions(self, own: &BTreeSet<FunctionId>) -> String {
        let mut text = String::new();
        for (symbol, &count) in &self.hosts {
            let parameters = if count == 0 { "void".into() } else { vec!["heff"; count].join(", ") };
            let _ = writeln!(text, "heff {symbol}({parameters});");
        }
        let name = |function: &FunctionId| &self.names[function.index()];
        for name in self.globals.difference(own).map(name).collect::<BTreeSet<_>>() {
            let _ = writeln!(text, "extern heff_global {name}__value;");
        }
        let defined = self.analysis.program.globals.iter().filter(|function| own.contains(function));
        for name in defined.map(name).collect::<BTreeSet<_>>() {
            let _ = writeln!(text, "heff_global {name}__value = HEFF_GLOBAL({name});");
        }
        text += &self.literals;
        if !self.words.is_empty() {
            let _ = writeln!(text, "static heff constants[] = {{\n{}}};", self.words);
        }
        text
    }
}

/// As `heff_box_float` has it. The float is an immediate if this is even.
fn float_word(bits: u64) -> u64 {
    bits.wrapping_add(1 << 60).rotate_left(3)
}

fn literal_object(number: usize, literal: &Literal) -> String {
    let big = |value: &BigInt| {
        let (sign, limbs) = value.to_u64_digits();
        let (size, limbs) =
            (limbs.len(), limbs.iter().map(|limb| format!("{limb:#x}ULL")).collect::<Vec<_>>().join(", "));
        let tag = if sign == Sign::Minus { "HEFF_NEGATIVE" } else { "HEFF_POSITIVE" };
        format!("static HEFF_STATIC_BIG({size}) static{number} = {{{{HEFF_STATIC, {tag}, 0}}, {size}, {{{limbs}}}}};\n")
    };
    match literal {
        Literal::Int(value) => big(&(*value).into()),
        Literal::Big(value) => big(value),
        Literal::Fixed(_, bits) | Literal::Float(_, bits) => {
            format!(
                "static HEFF_STATIC_CELL(1) static{number} = {{{{HEFF_STATIC, HEFF_BOX, 1}}, {{(heff){bits:#x}ULL}}}};\n"
            )
        }
        Literal::String(bytes) => {
            let kind = if u8::try_from(bytes.len()).is_ok() { "SHORT_STRING" } else { "STRING" };
            format!("HEFF_STATIC_{kind}(static{number}, {}, {});\n", bytes.len(), quote(bytes))
        }
        Literal::Rune(_) | Literal::Erased => unreachable!("{literal:?} is not an object"),
    }
}
