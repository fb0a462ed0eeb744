let rec measure n = if n < 2 then n else measure (n - 1) + measure (n - 2)
