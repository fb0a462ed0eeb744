open Effect
open Effect.Deep

type _ Effect.t += Prime : int -> bool Effect.t

let rec primes i limit sum =
  if i >= limit then sum
  else if perform (Prime i) then
    try primes (i + 1) limit (sum + i) with
    | effect Prime asked, k -> continue k (asked mod i <> 0 && perform (Prime asked))
  else primes (i + 1) limit sum

let measure n = try primes 2 n 0 with effect Prime _, k -> continue k true
