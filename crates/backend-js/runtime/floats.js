// Floats of both precisions are numbers.
import { fromBig, lowBits } from "./integers.js";

const FLOAT_BITS = new DataView(new ArrayBuffer(8));

/** @param {number} x */
export function floatFloor(x) {
  if (Math.abs(x) <= 9007199254740991) return Math.floor(x) + 0;
  return Number.isFinite(x) ? BigInt(x) : 0;
}

/** As IEEE 754 has it, which JavaScript does not. @param {number} x @param {number} y */
export function floatPow(x, y) {
  return x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y;
}

/** @param {number} x */
export function floatToBits(x) {
  FLOAT_BITS.setFloat64(0, x);
  return Number.isNaN(x) ? 0x7ff8n << 48n : fromBig(FLOAT_BITS.getBigUint64(0));
}

/** @param {number} x */
export function float32ToBits(x) {
  FLOAT_BITS.setFloat32(0, x);
  return Number.isNaN(x) ? 0x7fc00000 : FLOAT_BITS.getUint32(0);
}

/** @param {number | bigint} bits */
export function floatFromBits(bits) {
  FLOAT_BITS.setBigUint64(0, BigInt(bits));
  return FLOAT_BITS.getFloat64(0);
}

/** @param {number | bigint} bits */
export function float32FromBits(bits) {
  FLOAT_BITS.setInt32(0, lowBits(bits));
  return FLOAT_BITS.getFloat32(0);
}

/** @param {number} x */
export function floatShow(x) {
  const size = Math.abs(x);
  if (size >= 1e-6 && size < 1e21) return Number.isInteger(x) ? x + ".0" : "" + x;
  return Object.is(x, -0) ? "-0.0" : String(x).replace(/^-?\d+(?=e|$)/, "$&.0").replace("+", "");
}

/** The fewest digits that read back as `x`: of two, the nearer, or else the even one. @param {number} x */
export function float32Show(x) {
  if (x === 0 || !Number.isFinite(x)) return floatShow(x);
  const [exact, exponent] = Math.abs(x).toExponential(100).replace(".", "").split("e");
  for (let count = 1; ; count++) {
    const below = Number(exact.slice(0, count));
    const rest = exact.slice(count).replace(/0+$/, "");
    const roundsUp = rest === "5" ? below % 2 === 1 : rest > "5";
    for (const digits of roundsUp ? [below + 1, below] : [below, below + 1]) {
      const text = `${x < 0 ? "-" : ""}${digits}e${Number(exponent) + 1 - count}`;
      if (float32Parse(text) === x) return floatShow(Number(text));
    }
  }
}

/** Rounding twice errs only if the double is halfway between two singles, and then the digits decide. @param {string} text */
export function float32Parse(text) {
  const double = Number(text);
  const size = Math.abs(double);
  const near = Math.min(Math.fround(size), 2 ** 128);
  const far = 2 * size - near;
  if (near === size || size > 2 ** 128 || Math.fround(far) !== far) return Math.fround(double);
  const [whole, exponent = "0"] = String(text).replace(/^-/, "").split(/e/i);
  const power = Number(exponent) - (whole.split(".")[1] ?? "").length;
  const written = (BigInt(whole.replace(".", "")) << 150n) * 10n ** BigInt(Math.max(power, 0));
  const halfway = BigInt(size * 2 ** 150) * 10n ** BigInt(Math.max(-power, 0));
  return Math.sign(double) * Math.fround(written !== halfway && written > halfway === far > near ? far : near);
}
