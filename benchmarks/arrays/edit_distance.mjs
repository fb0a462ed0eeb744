/** @param {number} n */
export function measure(n) {
  const a = Array.from({ length: n }, (_, i) => (i * i) % 23);
  const b = Array.from({ length: n }, (_, i) => (i * 7) % 19);
  const row = Array.from({ length: n + 1 }, (_, i) => i);
  for (let i = 1; i <= n; i++) {
    let diagonal = row[0];
    row[0] = i;
    for (let j = 1; j <= n; j++) {
      const above = row[j];
      row[j] = Math.min(Math.min(above, row[j - 1]) + 1, diagonal + (a[i - 1] === b[j - 1] ? 0 : 1));
      diagonal = above;
    }
  }
  return row[n];
}
