// The twin of examples/word_count.hf.
import { readFileSync } from "node:fs";

/** @type {Map<string, number>} */
const counts = new Map();
for (const word of readFileSync(0, "latin1").match(/[A-Za-z]+/g) ?? []) {
  const lower = word.toLowerCase();
  counts.set(lower, (counts.get(lower) ?? 0) + 1);
}
const ranked = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
for (const [word, count] of ranked.slice(0, 10)) console.log(`${count} ${word}`);
