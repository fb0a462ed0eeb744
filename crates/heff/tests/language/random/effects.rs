//! Computations, statements, and the handlers around them.

use std::fmt;

use super::values::Type;
use super::{Scope, Writer};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Count,
    Log,
    Code,
    Tick,
    Flip,
    Scope,
}

impl Effect {
    pub const ALL: [Effect; 6] = [Effect::Count, Effect::Log, Effect::Code, Effect::Tick, Effect::Flip, Effect::Scope];
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["state Int", "state String", "exception Int", "tick", "flip", "scope"][*self as usize])
    }
}

fn has(scope: &Scope, effect: Effect) -> bool {
    scope.effects.iter().flatten().any(|&own| own == effect)
}

impl Writer {
    /// A computation of one line.
    pub(super) fn computation(&mut self, scope: &Scope, ty: &Type, size: u32) -> String {
        let (plain, less) = (scope.enclosed(), size.saturating_sub(1));
        let fits = |function: &super::Function| {
            function.result == *ty
                && function.effects.as_ref().is_some_and(|needed| needed.iter().all(|&effect| has(scope, effect)))
        };
        let text = match (self.random.u32(..12), ty) {
            (0..6, _)
                if size > 0
                    && let Some((call, _)) = self.call(&plain, less, fits) =>
            {
                call
            }
            (0..3, Type::Int) if has(scope, Effect::Count) => "get (s := Int)".into(),
            (0..6, Type::Text) if has(scope, Effect::Log) => "get (s := String)".into(),
            (3..6, Type::Int) if has(scope, Effect::Tick) => format!("ticked {}", self.value(&plain, ty, less)),
            (0..6, Type::Bool) if has(scope, Effect::Flip) => "flipped".into(),
            (6, _) if size > 0 => format!(
                "if {} then {} else {}",
                self.value(&plain, &Type::Bool, less),
                self.computation(scope, ty, less),
                self.computation(scope, ty, less)
            ),
            (7, _) if size > 0 => format!("again 1 {}", self.computation(&Scope { in_loop: true, ..plain }, ty, less)),
            (8, _) if size > 0 && has(scope, Effect::Code) => format!(
                "if {} % 3 == 0 then throw (err := Int) 5 else {}",
                self.value(&plain, &Type::Int, less),
                self.computation(scope, ty, less)
            ),
            (9, _) if size > 0 && has(scope, Effect::Scope) => {
                format!("twice {}", self.computation(&Scope { in_loop: true, ..plain }, ty, less))
            }
            (10, _) if size > 0 => {
                let choices = [(); 2].map(|()| self.computation(scope, ty, less));
                format!("fromMaybe {} (List.last (Bench.keep [{}]))", choices[0], choices[1])
            }
            _ => format!("pure {}", self.value(&plain, ty, less)),
        };
        format!("({text})")
    }

    /// A block under some more handlers, whose own results are mixed into its value or dropped.
    pub(super) fn under_handlers(&mut self, scope: &Scope, ty: &Type, layers: u32, size: u32, indent: usize) -> String {
        let free: Vec<_> = Effect::ALL
            .into_iter()
            .filter(|effect| *effect != Effect::Flip && !scope.handled.contains(effect))
            .collect();
        if layers == 0 || free.is_empty() {
            return self.block("do", scope, ty, size, indent);
        }
        let (effect, mut inside, outside) = (self.pick(&free), scope.enclosed(), scope.enclosed());
        inside.effects.get_or_insert_default().push(effect);
        inside.handled.push(effect);
        let body = self.under_handlers(&inside, ty, layers - 1, size, indent);
        let (answer, left) = (self.name("answer"), self.name("left"));
        match effect {
            Effect::Count | Effect::Log => {
                let state = if effect == Effect::Count { Type::Int } else { Type::Text };
                let (first, after) = (self.value(&outside, &state, 1), outside.with(&answer, ty).with(&left, &state));
                let result = self.value(&after, ty, 1);
                format!(
                    "bind (runState {first} ({body})) (\\({answer}, {left}) -> pure (if strLength (debug {left}) % 4 == 0 then {result} else {answer}))"
                )
            }
            Effect::Code => format!(
                "bind (attempt Int ({body})) (\\{answer} -> pure (either (\\{left} -> {}) id {answer}))",
                self.value(&outside.with(&left, &Type::Int), ty, 1)
            ),
            Effect::Tick if has(scope, Effect::Count) => format!("tickingFromState ({body})"),
            Effect::Tick => format!("ticking {} ({body})", self.value(&outside, &Type::Int, 1)),
            Effect::Scope | Effect::Flip => format!("doubling ({body})"),
        }
    }

