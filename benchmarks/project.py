"""One large project, written alike in heff, Gleam and OCaml.

Each module repeats a section of some fifty lines, whose `@` is the section's number and whose `OTHER` is the
previous module's function of that number.
"""

import shutil
from pathlib import Path

SECTIONS = 10

HEFF = """
data Shape@ = Dot@ | Line@ Int | Pair@ Shape@ Shape@

type Stock@ = { name : String, count : Int, shapes : List Shape@ }

grow@ : Int -> Int -> Shape@
grow@ 0 seed = if seed % 3 == 0 then Dot@ else Line@ (seed % 97)
grow@ depth seed =
  Pair@ (grow@ (depth - 1) (seed + @)) (grow@ (depth - 1) (seed * 3))

fold@ : {a : Type} -> (a -> Int -> a) -> a -> Shape@ -> a
fold@ step total shape = case shape of
  Dot@ -> total
  Line@ size -> step total size
  Pair@ left right -> fold@ step (fold@ step total left) right

describe@ : Shape@ -> String
describe@ Dot@ = "dot"
describe@ (Line@ size) = "line " ^ show size
describe@ (Pair@ left right) = describe@ left ^ ", " ^ describe@ right

stock@ : Int -> Stock@
stock@ seed =
  { name = describe@ (grow@ 1 seed)
  , count = seed % 11
  , shapes = [grow@ 2 seed, Line@ seed, Dot@]
  }

restock@ : Stock@ -> Int -> Stock@
restock@ stock extra =
  if extra > 5 && stock.count < 9
  then { stock | count = stock.count + extra }
  else { stock | shapes = Line@ extra :: stock.shapes }

weigh@ : List Shape@ -> Int -> Int
weigh@ [] total = total
weigh@ (shape :: rest) total =
  weigh@ rest (fold@ (\\sum size -> (sum * 31 + size) % 65521) total shape)

value@ : Int -> Int
value@ seed =
  let stock = restock@ (stock@ seed) (seed % 13) in
  weigh@ stock.shapes (stock.count + strLength stock.name)

probe@ : Int -> Int
probe@ seed = (value@ seed + OTHER (seed + 1)) % 1000003
"""

HEFF_EFFECTS = """
step@ : {e : HFunctor}
      -> {{st : state Int <: e}}
      -> {{ex : exception Int <: e}}
      -> Co e Unit
step@ = do
  for turn in range 1 2 do
    try
      let found = probe@ ((<- get) + turn)
      if found % 3 == 0 then throw found
      put found
    catch (found : Int) -> put (found + 1)
"""

GLEAM = """
pub type Shape@ {
  Dot@
  Line@(Int)
  Pair@(Shape@, Shape@)
}

pub type Stock@ {
  Stock@(name: String, count: Int, shapes: List(Shape@))
}

pub fn grow@(depth: Int, seed: Int) -> Shape@ {
  case depth, seed % 3 {
    0, 0 -> Dot@
    0, _ -> Line@(seed % 97)
    _, _ -> Pair@(grow@(depth - 1, seed + @), grow@(depth - 1, seed * 3))
  }
}

pub fn fold@(step: fn(a, Int) -> a, total: a, shape: Shape@) -> a {
  case shape {
    Dot@ -> total
    Line@(size) -> step(total, size)
    Pair@(left, right) -> fold@(step, fold@(step, total, left), right)
  }
}

pub fn describe@(shape: Shape@) -> String {
  case shape {
    Dot@ -> "dot"
    Line@(size) -> "line " <> show(size)
    Pair@(left, right) -> describe@(left) <> ", " <> describe@(right)
  }
}

pub fn stock@(seed: Int) -> Stock@ {
  Stock@(describe@(grow@(1, seed)), seed % 11, [grow@(2, seed), Line@(seed), Dot@])
}

pub fn restock@(stock: Stock@, extra: Int) -> Stock@ {
  case extra > 5 && stock.count < 9 {
    True -> Stock@(..stock, count: stock.count + extra)
    False -> Stock@(..stock, shapes: [Line@(extra), ..stock.shapes])
  }
}

pub fn weigh@(shapes: List(Shape@), total: Int) -> Int {
  case shapes {
    [] -> total
    [shape, ..rest] -> weigh@(rest, fold@(fn(sum, size) { { sum * 31 + size } % 65_521 }, total, shape))
  }
}

pub fn value@(seed: Int) -> Int {
  let stock = restock@(stock@(seed), seed % 13)
  weigh@(stock.shapes, stock.count + length(stock.name))
}

pub fn probe@(seed: Int) -> Int {
  { value@(seed) + OTHER(seed + 1) } % 1_000_003
}
"""

