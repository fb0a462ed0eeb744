open Effect
open Effect.Deep

type _ Effect.t += Read : char Effect.t | Emit : int -> unit Effect.t | Stop : 'a Effect.t

let rec parse count =
  match perform Read with
  | '$' -> parse (count + 1)
  | '\n' -> perform (Emit count); parse 0
  | _ -> perform Stop

let feed lines body =
  let line = ref 0 and left = ref 0 in
  try body () with
  | effect Read, k ->
    if !line > lines then perform Stop
    else if !left = 0 then (incr line; left := !line; continue k '\n')
    else (decr left; continue k '$')

let measure n =
  let sum = ref 0 in
  (try (try feed n (fun () -> parse 0) with effect Stop, _ -> ()) with
   | effect Emit count, k -> sum := !sum + count; continue k ());
  !sum
