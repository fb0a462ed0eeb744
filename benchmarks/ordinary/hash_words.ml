module Table = Hashtbl.Make (String)

let measure n =
  let text = Buffer.create 16 and counts = Table.create 16 in
  for i = 1 to n do
    Buffer.add_char text 'w';
    Buffer.add_string text (string_of_int (i * i mod 100_003));
    Buffer.add_char text ' '
  done;
  String.split_on_char ' ' (Buffer.contents text)
  |> List.iter (fun word ->
      match Table.find_opt counts word with Some count -> incr count | None -> Table.add counts word (ref 1));
  Table.fold (fun _ count sum -> sum + !count * !count) counts 0
