open Effect
open Effect.Deep

type _ Effect.t += Get : int Effect.t | Put : int -> unit Effect.t

let rec countdown () =
  let n = perform Get in
  if n = 0 then n else (perform (Put (n - 1)); countdown ())

let measure (n : int) =
  let cell = ref n in
  try countdown () with
  | effect Get, k -> continue k !cell
  | effect Put n, k -> cell := n; continue k ()
