type tree = Leaf of int | Fork of tree * tree
type weighed = { weight : int; serial : int; tree : tree }
type code = { bits : int; length : int }

module Queue = Set.Make (struct
  type t = weighed
  let compare a b = match Int.compare a.weight b.weight with 0 -> Int.compare a.serial b.serial | other -> other
end)

let pop queue = Option.map (fun least -> least, Queue.remove least queue) (Queue.min_elt_opt queue)

let rec joined serial queue =
  match pop queue with
  | None -> Leaf 0
  | Some (a, others) ->
    (match pop others with
     | None -> a.tree
     | Some (b, rest) ->
       joined (serial + 1) (Queue.add { weight = a.weight + b.weight; serial; tree = Fork (a.tree, b.tree) } rest))

let tree_of text =
  let counts = Array.make 256 0 and queue = ref Queue.empty in
  String.iter (fun byte -> counts.(Char.code byte) <- counts.(Char.code byte) + 1) text;
  counts |> Array.iteri (fun byte weight ->
    if weight > 0 then queue := Queue.add { weight; serial = byte; tree = Leaf byte } !queue);
  joined 256 !queue

let rec fill codes path = function
  | Leaf byte -> codes.(byte) <- path
  | Fork (left, right) ->
    let turn bit = { bits = (2 * path.bits) + bit; length = path.length + 1 } in
    fill codes (turn 0) left;
    fill codes (turn 1) right

let compressed tree text =
  let blank = { bits = 0; length = 0 } in
  let codes = Array.make 256 blank and out = Buffer.create 16 and pending = ref 0 and count = ref 0 in
  fill codes blank tree;
  for at = 0 to String.length text - 1 do
    let code = codes.(Char.code text.[at]) in
    pending := (!pending lsl code.length) + code.bits;
    count := !count + code.length;
    while !count >= 8 do
      count := !count - 8;
      Buffer.add_uint8 out (!pending lsr !count);
      pending := !pending mod (1 lsl !count)
    done
  done;
  Buffer.add_uint8 out (!pending lsl (8 - !count));
  Buffer.contents out

let expanded root length packed =
  let out = Buffer.create 16 in
  let rec go tree at =
    match tree with
    | Leaf byte -> Buffer.add_uint8 out byte; if Buffer.length out < length then go root at
    | Fork (left, right) ->
      let bit = (Char.code packed.[at / 8] lsr (7 - (at mod 8))) mod 2 in
      go (if bit = 0 then left else right) (at + 1)
  in
  go root 0;
  Buffer.contents out

let sample first =
  let seed = ref first in
  String.init 4_000 (fun _ ->
    seed := (!seed * 1103515245 + 12345) mod 2147483648;
    Char.chr (32 + (!seed / 65536 mod 15 * (!seed / 256 mod 13))))

let measure n =
  let sum = ref 0 in
  for seed = 1 to n do
    let text = sample seed in
    let tree = tree_of text in
    let packed = compressed tree text in
    if String.equal (expanded tree (String.length text) packed) text then sum := !sum + String.length packed
  done;
  !sum
