module Regions = Map.Make (String)

type sale = { region : string; product : string; sold : int; price : float }
type total = { units : int; takings : float; best : int }

let pick names n = List.nth names (n mod List.length names)

let row seed =
  String.concat ","
    [ pick [ "north"; "south"; "east"; "west"; "islands" ] (seed / 7);
      " " ^ pick [ "Tea"; "Coffee"; "Cocoa"; "Mint" ] (seed / 11) ^ "-" ^ string_of_int (seed / 13 mod 500);
      (if seed mod 97 = 0 then "none" else string_of_int (seed / 17 mod 40));
      string_of_int (seed / 19 mod 90) ^ ".5" ]

let table rows =
  let text = Buffer.create 16 and seed = ref 7 in
  for _ = 1 to rows do
    seed := (!seed * 1103515245 + 12345) mod 2147483648;
    Buffer.add_string text (row !seed);
    Buffer.add_char text '\n'
  done;
  Buffer.contents text

let sale line =
  match List.map String.trim (String.split_on_char ',' line) with
  | [ region; product; count; cost ] ->
    (match int_of_string_opt count, float_of_string_opt cost with
     | Some sold, Some price -> Some { region; product = String.lowercase_ascii product; sold; price }
     | _ -> None)
  | _ -> None

let add regions sale =
  let regions = if Regions.mem sale.region regions then regions else Regions.add sale.region (Hashtbl.create 16) regions in
  let products = Regions.find sale.region regions in
  let old = Option.value (Hashtbl.find_opt products sale.product) ~default:{ units = 0; takings = 0.; best = 0 } in
  Hashtbl.replace products sale.product
    { units = old.units + sale.sold; takings = old.takings +. float sale.sold *. sale.price; best = Int.max old.best sale.sold };
  regions

let entry (product, total) =
  Printf.sprintf "%s%s%8d%12d (at most %d)" product (String.make (14 - String.length product) '.') total.units
    (truncate total.takings) total.best

let wrap width pieces =
  let fill (lines, line) piece =
    if line = "" then lines, piece
    else if String.length line + 1 + String.length piece > width then line :: lines, piece
    else lines, line ^ " " ^ piece in
  let lines, line = List.fold_left fill ([], "") pieces in
  List.rev (line :: lines)

let section (region, products) =
  let order (a, x) (b, y) = if x.units = y.units then String.compare a b else Int.compare y.units x.units in
  let ranked = List.sort order (List.of_seq (Hashtbl.to_seq products)) in
  [ String.uppercase_ascii region; String.make (String.length region) '=' ]
  @ List.map entry (List.take 100 ranked) @ wrap 60 (List.map fst (List.drop 100 ranked))

let measure n =
  let regions = List.fold_left add Regions.empty (List.filter_map sale (String.split_on_char '\n' (table n))) in
  let report = String.concat "\n" (List.concat_map section (Regions.bindings regions)) in
  String.fold_left (fun sum byte -> (sum * 31 + Char.code byte) mod 1000003) 0 report
