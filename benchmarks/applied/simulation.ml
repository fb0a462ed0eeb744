open Effect
open Effect.Deep

type _ Effect.t += Sleep : int -> unit Effect.t | Acquire : unit Effect.t
type event = { time : int; count : int; next : unit -> unit }
type heap = Empty | Node of event * heap list

let merge one other =
  match one, other with
  | Empty, heap | heap, Empty -> heap
  | Node (a, xs), Node (b, ys) ->
    if a.time < b.time || (a.time = b.time && a.count < b.count) then Node (a, other :: xs) else Node (b, one :: ys)

let rec pairs = function [] -> Empty | [ one ] -> one | a :: b :: rest -> merge (merge a b) (pairs rest)
let time, count, free, sum, events = ref 0, ref 0, ref 4, ref 0, ref Empty
let waiting : (unit -> unit) Queue.t = Queue.create ()

let after delay next =
  events := merge !events (Node ({ time = !time + delay; count = !count; next }, []));
  incr count

let start body =
  after 0 (fun () ->
    match body () with
    | () -> ()
    | effect Sleep delay, k -> after delay (continue k)
    | effect Acquire, k -> Queue.push (continue k) waiting)

let acquire () = if !free > 0 then decr free else perform Acquire
let release () = match Queue.take_opt waiting with None -> incr free | Some first -> after 0 first
let random seed = (seed * 1103515245 + 12345) mod 2147483648

let customer first () =
  let seed = ref first and items = ref 0 in
  for _ = 0 to first / 64 mod 5 do
    seed := random !seed;
    perform (Sleep (!seed / 64 mod 300));
    incr items
  done;
  let arrived = !time in
  acquire ();
  sum := (!sum * 31 + !time - arrived) mod 1000003;
  perform (Sleep (10 + 8 * !items));
  release ()

let door customers () =
  let seed = ref 1 in
  for _ = 1 to customers do
    seed := random !seed;
    start (customer !seed);
    perform (Sleep (!seed / 64 mod 20))
  done

let rec advance () =
  match !events with
  | Empty -> !sum
  | Node (first, later) -> events := pairs later; time := first.time; first.next (); advance ()

let measure n = start (door n); advance ()
