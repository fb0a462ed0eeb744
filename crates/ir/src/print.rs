//! First-order code as text, for reading what the optimiser has done.

use std::fmt::{Display, Formatter, Result};

use crate::Literal;
use crate::flat::{Atom, Constant, End, Function, Operation, Program, Variable};
use crate::term::Test;

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn variable(function: &Function, variable: Variable) -> String {
    format!("{}%{}", function.variables[variable.index()], variable.0)
}

fn atoms(function: &Function, atoms: &[Atom]) -> String {
    joined(atoms.iter().map(|atom| match atom {
        Atom::Variable(own) => variable(function, *own),
        Atom::Literal(Literal::Int(value)) => value.to_string(),
        Atom::Literal(Literal::String(bytes)) => format!("\"{}\"", bytes.escape_ascii()),
        Atom::Literal(Literal::Erased) => "_".into(),
        Atom::Literal(other) => format!("{other:?}"),
        Atom::Tag(tag) => tag.variant().name.clone(),
        Atom::Constant(constant) => format!("constant{}", constant.0),
    }))
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let name = |id: crate::flat::FunctionId| format!("{}#{}", self.functions[id.index()].name, id.0);
        for (index, constant) in self.constants.iter().enumerate() {
            match constant {
                Constant::Cell(tag, fields) => {
                    writeln!(f, "constant{index} = {}({})", tag.variant().name, atoms(&Function::default(), fields))?
                }
                Constant::Closure(code) => writeln!(f, "constant{index} = closure {}", name(*code))?,
            }
        }
        for (index, function) in self.functions.iter().enumerate() {
            writeln!(f, "\nfunction {}.{}#{index} -> {:?}", function.module, function.name, function.exits)?;
            for (number, block) in function.blocks.iter().enumerate() {
                writeln!(
                    f,
                    "  b{number}({}):",
                    joined(block.parameters.iter().map(|&parameter| variable(function, parameter)))
                )?;
                for step in &block.steps {
                    let operation = match &step.operation {
                        Operation::Primitive(primitive) => primitive.name(),
                        Operation::Make(tag) => format!("make {}", tag.variant().name),
                        Operation::Field(tag, field) => format!("field {}.{field}", tag.variant().name),
                        Operation::Fill(tag, field) => format!("fill {}.{field}", tag.variant().name),
                        Operation::Closure(code) => format!("closure {}", name(*code)),
                        Operation::Apply => "apply".into(),
                        Operation::Global(global) => format!("global {}", name(self.globals[global.index()])),
                        Operation::Host(host) => format!("host {}.{}", host.effect, host.operation),
                    };
                    writeln!(
                        f,
                        "    {} = {operation}({})",
                        variable(function, step.result),
                        atoms(function, &step.operands)
                    )?;
                }
                let (operands, next) = (
                    atoms(function, block.end.operands()),
                    joined(block.end.successors().map(|next| format!("b{}", next.0))),
                );
                match &block.end {
                    End::Jump(..) => writeln!(f, "    jump {next}({operands})"),
                    End::Switch { arms, .. } => {
                        let test = |(test, _): &(Test, _)| match test {
                            Test::Tag(tag) => tag.variant().name.clone(),
                            Test::Int(value) => value.to_string(),
                        };
                        writeln!(f, "    switch {operands} [{}] -> {next}", joined(arms.iter().map(test)))
                    }
                    End::Call { function, .. } => writeln!(f, "    call {}({operands}) -> {next}", name(*function)),
                    End::TailCall(function, _) => writeln!(f, "    tail call {}({operands})", name(*function)),
                    End::TailApply(_) => writeln!(f, "    tail apply({operands})"),
                    End::Return { exit, .. } => writeln!(f, "    return {exit}({operands})"),
                    End::Unreachable => writeln!(f, "    unreachable"),
                }?;
            }
        }
        Ok(())
    }
}
