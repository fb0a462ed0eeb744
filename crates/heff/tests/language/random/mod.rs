//! Random well-typed programs. What the interpreter gives for each, compiled code must give too, and leak nothing.
//!
//! `RANDOM_SEEDS=100..200` runs other batches than the usual ones. A batch that fails is kept, and its path is said.

mod effects;
mod values;

use std::path::Path;

use fastrand::Rng;
use libtest_mimic::Trial;

use self::effects::Effect;
use self::values::Type;
use crate::accepted::{Check, on_engines, program};
use crate::engine::{Native, heff, text};
use crate::{Outcome, same};

/// Small programs cost the C compiler little, and much of each is on the path that runs.
const LARGE_PROGRAMS: usize = 10;
const SMALL_PROGRAMS: usize = 30;
/// This batch has a tower of handlers with too many combinations to specialise for.
const TOWER: u64 = 1338;
/// In this one the combinations are fewer, but the code for each is large.
const BULKY_TOWER: u64 = 2214;

pub fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("RANDOM_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds.split_once("..").expect("RANDOM_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn trials() -> Vec<Trial> {
    let engines = [Native::Development, Native::Sanitised, Native::Release];
    let batch = |seed, engines| on_engines(&format!("random::{seed}"), engines, move |check| agree(seed, check));
    let mut trials: Vec<Trial> = seeds().flat_map(|seed| batch(seed, &engines)).collect();
    trials.extend(on_engines("random::tower", &[], |check| agree(TOWER, check)));
    trials.push(Trial::test("random::bulky_tower", || agree(BULKY_TOWER, &makes_little_c)));
    trials
}

fn makes_little_c(path: &Path) -> Outcome {
    let (directory, entry) = program(path)?;
    heff(directory.path()).arg("compile").arg(entry).args(["out.c", "--backend=c"]).output()?;
    let lines = std::fs::read_to_string(directory.path().join("out.c"))?.lines().count();
    same(&format!("{lines} lines are few enough"), lines < 400_000, true)
}

fn agree(seed: u64, check: Check) -> Outcome {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("batch.hf");
    std::fs::write(&path, batch(seed))?;
    let promoted = heff(directory.path()).args(["promote", "batch.hf"]).output()?;
    let outcome = match promoted.status.success() {
        true => check(&path),
        false => Err(text(&promoted.stderr).into()),
    };
    outcome
        .map_err(|failed| format!("{}\nin {}", failed.message().unwrap_or_default(), directory.keep().display()).into())
}

fn batch(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), names: 0, functions: vec![], recursion: None };
    let programs: String =
        (0..LARGE_PROGRAMS + SMALL_PROGRAMS).map(|index| writer.program(index < LARGE_PROGRAMS)).collect();
    format!("module batch\n\nimport bench as Bench\n{}{programs}", include_str!("support.hf"))
}

#[derive(Clone)]
struct Function {
    name: String,
    /// After a first one, which bounds its recursion.
    parameters: Vec<Type>,
    result: Type,
    /// Absent if it is pure.
    effects: Option<Vec<Effect>>,
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<(String, Type)>,
    /// Those of the current block that may be assigned.
    mutable: Vec<(String, Type)>,
    /// Absent outside a computation.
    effects: Option<Vec<Effect>>,
    /// The effects that this definition has handled itself, which it must not handle again.
    handled: Vec<Effect>,
    /// Whether the code may run many times, so that it must not recurse.
    in_loop: bool,
    /// Whether `(<- …)` may be written.
    performs: bool,
}

impl Scope {
    fn with(&self, name: &str, ty: &Type) -> Scope {
        let mut scope = self.clone();
        scope.variables.push((name.into(), ty.clone()));
        scope
    }

    /// The scope under a lambda.
    fn enclosed(&self) -> Scope {
        Scope { mutable: vec![], performs: false, ..self.clone() }
    }
}