GLEAM_HEAD = """
@external(erlang, "erlang", "integer_to_binary")
fn show(n: Int) -> String

@external(erlang, "erlang", "byte_size")
fn length(text: String) -> Int
"""

OCAML = """
type shape@ = Dot@ | Line@ of int | Pair@ of shape@ * shape@
type stock@ = { name : string; count : int; shapes : shape@ list }

let rec grow@ depth seed =
  if depth > 0 then Pair@ (grow@ (depth - 1) (seed + @), grow@ (depth - 1) (seed * 3))
  else if seed mod 3 = 0 then Dot@ else Line@ (seed mod 97)

let rec fold@ step total = function
  | Dot@ -> total
  | Line@ size -> step total size
  | Pair@ (left, right) -> fold@ step (fold@ step total left) right

let rec describe@ = function
  | Dot@ -> "dot"
  | Line@ size -> "line " ^ string_of_int size
  | Pair@ (left, right) -> describe@ left ^ ", " ^ describe@ right

let stock@ seed = { name = describe@ (grow@ 1 seed); count = seed mod 11; shapes = [ grow@ 2 seed; Line@ seed; Dot@ ] }

let restock@ stock extra =
  if extra > 5 && stock.count < 9 then { stock with count = stock.count + extra }
  else { stock with shapes = Line@ extra :: stock.shapes }

let weigh@ shapes total = List.fold_left (fold@ (fun sum size -> (sum * 31 + size) mod 65521)) total shapes

let value@ seed =
  let stock = restock@ (stock@ seed) (seed mod 13) in
  weigh@ stock.shapes (stock.count + String.length stock.name)

let probe@ seed = (value@ seed + OTHER (seed + 1)) mod 1000003

let step@ state =
  for turn = 1 to 2 do
    let found = probe@ (!state + turn) in
    try if found mod 3 = 0 then raise Exit else state := found with Exit -> state := found + 1
  done
"""


def sections(template: str, qualifier: str) -> str:
    return "".join(template.replace("OTHER", f"{qualifier}value@").replace("@", str(n)) for n in range(SECTIONS))


def write(directory: Path, files: dict[str, str]) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def heff(directory: Path, modules: int, effects: bool) -> Path:
    package = '{ module = "example.org/large", heff = "0.1.0" }'
    files = {"package.hf": f"import manifest\n\npackage : Package\npackage = {package}\n"}
    imports = "import co\nimport exception\nimport state\n" if effects else ""
    for n in range(modules):
        before = f"import large.m{n - 1} as Before\n" if n else ""
        body = sections(HEFF + HEFF_EFFECTS * effects, "Before." if n else "")
        files[f"src/large/m{n}.hf"] = f"module large.m{n}\n\n{imports}{before}{body}"
    if effects:
        imports += "".join(f"import large.m{n} as M{n}\n" for n in range(modules))
        steps = "".join(f"    M{n}.step{section}\n" for n in range(modules) for section in range(SECTIONS))
        files["app/large/main.hf"] = (
            f"module app.large.main\n\n{imports}import std.io\n\nmain : Co stdio Unit\nmain = do\n"
            f"  outcome <- attempt Int (runState 1 do\n{steps}    pure ())\n  print (show (either id snd outcome))\n"
        )
    return write(directory, files)


def gleam(directory: Path, modules: int) -> Path:
    files = {"gleam.toml": 'name = "large"\nversion = "0.1.0"\n'}
    for n in range(modules):
        before = f"import large/m{n - 1}\n" if n else ""
        files[f"src/large/m{n}.gleam"] = before + GLEAM_HEAD + sections(GLEAM, f"m{n - 1}." if n else "")
    return write(directory, files)


def ocaml(directory: Path, modules: int) -> Path:
    files = {f"m{n}.ml": sections(OCAML, f"M{n - 1}." if n else "") for n in range(modules)}
    steps = "".join(f"  M{n}.step{section} state;\n" for n in range(modules) for section in range(SECTIONS))
    return write(directory, files | {"main.ml": f"let () =\n  let state = ref 1 in\n{steps}  print_int !state\n"})
