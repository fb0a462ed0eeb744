open Effect

type _ Effect.t += Done : int -> 'a Effect.t

let rec product = function
  | [] -> 0
  | 0 :: _ -> perform (Done 0)
  | x :: rest -> x * product rest

let measure n =
  let numbers = List.init 1001 (fun i -> 1000 - i) in
  let sum = ref 0 in
  for _ = 1 to n do
    sum := !sum + (try product numbers with
      | effect Done result, k -> (try Deep.discontinue k Exit with Exit -> result))
  done;
  !sum