    /// `keyword`, and statements at this indentation that end in a value of the type.
    pub(super) fn block(&mut self, keyword: &str, scope: &Scope, ty: &Type, size: u32, indent: usize) -> String {
        let is_pure = keyword != "do";
        let mut scope =
            Scope { effects: scope.effects.clone().filter(|_| !is_pure), performs: !is_pure, ..scope.enclosed() };
        let lines = self.statements(&mut scope, ty, size, indent);
        let last = match is_pure {
            true => self.value(&scope, ty, 2),
            false if self.one_in(2) => self.computation(&scope, ty, 2),
            false => format!("pure {}", self.value(&scope, ty, 2)),
        };
        format!("{keyword}{lines}\n{:indent$}{last}", "")
    }

    /// Each starts with a line break. `answer` is the type of the whole block.
    fn statements(&mut self, scope: &mut Scope, answer: &Type, size: u32, indent: usize) -> String {
        (0..self.random.u32(1..=size + 2))
            .map(|_| format!("\n{:indent$}{}", "", self.statement(scope, answer, size, indent)))
            .collect()
    }

    fn statement(&mut self, scope: &mut Scope, answer: &Type, size: u32, indent: usize) -> String {
        let (name, ty, pad) = (self.name("s"), self.nearby_type(scope), " ".repeat(indent));
        let body = |this: &mut Self, scope: &Scope| this.statements(&mut scope.clone(), answer, size - 1, indent + 2);
        let test = |this: &mut Self| this.value(scope, &Type::Bool, 2);
        let looping = Scope { in_loop: true, ..scope.clone() };
        let (text, bound) = match self.random.u32(..20) {
            0..4 if !scope.mutable.is_empty() => {
                let (name, ty) = self.pick(&scope.mutable);
                return format!("{name} := {}", self.value(scope, &ty, 2));
            }
            4 if size > 0 => {
                return format!("if {} then{}\n{pad}else{}", test(self), body(self, scope), body(self, scope));
            }
            5 if size > 0 => {
                let (subject, (pattern, inside)) = (self.value(scope, &ty, 1), self.pattern(scope, &ty, 2));
                return format!("if let {pattern} = {subject} then{}", body(self, &inside));
            }
            6 | 7 if size > 0 => {
                let (items, item) = match ty {
                    Type::List(ref item) | Type::Array(ref item) => (self.value(scope, &ty, 1), (**item).clone()),
                    _ => ("range 1 3".into(), Type::Int),
                };
                let exit = format!(
                    "if {} then {}",
                    self.value(&scope.with(&name, &item), &Type::Bool, 1),
                    self.pick(&["break", "continue"])
                );
                return format!(
                    "for {name} in {items} do{}\n{pad}  {exit}{}",
                    body(self, &looping.with(&name, &item)),
                    body(self, &looping)
                );
            }
            8..11 if size > 0 && has(scope, Effect::Code) => {
                let throw = format!("if {} then throw (err := Int) 3", test(self));
                return format!(
                    "try{}\n{pad}  {throw}\n{pad}catch ({name} : Int) ->{}",
                    body(self, scope),
                    body(self, &scope.with(&name, &Type::Int))
                );
            }
            11 => return format!("if {} && {} then return {}", test(self), test(self), self.value(scope, answer, 1)),
            12 if has(scope, Effect::Count) => return format!("put (s := Int) {}", self.value(scope, &Type::Int, 2)),
            13 if has(scope, Effect::Log) => {
                return format!(
                    "put (s := String) (short ({} ^ (<- get (s := String))))",
                    self.value(scope, &Type::Text, 2)
                );
            }
            14 if size > 0 && scope.effects.is_some() => {
                let layers = self.random.u32(1..3);
                (format!("{name} : {ty} <- {}", self.under_handlers(scope, &ty, layers, size - 1, indent + 2)), ty)
            }
            15..18
                if let Some((call, ty)) = scope.effects.as_ref().and_then(|_| {
                    self.call(scope, 1, |function| {
                        function.effects.as_ref().is_some_and(|needed| needed.iter().all(|&effect| has(scope, effect)))
                    })
                }) =>
            {
                (format!("{name} <- {call}"), ty)
            }
            18 if scope.effects.is_some() => (format!("{name} : {ty} <- {}", self.computation(scope, &ty, 2)), ty),
            _ => {
                let text = format!("let mut {name} = {}", self.value(scope, &ty, 2));
                scope.mutable.push((name.clone(), ty.clone()));
                (text, ty)
            }
        };
        *scope = scope.with(&name, &bound);
        text
    }
}
