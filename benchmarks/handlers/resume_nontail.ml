open Effect
open Effect.Deep

type _ Effect.t += Operate : int -> unit Effect.t

let mix x y = abs (x - 503 * y + 37) mod 1009
let rec loop i seed = if i = 0 then seed else (perform (Operate i); loop (i - 1) seed)

let measure n =
  let seed = ref 0 in
  for _ = 1 to 1000 do
    seed := try loop n !seed with effect Operate i, k -> mix i (continue k ())
  done;
  !seed
