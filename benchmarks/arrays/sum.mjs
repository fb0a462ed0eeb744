/** @param {number} n */
export function measure(n) {
  const values = Array.from({ length: 10_000 }, (_, i) => i % 7);
  let total = 0;
  for (let round = 0; round < n; round++) {
    for (let i = 0; i < values.length; i++) total += values[i];
  }
  return Math.floor(total);
}
