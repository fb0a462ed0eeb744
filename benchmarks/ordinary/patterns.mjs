/** @param {number} n */
export function measure(n) {
  let text = "";
  for (let i = 1; i <= n; i++) text += `line ${i} of the log says` + (i % 7 === 0 ? ` user${i}@host.example\n` : " nothing\n");
  return (text.match(/[a-z0-9]+@[a-z]+\.[a-z]+/g) ?? []).reduce((sum, found) => sum + found.length, 0);
}
