type span = Plain of string | Strong of span list | Code of string
type block = Heading of int * span list | Items of span list list | Text of span list

let rec alternating plain marked = function
  | outside :: inside :: rest -> plain outside @ (marked inside :: alternating plain marked rest)
  | [ last ] -> plain last
  | [] -> []

let spans line =
  let coded text = alternating (fun rest -> [ Plain rest ]) (fun code -> Code code) (String.split_on_char '`' text) in
  alternating coded (fun text -> Strong (coded text)) (String.split_on_char '*' line)

let rest text from = String.sub text from (String.length text - from)
let span wanted items = List.take_while wanted items, List.drop_while wanted items

let rec blocks = function
  | [] -> []
  | "" :: others -> blocks others
  | line :: others when String.starts_with ~prefix:"#" line && String.contains line ' ' ->
    let marks = String.index line ' ' in
    Heading (marks, spans (rest line (marks + 1))) :: blocks others
  | line :: _ as all when String.starts_with ~prefix:"- " line ->
    let items, after = span (String.starts_with ~prefix:"- ") all in
    Items (List.map (fun item -> spans (rest item 2)) items) :: blocks after
  | all ->
    let text, after = span (fun each -> each <> "") all in
    Text (spans (String.concat " " text)) :: blocks after

let replace old by text = if String.contains text old then String.concat by (String.split_on_char old text) else text
let escaped text = replace '<' "&lt;" (replace '&' "&amp;" text)

let render page =
  let html = Buffer.create 16 and headings = ref 0 in
  let write = Buffer.add_string html in
  let tagged name body = write ("<" ^ name ^ ">"); body (); write ("</" ^ name ^ ">") in
  let rec inline parts =
    parts |> List.iter (function
      | Plain text -> write (escaped text)
      | Strong inner -> tagged "strong" (fun () -> inline inner)
      | Code text -> tagged "code" (fun () -> write (escaped text)))
  in
  page |> List.iter (fun block ->
    (match block with
     | Heading (level, title) ->
       incr headings;
       tagged ("h" ^ string_of_int level) (fun () -> write (string_of_int !headings ^ ". "); inline title)
     | Items items -> tagged "ul" (fun () -> List.iter (fun item -> tagged "li" (fun () -> inline item)) items)
     | Text parts -> tagged "p" (fun () -> inline parts));
    write "\n");
  !headings, Buffer.contents html

let source seed =
  let text = Buffer.create 16 in
  for i = 1 to 40 do
    let n = string_of_int (seed * i mod 1009) in
    Buffer.add_string text
      (match (seed + (i * i)) mod 5 with
       | 0 -> "\n## Part " ^ n ^ " of *many*\n"
       | 1 -> "\n- first `x < " ^ n ^ "`\n- second & *last `one`*\n\n"
       | 2 -> "\n"
       | _ -> "Some words on " ^ n ^ ", *in bold* & with `a < b` in them.\n")
  done;
  Buffer.contents text

let measure n =
  let sum = ref 0 in
  for seed = 1 to n do
    let headings, html = render (blocks (String.split_on_char '\n' (source seed))) in
    sum := !sum + headings + String.length html + Char.code html.[seed mod 1000]
  done;
  !sum
