open Effect
open Effect.Deep

type _ Effect.t += Yield : int -> unit Effect.t
type tree = Leaf | Node of tree * int * tree
type stream = End | More of int * (unit, stream) continuation

let rec make n = if n = 0 then Leaf else let below = make (n - 1) in Node (below, n, below)

let rec walk = function
  | Leaf -> ()
  | Node (left, n, right) -> walk left; perform (Yield n); walk right

let rec sum total = function End -> total | More (n, k) -> sum (total + n) (continue k ())

let measure n = sum 0 (match walk (make n) with () -> End | effect Yield n, k -> More (n, k))
