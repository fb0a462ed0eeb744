// Random bytes from the system.
// heff: separable

const MOST_AT_ONCE = 65536;

/** @param {bigint} count */
export function entropy$Gather(count) {
  const bytes = new Uint8Array(Math.max(0, Number(count)));
  for (let at = 0; at < bytes.length; at += MOST_AT_ONCE) crypto.getRandomValues(bytes.subarray(at, at + MOST_AT_ONCE));
  return bytes;
}
