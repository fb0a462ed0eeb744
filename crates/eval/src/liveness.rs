//! Lays a function out, from its end backwards, so that each value is moved by its last use or dropped as soon as it
//! has none. That is what lets a primitive find a string or an array unique.

use std::collections::{BTreeMap, VecDeque};

use heff_ir::Simple;

use crate::code::{Access, Block, Code, Instruction, Operand, Register, Step, Window, add};

/// For each register that is read later, a bit for each field that is. Those from the 63rd on share one.
type Live = BTreeMap<Register, u64>;

const WHOLE: u64 = u64::MAX;
/// A test reads no field, but its subject must still be there.
const TESTED: u64 = 1 << 63;

/// Appends a function to the code, and gives where it starts.
pub fn lay_out(body: Block, parameters: u32, code: &mut Code) -> u32 {
    let mut layout = Layout { code, backwards: VecDeque::new(), live: Live::new(), last_test: None };
    layout.block(body);
    (0..parameters).for_each(|parameter| layout.define(parameter));
    let backwards = layout.backwards;
    let entry = code.instructions.len() as u32;
    code.instructions.extend(backwards.into_iter().rev());
    entry
}

struct Layout<'a> {
    code: &'a mut Code,
    backwards: VecDeque<Instruction>,
    live: Live,
    /// The subject of the branch that was laid out last, if nothing reads it after that.
    last_test: Option<Register>,
}

