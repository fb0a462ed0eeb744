type operator = Add | Subtract | Multiply | Remainder | Below
type expr = Constant of int | Cell of expr | Apply of operator * expr * expr
type statement = Assign of expr * expr | Loop of expr * statement list | When of expr * statement list
type instruction = Push of int | Load | Store | Operate of operator | Jump of int | JumpUnless of int | Halt

let rec expression = function
  | Constant n -> [ Push n ]
  | Cell at -> expression at @ [ Load ]
  | Apply (operator, a, b) -> expression a @ expression b @ [ Operate operator ]

let rec statement = function
  | Assign (at, value) -> expression at @ expression value @ [ Store ]
  | When (test, body) ->
    let inside = List.concat_map statement body in
    expression test @ [ JumpUnless (List.length inside) ] @ inside
  | Loop (test, body) ->
    let before, inside = expression test, List.concat_map statement body in
    let size = List.length inside + 1 in
    before @ [ JumpUnless size ] @ inside @ [ Jump (-size - 1 - List.length before) ]

type machine = { mutable counter : int; mutable stack : int list; memory : int array }

let push m n = m.stack <- n :: m.stack
let pop m = match m.stack with [] -> failwith "the stack is empty" | top :: rest -> m.stack <- rest; top

let operate operator a b =
  match operator with Add -> a + b | Subtract -> a - b | Multiply -> a * b | Remainder -> a mod b | Below -> Bool.to_int (a < b)

let rec execute code m =
  let instruction = code.(m.counter) in
  m.counter <- m.counter + 1;
  match instruction with
  | Push n -> push m n; execute code m
  | Load -> push m m.memory.(pop m); execute code m
  | Store -> let value = pop m in m.memory.(pop m) <- value; execute code m
  | Operate operator -> let b = pop m in push m (operate operator (pop m) b); execute code m
  | Jump by -> m.counter <- m.counter + by; execute code m
  | JumpUnless by -> if pop m = 0 then m.counter <- m.counter + by; execute code m
  | Halt -> ()

let sieve n =
  let sum, i, j = Constant 0, Constant 1, Constant 2 in
  let raise_by at by = Assign (at, Apply (Add, Cell at, by)) and within at = Apply (Below, Cell at, Constant n) in
  [ Assign (i, Constant 3);
    Loop (within i,
      [ When (Apply (Below, Cell (Cell i), Constant 1),
          [ Assign (sum, Apply (Remainder, Apply (Add, Cell sum, Cell i), Constant 1000003));
            Assign (j, Apply (Multiply, Cell i, Cell i));
            Loop (within j, [ Assign (Cell j, Constant 1); raise_by j (Cell i) ]) ]);
        raise_by i (Constant 2) ]) ]

let measure n =
  let m = { counter = 0; stack = []; memory = Array.make n 0 } in
  execute (Array.of_list (List.concat_map statement (sieve n) @ [ Halt ])) m;
  m.memory.(0)