struct Writer {
    random: Rng,
    names: usize,
    functions: Vec<Function>,
    /// The function being written, while it may still call itself.
    recursion: Option<(Function, usize)>,
}

impl Writer {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn program(&mut self, is_large: bool) -> String {
        self.functions.clear();
        let count = if is_large { self.random.usize(1..4) } else { usize::from(self.one_in(3)) };
        let functions: String = (0..count).map(|_| self.function()).collect();
        let (name, ty) = (self.name("program"), self.printable_type(1));
        let scope = Scope { effects: Some(vec![Effect::Flip]), ..Scope::default() }.with("seed", &Type::Int);
        let (layers, size) = if is_large { (4, 2) } else { (self.random.u32(..3), self.random.u32(1..3)) };
        let body = self.under_handlers(&scope, &ty, layers, size, 2);
        let run = self.pick(&[
            "debug (handle branching # 3)",
            "handle resuming # (\\x _ -> debug x) 2",
            "debug (handle alternating # True)",
        ]);
        let (run, seed) = (run.replace('#', &format!("({name} seed)")), self.random.i32(-9..99));
        format!(
            "{functions}\n{name} : Int -> Co flip {ty}\n{name} seed = {body}\n\n-- >>> let seed = Bench.keep {seed} in {run}\n"
        )
    }

    fn function(&mut self) -> String {
        let parameters: Vec<_> = (0..self.random.usize(..3)).map(|_| self.any_type(1)).collect();
        let effects = (!self.one_in(3)).then(|| Effect::ALL.into_iter().filter(|_| self.one_in(2)).collect::<Vec<_>>());
        let function = Function { name: self.name("function"), parameters, result: self.any_type(1), effects };
        let names: Vec<_> = function.parameters.iter().map(|_| self.name("p")).collect();
        let variables = names.iter().cloned().zip(function.parameters.clone()).collect();
        let scope =
            Scope { variables, effects: function.effects.clone(), ..Scope::default() }.with("depth", &Type::Int);
        let body = |this: &mut Self, size| match &function.effects {
            Some(_) => this.block("do", &scope, &function.result, size, 2),
            None if this.one_in(2) => this.block("run do", &scope, &function.result, size, 2),
            None => this.value(&scope, &function.result, size + 1),
        };
        let base = body(self, 1);
        self.recursion = Some((function.clone(), 2));
        let step = body(self, 2);
        self.recursion = None;
        let Function { name, parameters, result, effects } = self.functions.push_mut(function);
        let arrows: String = parameters.iter().map(|ty| format!("{ty} -> ")).collect();
        let binders: String = effects.iter().flatten().map(|effect| format!("{{{{{effect} <: e}}}} -> ")).collect();
        let ty = match effects {
            Some(_) => format!("{{e : HFunctor}} -> {binders}Int -> {arrows}Co e {result}"),
            None => format!("Int -> {arrows}{result}"),
        };
        let names = names.join(" ");
        format!("\n{name} : {ty}\n{name} depth@0 {names} = {base}\n{name} depth {names} = {step}\n")
    }

    /// A call of a function that `fits`, and the type of its result.
    fn call(&mut self, scope: &Scope, size: u32, fits: impl Fn(&Function) -> bool) -> Option<(String, Type)> {
        let earlier: Vec<_> = self.functions.iter().filter(|function| fits(function)).cloned().collect();
        let (function, depth) = match &mut self.recursion {
            Some((own, calls @ 1..)) if fits(own) && !scope.in_loop => {
                *calls -= 1;
                (own.clone(), "(depth - 1)".into())
            }
            _ if earlier.is_empty() => return None,
            _ => (self.pick(&earlier), self.random.u32(..3).to_string()),
        };
        let arguments: String =
            function.parameters.iter().map(|ty| format!(" {}", self.value(scope, ty, size))).collect();
        Some((format!("({} {depth}{arguments})", function.name), function.result))
    }
}