impl Layout<'_> {
    fn block(&mut self, block: Block) {
        for step in block.into_iter().rev() {
            match step {
                Step::Do(instruction) => self.instruction(instruction),
                Step::Primitive { to, primitive, mut arguments } => {
                    self.define(to);
                    arguments.iter_mut().rev().for_each(|argument| self.read(argument));
                    let arguments = add(&mut self.code.arguments, arguments);
                    self.backwards.push_back(Instruction::Primitive { to, primitive, arguments });
                }
                Step::Branch { subject, plain, arms, otherwise } => self.branch(subject, plain, arms, otherwise),
            }
        }
    }

    fn instruction(&mut self, mut instruction: Instruction) {
        match &mut instruction {
            Instruction::Set { to, from } => {
                self.define(*to);
                self.read(from);
                return self.set(*to, *from);
            }
            Instruction::Global { to, .. } => self.define(*to),
            Instruction::Arithmetic { to, operation, arguments } => {
                self.define(*to);
                arguments.iter_mut().rev().for_each(|argument| self.read(argument));
                if let Some(test @ &mut Instruction::Unless { subject, key, skip }) = self.backwards.back_mut()
                    && subject == *to
                    && self.last_test == Some(subject)
                    && matches!(operation, Simple::IntEq | Simple::IntLt | Simple::IntLe)
                {
                    *test =
                        Instruction::Compare { operation: *operation, arguments: *arguments, answer: key == 1, skip };
                    return;
                }
            }
            Instruction::Host { to, arguments, .. }
            | Instruction::Make { to, fields: arguments, .. }
            | Instruction::Close { to, arguments, .. } => {
                self.define(*to);
                self.take(*arguments);
            }
            Instruction::Field { to, from, index, access } => {
                if self.live.remove(to).is_none() {
                    return;
                }
                let later = self.live.entry(*from).or_default();
                let bit = 1 << (*index).min(62);
                *access = match *later {
                    0 => Access::Last,
                    later if later & bit == 0 => Access::LastOfField,
                    _ => Access::Shared,
                };
                *later |= bit;
            }
            Instruction::Remember { from, .. } => self.read(&mut Operand::Copy(*from)),
            Instruction::Fill { lazy, from } => {
                self.borrow(*from);
                self.read(lazy);
            }
            Instruction::Call { to, arguments, .. } => {
                self.finish(*to);
                self.take(*arguments);
            }
            Instruction::Apply { to, function, arguments } => {
                self.finish(*to);
                self.take(*arguments);
                self.read(function);
            }
            Instruction::Return(result) => {
                self.live.clear();
                self.read(result);
            }
            Instruction::Abandon(_) => self.live.clear(),
            Instruction::Drop(_)
            | Instruction::Primitive { .. }
            | Instruction::Sets { .. }
            | Instruction::Compare { .. }
            | Instruction::Unless { .. }
            | Instruction::Switch { .. }
            | Instruction::Skip(_)
            | Instruction::Halt => unreachable!("only the layout writes these"),
        }
        self.backwards.push_back(instruction);
    }

    /// The default arm follows a `Switch`, and the only other arm follows an `Unless`.
    fn branch(&mut self, subject: Register, plain: bool, mut arms: Vec<(i32, Block)>, otherwise: Block) {
        arms.sort_by_key(|&(key, _)| key);
        let (keys, mut blocks): (Vec<i32>, Vec<Block>) = arms.into_iter().unzip();
        blocks.insert(if keys.len() == 1 { 1 } else { 0 }, otherwise);

        // What an arm drops depends on what the others read, so each is first laid out on its own.
        let (mut laid, mut before) = (vec![], Live::new());
        for block in blocks {
            let mut arm =
                Layout { code: self.code, backwards: VecDeque::new(), live: self.live.clone(), last_test: None };
            arm.block(block);
            arm.live.iter().for_each(|(&register, fields)| *before.entry(register).or_default() |= fields);
            laid.push((arm.backwards, arm.live));
        }
        self.last_test = Some(subject).filter(|subject| !before.contains_key(subject));
        *before.entry(subject).or_default() |= TESTED;

        let end = self.backwards.len();
        let mut starts = vec![];
        for (backwards, live) in laid.into_iter().rev() {
            if self.backwards.len() > end {
                self.backwards.push_back(Instruction::Skip((self.backwards.len() - end) as u32));
            }
            self.add_arm(backwards);
            let dead =
                before.keys().filter(|&&register| !(live.contains_key(&register) || plain && register == subject));
            self.backwards.extend(dead.map(|&register| Instruction::Drop(register)));
            starts.push(self.backwards.len());
        }
        let mut skips = starts.iter().rev().skip(1).map(|start| (self.backwards.len() - start) as u32);
        let test = match keys[..] {
            [key] => Instruction::Unless { subject, key, skip: skips.next().expect("there is a default arm") },
            _ => Instruction::Switch {
                subject,
                table: add(&mut self.code.tables, keys.into_iter().zip(skips).collect()),
            },
        };
        self.backwards.push_back(test);
        self.live = before;
    }

    /// The shorter is moved to the longer, so that code which nests deeply is not copied at every level.
    fn add_arm(&mut self, mut arm: VecDeque<Instruction>) {
        if arm.len() > self.backwards.len() {
            std::mem::swap(&mut arm, &mut self.backwards);
            arm.into_iter().rev().for_each(|instruction| self.backwards.push_front(instruction));
        } else {
            self.backwards.extend(arm);
        }
    }

    /// Choosing the next instruction is most of what a `Set` costs, so neighbours are made one.
    fn set(&mut self, to: Register, from: Operand) {
        let sets = &mut self.code.sets;
        match self.backwards.back_mut() {
            Some(later @ &mut Instruction::Set { to: next, from: source }) => {
                *later = Instruction::Sets { start: add(sets, (next, source)), end: add(sets, (to, from)) + 1 };
            }
            Some(Instruction::Sets { end, .. }) => *end = add(sets, (to, from)) + 1,
            _ => self.backwards.push_back(Instruction::Set { to, from }),
        }
    }

    fn define(&mut self, register: Register) {
        if self.live.remove(&register).is_none() {
            self.backwards.push_back(Instruction::Drop(register));
        }
    }

    fn finish(&mut self, result: Option<Register>) {
        match result {
            Some(register) => self.define(register),
            None => self.live.clear(),
        }
    }

    fn read(&mut self, operand: &mut Operand) {
        if let Operand::Copy(register) = *operand
            && self.live.insert(register, WHOLE).is_none()
        {
            *operand = Operand::Move(register);
        }
    }

    /// Notes a read by an instruction that cannot move.
    fn borrow(&mut self, register: Register) {
        if self.live.insert(register, WHOLE).is_none() {
            self.backwards.push_back(Instruction::Drop(register));
        }
    }

    fn take(&mut self, window: Window) {
        self.live.extend((window.first..window.first + window.count).map(|register| (register, WHOLE)));
    }
}
