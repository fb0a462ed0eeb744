type written = Name of string | Fun of string * written | Call of written * written
type term = Variable of int | Lambda of term | Apply of term * term
type value = Function of (value -> value) | Free of int | Stuck of value * value

let rec resolved scope = function
  | Name name -> Option.map (fun at -> Variable at) (List.find_index (String.equal name) scope)
  | Fun (name, body) -> Option.map (fun inner -> Lambda inner) (resolved (name :: scope) body)
  | Call (f, x) ->
    (match resolved scope f, resolved scope x with Some f, Some x -> Some (Apply (f, x)) | _ -> None)

let applied f x = match f with Function f -> f x | stuck -> Stuck (stuck, x)

let rec evaluated scope = function
  | Variable at -> List.nth scope at
  | Lambda body -> Function (fun x -> evaluated (x :: scope) body)
  | Apply (f, x) -> let f = evaluated scope f in applied f (evaluated scope x)

let rec quoted depth = function
  | Function f -> Lambda (quoted (depth + 1) (f (Free depth)))
  | Free level -> Variable (depth - level - 1)
  | Stuck (f, x) -> let f = quoted depth f in Apply (f, quoted depth x)

let rec converts depth a b =
  match a, b with
  | Function f, Function g -> converts (depth + 1) (f (Free depth)) (g (Free depth))
  | Free a, Free b -> Int.equal a b
  | Stuck (f, x), Stuck (g, y) -> converts depth f g && converts depth x y
  | _ -> false

let rec size = function Variable _ -> 1 | Lambda body -> 1 + size body | Apply (f, x) -> 1 + size f + size x

let lambda names body = List.fold_right (fun name inner -> Fun (name, inner)) names body
let call name arguments = List.fold_left (fun f x -> Call (f, x)) (Name name) arguments
let numeral n = lambda [ "s"; "z" ] (List.fold_left (fun inner _ -> call "s" [ inner ]) (Name "z") (List.init n Fun.id))

let definitions =
  let a, b, s, z = Name "a", Name "b", Name "s", Name "z" in
  [ "plus", lambda [ "a"; "b"; "s"; "z" ] (call "a" [ s; call "b" [ s; z ] ]);
    "times", lambda [ "a"; "b"; "s" ] (call "a" [ call "b" [ s ] ]);
    "leaf", lambda [ "s"; "z" ] z;
    "fork", lambda [ "a"; "b"; "s"; "z" ] (call "s" [ call "a" [ s; z ]; call "b" [ s; z ] ]);
    "full", lambda [ "b" ] (call "b" [ Fun ("a", call "fork" [ a; a ]); Name "leaf" ]);
    "square", lambda [ "a" ] (call "times" [ a; a ]);
    "double", lambda [ "b" ] (call "plus" [ b; b ]) ]

let value_of body =
  let define (name, meaning) rest = Call (Fun (name, rest), meaning) in
  Option.fold ~none:(Free 0) ~some:(evaluated []) (resolved [] (List.fold_right define definitions body))

let measure n =
  let sum = ref 0 in
  for round = 1 to n do
    let a, b = numeral (20 + (round mod 9)), numeral (3 + (round mod 5)) in
    let product = call "square" [ call "times" [ a; b ] ] in
    let other = call "times" [ call "square" [ b ]; call "square" [ a ] ] in
    if converts 0 (value_of product) (value_of other) then incr sum;
    sum := !sum + size (quoted 0 (value_of (call "double" [ product ])));
    sum := !sum + size (quoted 0 (value_of (call "full" [ numeral (8 + (round mod 6)) ])))
  done;
  !sum
