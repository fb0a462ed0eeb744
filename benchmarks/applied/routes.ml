module Place = struct
  type t = int * int
  let compare (a, b) (c, d) = match Int.compare a c with 0 -> Int.compare b d | order -> order
end

module Places = Map.Make (Place)
module Seen = Set.Make (Place)

module Frontier = Set.Make (struct
  type t = int * Place.t
  let compare (a, p) (b, q) = match Int.compare a b with 0 -> Place.compare p q | order -> order
end)

let grid size =
  let costs = ref Places.empty in
  for x = 0 to size - 1 do
    for y = 0 to size - 1 do
      let noise = (x * 7919 + y * 104_729 + x * y) mod 23 in
      if noise > 3 || x = 0 || y = size - 1 then costs := Places.add (x, y) (noise mod 9 + 1) !costs
    done
  done;
  !costs

let neighbours costs (x, y) =
  List.filter_map
    (fun place -> Option.map (fun cost -> place, cost) (Places.find_opt place costs))
    [ x + 1, y; x, y + 1; x - 1, y; x, y - 1 ]

let rec distances costs settled frontier =
  match Frontier.min_elt_opt frontier with
  | None -> settled
  | Some ((distance, place) as least) ->
    let rest = Frontier.remove least frontier in
    if Places.mem place settled then distances costs settled rest
    else
      let settled = Places.add place distance settled in
      let reach frontier (next, cost) =
        if Places.mem next settled then frontier else Frontier.add (distance + cost, next) frontier in
      distances costs settled (List.fold_left reach rest (neighbours costs place))

let rec flood costs seen = function
  | [] -> seen
  | place :: rest when Seen.mem place seen -> flood costs seen rest
  | place :: rest -> flood costs (Seen.add place seen) (List.map fst (neighbours costs place) @ rest)

let measure n =
  let costs = grid n in
  let visit place _ (seen, count) = if Seen.mem place seen then seen, count else flood costs seen [ place ], count + 1 in
  let _, regions = Places.fold visit costs (Seen.empty, 0) in
  Places.fold (fun _ distance sum -> sum + distance) (distances costs Places.empty (Frontier.singleton (0, (0, 0)))) regions
