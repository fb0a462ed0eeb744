/** @param {number} n */
export function measure(n) {
  const xs = Array.from({ length: 2_000 }, (_, i) => i % 7);
  const ys = Array.from({ length: 2_000 }, () => 1);
  for (let round = 0; round < n; round++) {
    for (let i = 0; i < xs.length; i++) ys[i] = 0.5 * xs[i] + ys[i];
  }
  return Math.floor(ys.reduce((sum, y) => sum + y, 0));
}
