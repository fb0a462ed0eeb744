open Effect
open Effect.Deep

type _ Effect.t += Emit : int -> unit Effect.t

let measure (n : int) =
  let sum = ref 0 in
  (try for i = 0 to n do perform (Emit i) done with
   | effect Emit i, k -> sum := !sum + i; continue k ());
  !sum
