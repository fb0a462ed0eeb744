open Effect
open Effect.Deep
module Waiting = Map.Make (Int)

type _ Effect.t += Yield : unit Effect.t | Send : int * int -> unit Effect.t | Receive : int -> int Effect.t

type step =
  | Finished
  | Paused of (unit, step) continuation
  | Sending of int * int * (unit, step) continuation
  | Receiving of int * (int, step) continuation

let tally = ref 0

let start body () =
  match body () with
  | () -> Finished
  | effect Yield, k -> Paused k
  | effect Send (channel, message), k -> Sending (channel, message, k)
  | effect Receive channel, k -> Receiving (channel, k)

let schedule tasks =
  let ready = Queue.of_seq (List.to_seq tasks) and waiting = ref Waiting.empty in
  while not (Queue.is_empty ready) do
    match Queue.pop ready () with
    | Finished -> ()
    | Paused k -> Queue.push (continue k) ready
    | Receiving (channel, k) -> waiting := Waiting.add channel k !waiting
    | Sending (channel, message, k) as sending ->
      match Waiting.find_opt channel !waiting with
      | Some receiver ->
        waiting := Waiting.remove channel !waiting;
        Queue.push (fun () -> continue receiver message) ready;
        Queue.push (continue k) ready
      | None -> Queue.push (fun () -> sending) ready
  done

let relay own next rounds () =
  for round = 1 to rounds do
    let message = perform (Receive own) in
    for part = 1 to 4 do tally := (!tally + message * part) mod 1_000_003 done;
    if round mod 3 = 0 then perform Yield;
    if next <> 0 || round < rounds then perform (Send (next, message + 1))
  done

let measure n =
  schedule (List.init 20 (fun i -> start (relay i ((i + 1) mod 20) n)) @ [ start (fun () -> perform (Send (0, 1))) ]);
  !tally
