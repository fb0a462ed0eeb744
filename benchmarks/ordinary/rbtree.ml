type colour = Red | Black
type tree = Leaf | Node of colour * tree * int * bool * tree

let balance_left left k v d =
  match left with
  | Node (Red, Node (Red, a, xk, xv, b), yk, yv, c) | Node (Red, a, xk, xv, Node (Red, b, yk, yv, c)) ->
    Node (Red, Node (Black, a, xk, xv, b), yk, yv, Node (Black, c, k, v, d))
  | _ -> Node (Black, left, k, v, d)

let balance_right a k v right =
  match right with
  | Node (Red, Node (Red, b, yk, yv, c), zk, zv, d) | Node (Red, b, yk, yv, Node (Red, c, zk, zv, d)) ->
    Node (Red, Node (Black, a, k, v, b), yk, yv, Node (Black, c, zk, zv, d))
  | _ -> Node (Black, a, k, v, right)

let rec into tree (key : int) value =
  match tree with
  | Leaf -> Node (Red, Leaf, key, value, Leaf)
  | Node (Red, left, k, v, right) ->
    if key < k then Node (Red, into left key value, k, v, right)
    else if key > k then Node (Red, left, k, v, into right key value)
    else Node (Red, left, key, value, right)
  | Node (Black, left, k, v, right) ->
    if key < k then balance_left (into left key value) k v right
    else if key > k then balance_right left k v (into right key value)
    else Node (Black, left, key, value, right)

let insert tree key value =
  match into tree key value with Node (_, left, k, v, right) -> Node (Black, left, k, v, right) | Leaf -> Leaf

let rec count sum = function
  | Leaf -> sum
  | Node (_, left, _, v, right) -> count (count sum left + Bool.to_int v) right

let measure n =
  let tree = ref Leaf in
  for i = 1 to n do tree := insert !tree (n - i) ((n - i) mod 10 = 0) done;
  count 0 !tree
