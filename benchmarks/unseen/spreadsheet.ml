type place = int * int

type formula =
  | Number of float | At of place | Sum of place * place
  | Plus of formula * formula | Over of formula * formula | If_error of formula * formula

type problem = Cycle | By_zero
type status = Working | Worked of (float, problem) result

exception Problem of problem

module Table = Hashtbl.Make (struct
  type t = place
  let equal (a, b) (c, d) = Int.equal a c && Int.equal b d
  let hash = Hashtbl.hash
end)

let rec cell memo sheet place =
  match Table.find_opt memo place, Table.find_opt sheet place with
  | Some Working, _ -> raise_notrace (Problem Cycle)
  | Some (Worked (Ok value)), _ -> value
  | Some (Worked (Error problem)), _ -> raise_notrace (Problem problem)
  | None, None -> 0.0
  | None, Some formula ->
    Table.replace memo place Working;
    (match worked memo sheet formula with
     | value -> Table.replace memo place (Worked (Ok value)); value
     | exception Problem problem -> Table.replace memo place (Worked (Error problem)); raise_notrace (Problem problem))

and worked memo sheet = function
  | Number x -> x
  | At place -> cell memo sheet place
  | Sum ((top, left), (bottom, right)) ->
    let total = ref 0.0 in
    for row = top to bottom do
      for column = left to right do total := !total +. cell memo sheet (row, column) done
    done;
    !total
  | Plus (a, b) -> let first = worked memo sheet a in first +. worked memo sheet b
  | Over (a, b) ->
    let above = worked memo sheet a in
    let below = worked memo sheet b in
    if below = 0.0 then raise_notrace (Problem By_zero) else above /. below
  | If_error (body, other) -> try worked memo sheet body with Problem _ -> worked memo sheet other

let formula_at seed (row, column) =
  let above = At (row - 1, column) in
  match (seed + (row * 7) + (column * column)) mod 6 with
  | 0 -> Number (float ((row + column) mod 4))
  | 1 -> Over (Sum ((row - 3, column - 1), (row - 1, column + 1)), Number 9.0)
  | 2 -> If_error (Over (Number 1.0, above), Number 0.5)
  | 3 -> If_error (At (row, column + 1), above)
  | 4 -> Over (Plus (above, At (row, column - 1)), Number 2.0)
  | _ -> Plus (Number 0.25, If_error (above, Number 1.0))

let measure n =
  let places = List.concat (List.init 200 (fun row -> List.init 26 (fun column -> row + 1, column + 1))) in
  let sum = ref 0 in
  for seed = 1 to n do
    let sheet = Table.create 16 and memo = Table.create 16 in
    List.iter (fun at -> Table.replace sheet at (formula_at seed at)) places;
    List.rev places |> List.iter (fun place ->
      sum := !sum + (try int_of_float (Float.min (cell memo sheet place) 1000.0 *. 8.0) with Problem _ -> 1))
  done;
  !sum
