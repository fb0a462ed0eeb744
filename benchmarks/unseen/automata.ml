type pattern = Never | Blank | Letter of int | Then of pattern * pattern | Or of pattern * pattern | Star of pattern

let rank = function Never -> 0 | Blank -> 1 | Letter _ -> 2 | Then _ -> 3 | Or _ -> 4 | Star _ -> 5

let rec order x y =
  match x, y with
  | Letter a, Letter b -> Int.compare a b
  | Then (a, b), Then (c, d) | Or (a, b), Or (c, d) -> (match order a c with 0 -> order b d | other -> other)
  | Star a, Star b -> order a b
  | _ -> Int.compare (rank x) (rank y)

module Numbers = Map.Make (struct type t = pattern let compare = order end)

let letters = 3

let rec and_then first second =
  match first, second with
  | Never, _ | _, Never -> Never
  | Blank, other | other, Blank -> other
  | Then (a, b), c -> Then (a, and_then b c)
  | _ -> Then (first, second)

let rec or_else x y =
  match x, y with
  | Never, other | other, Never -> other
  | Or (a, b), c -> or_else a (or_else b c)
  | a, Or (b, c) -> let o = order a b in if o < 0 then Or (a, y) else if o = 0 then y else Or (b, or_else a c)
  | a, b -> let o = order a b in if o < 0 then Or (a, b) else if o = 0 then a else Or (b, a)

let rec takes_blank = function
  | Never | Letter _ -> false
  | Then (a, b) -> takes_blank a && takes_blank b
  | Or (a, b) -> takes_blank a || takes_blank b
  | _ -> true

let rec derivative letter pattern =
  match pattern with
  | Letter own when own = letter -> Blank
  | Then (a, b) ->
    let rest = and_then (derivative letter a) b in
    if takes_blank a then or_else rest (derivative letter b) else rest
  | Or (a, b) -> or_else (derivative letter a) (derivative letter b)
  | Star a -> and_then (derivative letter a) pattern
  | _ -> Never

let automaton start =
  let numbers = ref (Numbers.singleton start 0) and states = Dynarray.of_list [ start ] and moves = Dynarray.create () in
  let at = ref 0 in
  while !at < Dynarray.length states do
    for letter = 0 to letters - 1 do
      let next = derivative letter (Dynarray.get states !at) in
      match Numbers.find_opt next !numbers with
      | Some number -> Dynarray.add_last moves number
      | None ->
        numbers := Numbers.add next (Dynarray.length states) !numbers;
        Dynarray.add_last moves (Dynarray.length states);
        Dynarray.add_last states next
    done;
    incr at
  done;
  Dynarray.to_array moves, Array.map takes_blank (Dynarray.to_array states)

let accepted (moves, accepts) first =
  let seed = ref first and at = ref 0 and count = ref 0 in
  for _ = 1 to 5_000 do
    seed := (!seed * 1103515245 + 12345) mod 2147483648;
    at := moves.((!at * letters) + (!seed / 65536 mod letters));
    if accepts.(!at) then incr count
  done;
  !count

let ending seed length =
  let letter n = Letter (n mod letters) in
  let anything = or_else (letter 0) (or_else (letter 1) (letter 2)) in
  let choice n = if (seed + n) mod 4 = 0 then or_else (letter n) (letter (n + 1)) else anything in
  List.fold_right and_then (Star anything :: letter seed :: List.init length (fun n -> choice (n + 1))) Blank

let measure n =
  let sum = ref 0 in
  for seed = 1 to n do
    let machine = automaton (ending seed (6 + (seed mod 4))) in
    sum := !sum + Array.length (snd machine) + accepted machine seed
  done;
  !sum
