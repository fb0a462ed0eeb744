module Solved = Map.Make (Int)
module Scope = Map.Make (String)

type ty = Unknown of int | Named of string * ty list
type term = Use of string | Literal of int | Lambda of string * term | Call of term * term
          | Define of string * term * term | Tuple of term list
type solver = { mutable next : int; mutable solved : ty Solved.t }

let arrow from into = Named ("->", [ from; into ])
let fresh s = s.next <- s.next + 1; Unknown (s.next - 1)

let rec substitute solved = function
  | Named (name, parts) -> Named (name, List.map (substitute solved) parts)
  | Unknown n as ty -> (match Solved.find_opt n solved with Some found -> substitute solved found | None -> ty)

let rec unknowns = function Unknown n -> [ n ] | Named (_, parts) -> List.concat_map unknowns parts

let rec resolve s = function
  | Unknown n as ty -> (match Solved.find_opt n s.solved with Some found -> resolve s found | None -> ty)
  | ty -> ty

let rec unify s one other =
  match resolve s one, resolve s other with
  | Unknown a, Unknown b when a = b -> ()
  | Unknown a, ty | ty, Unknown a ->
    if List.memq a (unknowns (substitute s.solved ty)) then failwith "an endless type";
    s.solved <- Solved.add a ty s.solved
  | Named (f, xs), Named (g, ys) ->
    if f <> g || List.compare_lengths xs ys <> 0 then failwith (f ^ " is not " ^ g);
    List.iter2 (unify s) xs ys

let instantiate s (bound, ty) = substitute (Solved.of_list (List.map (fun n -> n, fresh s) bound)) ty

let rec infer s scope = function
  | Literal _ -> Named ("Int", [])
  | Use name -> instantiate s (Scope.find name scope)
  | Lambda (name, body) -> let parameter = fresh s in arrow parameter (infer s (Scope.add name ([], parameter) scope) body)
  | Call (f, argument) ->
    let callee = infer s scope f in
    let given = infer s scope argument in
    let result = fresh s in
    unify s callee (arrow given result); result
  | Tuple parts -> Named (",", List.map (infer s scope) parts)
  | Define (name, value, body) ->
    let first = s.next in
    let inferred = infer s scope value in
    let ty = substitute s.solved inferred in
    let bound = List.sort_uniq Int.compare (List.filter (fun n -> n >= first) (unknowns ty)) in
    infer s (Scope.add name (bound, ty) scope) body

let program seed =
  let x, f, g = Use "x", Use "f", Use "g" and name i = "d" ^ string_of_int i in
  let define i rest =
    let earlier k = Use (name ((seed + k * i) mod i)) in
    Define (name i, Call (Call (Use "compose", earlier 1), Lambda ("x", Call (earlier 3, x))), rest) in
  let last =
    if seed mod 7 = 0 then Call (Literal 1, Use "d9")
    else Tuple (List.init (seed mod 9 + 1) (fun i -> Call (Use (name i), Tuple [ Literal i; Use "compose" ]))) in
  Define ("compose", Lambda ("f", Lambda ("g", Lambda ("x", Call (f, Call (g, x))))),
          Define ("d0", Lambda ("x", x), List.fold_right define (List.init 40 succ) last))

let rec weight = function Unknown _ -> 1 | Named (_, parts) -> List.fold_left (fun sum part -> sum + weight part) 1 parts

let measure n =
  let total = ref 0 in
  for seed = 1 to n do
    let s = { next = 0; solved = Solved.empty } in
    match infer s Scope.empty (program seed) with
    | ty -> total := !total + weight (substitute s.solved ty) + s.next
    | exception Failure problem -> total := !total + String.length problem
  done;
  !total
