type token = Word of string | Number of int | Symbol of char
type expr = Name of string | Value of int | Infix of char * expr * expr | Call of string * expr list

let tokens text =
  let length = String.length text in
  let rec from at found =
    if at >= length then List.rev found
    else match text.[at] with
      | '0' .. '9' -> number at 0 found
      | 'a' .. 'z' -> word at at found
      | ' ' -> from (at + 1) found
      | other -> from (at + 1) (Symbol other :: found)
  and number at n found =
    if at < length && text.[at] >= '0' && text.[at] <= '9' then number (at + 1) (10 * n + Char.code text.[at] - 48) found
    else from at (Number n :: found)
  and word start at found =
    if at < length && text.[at] >= 'a' && text.[at] <= 'z' then word start (at + 1) found
    else from at (Word (String.sub text start (at - start)) :: found) in
  from 0 []

let accept input symbol = match !input with Symbol first :: rest when first = symbol -> input := rest; true | _ -> false
let expect input symbol = if not (accept input symbol) then failwith ("expected " ^ String.make 1 symbol)

let chain input one other operand =
  let rec more left =
    if accept input one then more (Infix (one, left, operand input))
    else if accept input other then more (Infix (other, left, operand input))
    else left in
  more (operand input)

let rec sum input = chain input '+' '-' product
and product input = chain input '*' '/' atom
and atom input =
  match !input with
  | [] -> failwith "the text ends too soon"
  | first :: rest ->
    input := rest;
    match first with
    | Number n -> Value n
    | Word name when accept input '(' ->
      let given = ref [ sum input ] in
      while accept input ',' do given := sum input :: !given done;
      expect input ')';
      Call (name, List.rev !given)
    | Word name -> Name name
    | Symbol '(' -> let inside = sum input in expect input ')'; inside
    | Symbol other -> failwith ("unexpected " ^ String.make 1 other)

let rec printed = function
  | Name name -> name
  | Value n -> string_of_int n
  | Infix (symbol, left, right) -> String.concat "" [ "("; printed left; " "; String.make 1 symbol; " "; printed right; ")" ]
  | Call (name, given) -> name ^ "(" ^ String.concat ", " (List.map printed given) ^ ")"

let rec source depth seed =
  if depth = 0 then if seed mod 3 = 0 then "total" else string_of_int (seed mod 1000)
  else
    let a, b = source (depth - 1) (seed * 7 mod 10007), source (depth - 1) (seed + 13) in
    match seed mod 5 with 0 -> "max(" ^ a ^ ", " ^ b ^ ")" | 1 -> a ^ " + " ^ b | 2 -> "(" ^ a ^ " - " ^ b ^ ")" | _ -> a ^ " * " ^ b

let measure n =
  let total = ref 0 in
  for seed = 1 to n do
    match sum (ref (tokens (source 7 seed ^ if seed mod 10 = 0 then " + )" else ""))) with
    | tree -> total := !total + List.length (tokens (printed tree))
    | exception Failure problem -> total := !total + String.length problem
  done;
  !total
