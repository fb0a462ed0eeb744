let measure n =
  let tree = ref Rbtree.Leaf and kept = ref [] in
  for i = 1 to n do
    tree := Rbtree.insert !tree (n - i) ((n - i) mod 10 = 0);
    if i mod 5 = 0 then kept := !tree :: !kept
  done;
  Rbtree.count (List.length !kept) !tree
