module Pages = Map.Make (String)

type visit = { user : string; page : string; status : int; size : int }
type totals = { visits : int; bytes : int }

let source n give =
  for i = 1 to n do
    let status = if i mod 11 = 0 then "404" else "200" in
    if i mod 97 = 0 then give "broken line"
    else
      give (String.concat " "
        [ "user" ^ string_of_int (i mod 1009); "/page/" ^ string_of_int (i * 7 mod 211); status; string_of_int (i * 13 mod 5000) ])
  done

let visit line =
  match String.split_on_char ' ' line with
  | [ user; page; status; size ] ->
    (match int_of_string_opt status, int_of_string_opt size with
     | Some status, Some size -> Some { user; page; status; size }
     | _ -> None)
  | _ -> None

let visits n give = source n (fun line -> Option.iter give (visit line))

let served n give =
  visits n (fun one -> if one.status = 200 && not (String.ends_with ~suffix:"7" one.user) then give one.page one.size)

let measure n =
  let pages = ref Pages.empty in
  let add size = function
    | None -> Some { visits = 1; bytes = size }
    | Some old -> Some { visits = old.visits + 1; bytes = old.bytes + size } in
  served n (fun page size -> pages := Pages.update page (add size) !pages);
  Pages.bindings !pages
  |> List.stable_sort (fun (_, a) (_, b) -> Int.compare b.bytes a.bytes)
  |> List.filteri (fun place _ -> place < 20)
  |> List.fold_left (fun sum (page, total) -> sum + String.length page + total.bytes / total.visits) 0
