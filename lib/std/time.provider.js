// Sleeping, and the clocks.
// heff: separable
import { sleepFor } from "heff";

/** @param {bigint} milliseconds */
export async function time$Sleep(milliseconds) {
  await sleepFor(milliseconds);
}

export function time$Now() {
  return BigInt(Date.now()) * 1000000n;
}

export function time$Monotonic() {
  return BigInt(Math.round(performance.now() * 1e6));
}
