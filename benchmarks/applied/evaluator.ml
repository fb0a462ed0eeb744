module Store = Map.Make (String)

type operator = Plus | Minus | Times | Modulo | Less | Same

type expr =
  | Number of int | Variable of string | Binary of operator * expr * expr | If of expr * expr * expr
  | Function of string * expr | Call of expr * expr | Let of string * expr * expr | Read of string
  | Write of string * expr | While of expr * expr | Then of expr * expr | Raise of expr | Rescue of expr * expr

type value = Integer of int | Closure of (string * value) list * string * expr

exception Raised of int

let store = ref Store.empty
let integer = function Integer n -> n | _ -> failwith "not a number"

let arithmetic operator a b =
  match operator with
  | Plus -> a + b | Minus -> a - b | Times -> a * b | Modulo -> a mod b
  | Less -> Bool.to_int (a < b) | Same -> Bool.to_int (a = b)

let rec lookup name = function
  | [] -> failwith name
  | (key, value) :: rest -> if String.equal key name then value else lookup name rest

let rec eval scope = function
  | Number n -> Integer n
  | Variable name -> lookup name scope
  | Binary (operator, left, right) ->
    let a = integer (eval scope left) in
    Integer (arithmetic operator a (integer (eval scope right)))
  | If (test, yes, no) -> if integer (eval scope test) <> 0 then eval scope yes else eval scope no
  | Function (name, body) -> Closure (scope, name, body)
  | Call (f, argument) ->
    (match eval scope f with
     | Closure (captured, name, body) -> eval ((name, eval scope argument) :: captured) body
     | _ -> failwith "not a function")
  | Let (name, value, body) -> eval ((name, eval scope value) :: scope) body
  | Read name -> Store.find name !store
  | Write (name, expr) -> let value = eval scope expr in store := Store.add name value !store; value
  | While (test, body) -> while integer (eval scope test) <> 0 do ignore (eval scope body) done; Integer 0
  | Then (first, second) -> ignore (eval scope first); eval scope second
  | Raise code -> raise_notrace (Raised (integer (eval scope code)))
  | Rescue (body, other) -> try eval scope body with Raised code -> eval (("code", Integer code) :: scope) other

let measure n =
  let x, i = Variable "x", Read "i" in
  let again by = Call (Read "fib", Binary (Minus, x, Number by)) in
  let fib = If (Binary (Less, x, Number 2), x, Binary (Plus, again 1, again 2)) in
  let risky =
    If (Binary (Same, Binary (Modulo, i, Number 5), Number 0), Raise i, Call (Read "fib", Binary (Modulo, i, Number 12))) in
  let add = Let ("got", Rescue (risky, Variable "code"), Write ("sum", Binary (Plus, Read "sum", Variable "got"))) in
  [ Write ("fib", Function ("x", fib)); Write ("i", Number 0); Write ("sum", Number 0);
    While (Binary (Less, i, Number n), Then (add, Write ("i", Binary (Plus, i, Number 1)))) ]
  |> (fun steps -> List.fold_right (fun first rest -> Then (first, rest)) steps (Read "sum"))
  |> eval [] |> integer
