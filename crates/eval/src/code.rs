//! The instructions of the machine.
//!
//! A function's parameters are its first registers. The arguments of a call are put in the registers above all that
//! are in use, and become the first registers of the callee. A register that is not live owns nothing.

use heff_ir::{Primitive, Simple};

pub type Register = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Copy(Register),
    /// The register's last use.
    Move(Register),
    Constant(u32),
}

/// Consecutive registers, whose values an instruction takes.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub first: Register,
    pub count: u32,
}

/// What becomes of a tag after one of its fields is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Shared,
    /// This function does not read that field again, so a tag that is unique can give it up.
    LastOfField,
    /// Likewise, and the tag is dropped.
    Last,
}

#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Set {
        to: Register,
        from: Operand,
    },
    /// Several `Set`s, which are those in this range of the table, last first.
    Sets {
        start: u32,
        end: u32,
    },
    Drop(Register),
    /// Reads a top-level value, first calling its function if that has not finished before.
    Global {
        to: Register,
        slot: u32,
        free: Register,
    },
    /// Keeps the value of a top-level definition.
    Remember {
        slot: u32,
        from: Register,
    },
    /// A primitive of two `Int`s.
    Arithmetic {
        to: Register,
        operation: Simple,
        arguments: [Operand; 2],
    },
    Primitive {
        to: Register,
        primitive: Primitive,
        arguments: u32,
    },
    Host {
        to: Register,
        host: u32,
        arguments: Window,
    },
    Make {
        to: Register,
        index: u32,
        family: u32,
        fields: Window,
    },
    Close {
        to: Register,
        function: u32,
        arguments: Window,
    },
    /// A lazy value's contents count as its only field.
    Field {
        to: Register,
        from: Register,
        index: u32,
        access: Access,
    },
    /// Keeps what forcing a lazy value gave.
    Fill {
        lazy: Operand,
        from: Register,
    },
    /// Goes on if the subject is that integer or has the tag with that index, and otherwise skips so many
    /// instructions. A lazy value is 1 once it has been forced.
    Unless {
        subject: Register,
        key: i32,
        skip: u32,
    },
    /// Skips unless a comparison of two `Int`s gives this answer.
    Compare {
        operation: Simple,
        arguments: [Operand; 2],
        answer: bool,
        skip: u32,
    },
    /// Skips by the table of `(key, skip)` with this number, which is sorted, or else goes on.
    Switch {
        subject: Register,
        table: u32,
    },
    Skip(u32),
    /// A call of a known function with all of its arguments. With nowhere to put the result it is a tail call.
    Call {
        to: Option<Register>,
        function: u32,
        arguments: Window,
    },
    Apply {
        to: Option<Register>,
        function: Operand,
        arguments: Window,
    },
    Return(Operand),
    Abandon(u32),
    /// Hands register 0 to the machine's caller.
    Halt,
}

/// Code before it is laid out: its branches are nested, and every operand is a copy.
pub type Block = Vec<Step>;

pub enum Step {
    Do(Instruction),
    Primitive {
        to: Register,
        primitive: Primitive,
        arguments: [Operand; 3],
    },
    /// Runs the arm with the subject's key, or else `otherwise`, then whatever follows. A subject that is
    /// `plain` owns nothing, and so need not be dropped.
    Branch {
        subject: Register,
        plain: bool,
        arms: Vec<(i32, Block)>,
        otherwise: Block,
    },
}

/// The instructions of all functions, and the parts of them that are too big to keep in line.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub arguments: Vec<[Operand; 3]>,
    pub sets: Vec<(Register, Operand)>,
    pub tables: Vec<Vec<(i32, u32)>>,
}

/// Adds an item, and gives its index.
pub fn add<T>(items: &mut Vec<T>, item: T) -> u32 {
    items.push(item);
    items.len() as u32 - 1
}
