type tree = Leaf | Node of tree * tree

let rec make depth = if depth = 0 then Node (Leaf, Leaf) else Node (make (depth - 1), make (depth - 1))
let rec size = function Leaf -> 0 | Node (left, right) -> 1 + size left + size right

let measure n =
  let lasting = make n and sum = ref 0 in
  for step = 1 to n / 4 do
    for _ = 1 to 1 lsl (n - 4 * step + 4) do sum := !sum + size (make (4 * step)) done
  done;
  !sum + size lasting
