// An Int is a number while it is a safe integer, and only beyond that a BigInt. It is never -0. So JavaScript's own
// comparisons are right for it. Integers of 64 bits are always BigInts, and narrower ones are numbers.

/** @typedef {number | bigint} Int */

const isSafe = Number.isSafeInteger;

/** @param {bigint} big @returns {Int} */
export function fromBig(big) {
  return big >= -9007199254740991n && big <= 9007199254740991n ? Number(big) : big;
}

/** @param {Int} a @param {Int} b @returns {Int} */
function bigSum(a, b) {
  return fromBig(BigInt(a) + BigInt(b));
}

/** @param {Int} a @param {Int} b @returns {Int} */
function bigProduct(a, b) {
  return fromBig(BigInt(a) * BigInt(b));
}

// An engine inlines only so much code into one function, so the common operations keep their rare cases apart.

/** @param {Int} a @param {Int} b @returns {Int} */
export function intAdd(a, b) {
  return typeof a === "number" && typeof b === "number" && isSafe(a + b) ? a + b : bigSum(a, b);
}

/** @param {Int} a @param {Int} b @returns {Int} */
export function intSub(a, b) {
  return typeof a === "number" && typeof b === "number" && isSafe(a - b) ? a - b : bigSum(a, -b);
}

/** @param {Int} a @param {Int} b @returns {Int} */
export function intMul(a, b) {
  return typeof a === "number" && typeof b === "number" && isSafe(a * b) ? a * b + 0 : bigProduct(a, b);
}

/** @param {Int} a @param {Int} b @returns {Int} */
export function intDiv(a, b) {
  return typeof a === "number" && typeof b === "number" && b !== 0 ? Math.floor(a / b) + 0 : bigQuotient(a, b);
}

/** @param {Int} a @param {Int} b @returns {Int} */
function bigQuotient(a, b) {
  if (b === 0) return 0;
  const quotient = BigInt(a) / BigInt(b);
  return fromBig(a < 0 !== b < 0 && quotient * BigInt(b) !== BigInt(a) ? quotient - 1n : quotient);
}

/** An engine's `%` is slow on anything but 32-bit integers. @param {Int} a @param {Int} b @returns {Int} */
export function intMod(a, b) {
  if (typeof a !== "number" || typeof b !== "number" || a < 0 || b <= 0 || b > 0x7fffffff) return signedMod(a, b);
  return a <= 0x7fffffff ? (a | 0) % (b | 0) : (a - Math.floor(a / b) * b) | 0;
}

/** @param {Int} a @param {Int} b @returns {Int} */
function signedMod(a, b) {
  if (b === 0) return a;
  const rest = typeof a === "number" && typeof b === "number" ? (a % b) + 0 : fromBig(BigInt(a) % BigInt(b));
  return rest !== 0 && rest < 0 !== b < 0 ? intAdd(rest, b) : rest;
}

/** @param {Int} a @param {Int} b @param {(a: any, b: any) => any} operation @returns {Int} */
function wideBitwise(a, b, operation) {
  if (typeof a === "number" && typeof b === "number") {
    const result = operation(Math.floor(a / 2 ** 32), Math.floor(b / 2 ** 32)) * 2 ** 32 + (operation(a, b) >>> 0);
    if (result >= -9007199254740991) return result;
  }
  return fromBig(operation(BigInt(a), BigInt(b)));
}

/** @param {Int} a @param {Int} b @returns {Int} */
export function intAnd(a, b) {
  if (typeof a === "number" && typeof b === "number" && (b & 0x7fffffff) === b) return a & b;
  return wideBitwise(a, b, (x, y) => x & y);
}

/** @param {Int} a @param {Int} b @returns {Int} */
export function intOr(a, b) {
  if (typeof a === "number" && typeof b === "number" && (a | 0) === a && (b | 0) === b) return a | b;
  return wideBitwise(a, b, (x, y) => x | y);
}

/** @param {Int} a @param {Int} b @returns {Int} */
export function intXor(a, b) {
  if (typeof a === "number" && typeof b === "number" && (a | 0) === a && (b | 0) === b) return a ^ b;
  return wideBitwise(a, b, (x, y) => x ^ y);
}

/** @param {Int} a @param {Int} count @returns {Int} */
export function intShl(a, count) {
  if (typeof a === "number" && typeof count === "number" && count >= 0 && count < 31) {
    const product = a * (1 << count);
    if (isSafe(product)) return product;
  }
  return wideShift(a, count);
}

/** @param {Int} a @param {Int} count @returns {Int} */
export function intShr(a, count) {
  if (typeof a === "number" && typeof count === "number" && count >= 0 && (a | 0) === a) return a >> (count < 31 ? count : 31);
  return wideShift(a, -count);
}

const POWERS_OF_TWO = Array.from({ length: 64 }, (_, count) => Number(1n << BigInt(count)));

/** Shifts left, or right if the count is negative. @param {Int} a @param {Int} count @returns {Int} */
function wideShift(a, count) {
  if (typeof a === "number" && typeof count === "number" && count < 64) {
    const result = count < 0 ? Math.floor(a / POWERS_OF_TWO[Math.min(-count, 63)]) : a * POWERS_OF_TWO[count];
    if (isSafe(result)) return result;
  }
  return fromBig(BigInt(a) << BigInt(count));
}

/** @param {Int} a */
export function intBitLength(a) {
  const magnitude = a < 0 ? -a : a;
  if (magnitude < 2 ** 32) return 32 - Math.clz32(Number(magnitude));
  const digits = magnitude.toString(16);
  return digits.length * 4 + 28 - Math.clz32(parseInt(digits[0], 16));
}

/** @param {string} digits @returns {Int} */
export function intParse(digits) {
  return digits.length < 16 ? Number(digits) + 0 : fromBig(BigInt(digits));
}

/** A number with the same low 32 bits. @param {Int} a */
export function lowBits(a) {
  return typeof a === "number" ? a : Number(BigInt.asIntN(32, a));
}

/** @param {number} a @param {number} b */
export function narrowRem(a, b) {
  return b === 0 ? a : a % b;
}

/** Shifts left, or right if the count is negative. @param {number} a @param {number} count @param {number} bits */
export function narrowShift(a, count, bits) {
  return count >= 0 ? a << count % bits : a < 0 ? a >> -count % bits : a >>> -count % bits;
}

/** @param {number} a */
export function narrowPopCount(a) {
  const pairs = (a - ((a >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** @param {bigint} a @param {bigint} b */
export function wideDiv(a, b) {
  return b === 0n ? 0n : a / b;
}

/** @param {bigint} a @param {bigint} b */
export function wideRem(a, b) {
  return b === 0n ? a : a % b;
}

/** @param {bigint} a */
export function widePopCount(a) {
  return narrowPopCount(lowBits(a)) + narrowPopCount(lowBits(a >> 32n));
}
