type 'a result = Failed | Parsed of 'a * int
type setting = Count of int | Items of setting list | Named of char list * setting

let pure x _ at = Parsed (x, at)
let ( let* ) first rest text at = match first text at with Failed -> Failed | Parsed (x, next) -> rest x text next
let ( <|> ) one other text at = match one text at with Failed -> other text at | parsed -> parsed
let satisfy wanted text at = if at < String.length text && wanted text.[at] then Parsed (text.[at], at + 1) else Failed

let many item text at =
  let rec go at found =
    match item text at with Failed -> Parsed (List.rev found, at) | Parsed (x, next) -> go next (x :: found) in
  go at []

let some item = let* first = item in let* rest = many item in pure (first :: rest)
let spaces = many (satisfy (Char.equal ' '))
let symbol wanted = let* _ = satisfy (Char.equal wanted) in let* _ = spaces in pure ()

let separated item =
  (let* first = item in let* rest = many (let* () = symbol ',' in item) in pure (first :: rest)) <|> pure []

let count =
  let* digits = some (satisfy (fun c -> c >= '0' && c <= '9')) in
  pure (Count (List.fold_left (fun sum digit -> sum * 10 + Char.code digit - 48) 0 digits))

let rec setting text at = (count <|> items <|> named) text at

and items text at =
  (let* () = symbol '[' in let* inside = separated setting in let* () = symbol ']' in pure (Items inside)) text at

and named text at =
  (let* name = some (satisfy (fun c -> c >= 'a' && c <= 'z')) in
   let* () = symbol '=' in
   let* value = setting in
   pure (Named (name, value))) text at

let rec weigh = function
  | Count n -> n
  | Items all -> List.fold_left ( + ) 0 (List.map weigh all)
  | Named (name, value) -> List.length name + weigh value

let measure n =
  let entry i = Printf.sprintf ", size=[%d, depth=%d, []]" (i + 1) ((i + 1) * 7) in
  let text = "[0" ^ String.concat "" (List.init 1000 entry) ^ "]" and sum = ref 0 in
  for _ = 1 to n do
    match setting text 0 with Parsed (whole, _) -> sum := !sum + weigh whole | Failed -> ()
  done;
  !sum
