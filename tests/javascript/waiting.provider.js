export function tally$Open(name) {
  return { name, total: 0n };
}

export function tally$Add(tally, amount) {
  return tally.name === "é" ? { $: "Just", a: [(tally.total += amount)] } : { $: "Nothing", a: [] };
}

export async function tally$Later(amount) {
  if (amount < 0n) throw new Error("negative");
  return Number(amount) + 1;
}

export function* tally$Twice(body) {
  yield body();
  return yield body();
}
