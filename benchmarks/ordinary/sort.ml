let measure n =
  let numbers = List.init n (fun i -> (i + 1) * (i + 1) mod 1_000_003 * 7919 mod 1_000_003) in
  List.fold_left (fun sum x -> (sum * 31 + x) mod 1_000_003) 0 (List.stable_sort Int.compare numbers)
