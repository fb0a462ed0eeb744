type expr = Number of int | X | Add of expr * expr | Mul of expr * expr | Pow of expr * expr | Ln of expr

let rec plus f g =
  match f, g with
  | Number a, Number b -> Number (a + b)
  | Number 0, g -> g
  | f, Number 0 -> f
  | f, Number _ -> plus g f
  | Number a, Add (Number b, g) -> plus (Number (a + b)) g
  | f, Add ((Number _ as g), h) -> plus g (plus f h)
  | Add (f, g), h -> plus f (plus g h)
  | _ -> Add (f, g)

let rec times f g =
  match f, g with
  | Number a, Number b -> Number (a * b)
  | Number 0, _ | _, Number 0 -> Number 0
  | Number 1, g -> g
  | f, Number 1 -> f
  | f, Number _ -> times g f
  | Number a, Mul (Number b, g) -> times (Number (a * b)) g
  | f, Mul ((Number _ as g), h) -> times g (times f h)
  | Mul (f, g), h -> times f (times g h)
  | _ -> Mul (f, g)

let power f = function Number 0 -> Number 1 | Number 1 -> f | g -> Pow (f, g)

let rec derive = function
  | Number _ -> Number 0
  | X -> Number 1
  | Add (f, g) -> plus (derive f) (derive g)
  | Mul (f, g) -> plus (times f (derive g)) (times g (derive f))
  | Pow (f, g) ->
    times (power f g) (plus (times (times g (derive f)) (power f (Number (-1)))) (times (Ln f) (derive g)))
  | Ln f -> times (derive f) (power f (Number (-1)))

let rec size = function
  | Add (f, g) | Mul (f, g) | Pow (f, g) -> size f + size g
  | Ln f -> size f
  | _ -> 1

let measure n =
  let f = ref (Pow (X, X)) in
  for _ = 1 to n do f := derive !f done;
  size !f
