// A String is a string with one byte in each code unit, or else a `LongText`.
//
// An engine joins two strings without copying, but keeps every part alive until the result is read, and then copies all of
// it. So a long string that is appended to is kept in pieces, and a read copies only the piece that it looks at.
//
// These functions meet every kind of string that an engine has, which is too many for it to look methods up quickly.
// So they name the method themselves, and write `"" + text` to tell it that a length is a string's.

/** @typedef {string | LongText} Text */

/** No `LongText` is shorter. */
const LONG_TEXT = 1024;

/** Each piece before the last is at least twice as long as the next, unless it was cut, so there are few of them. */
export class LongText {
  /** @param {LongText | null} front @param {string} back */
  constructor(front, back) {
    this.front = front;
    this.back = back;
    this.start = front === null ? 0 : front.length;
    /** @type {number} */
    this.length = this.start + ("" + back).length;
    /** What reads have cost, in bytes that could have been copied instead. */
    this.spent = 0;
  }

  /** Makes it one piece. */
  toString() {
    for (; this.front !== null; this.front = this.front.front) this.back = this.front.back + this.back;
    this.start = 0;
    return this.back;
  }

  /** The text up to the end of the piece that has an index. @param {number} at @param {number} cost @returns {LongText} */
  reach(at, cost) {
    if (at >= this.start) return this;
    if ((this.spent += cost) > this.length) this.toString();
    /** @type {LongText} */
    let part = this;
    while (at < part.start && part.front !== null) part = part.front;
    return part;
  }

  /** @param {string} more */
  extend(more) {
    let { front, back } = this;
    const size = this.length - this.start;
    if (size < LONG_TEXT) {
      // Joining an array copies at once, which frees the many short parts while that is cheap.
      const grown = size + ("" + more).length;
      return new LongText(front, grown >= LONG_TEXT && grown < 2 * LONG_TEXT ? [back, more].join("") : back + more);
    }
    for (; front !== null && front.back.length < 2 * back.length; front = front.front) back = front.back + back;
    return new LongText(new LongText(front, back), more);
  }

  /** @param {number} from @param {number} to @returns {Text} */
  cut(from, to) {
    if (from === to) return "";
    let part = this.reach(to - 1, 32);
    let result = part.back.slice(Math.max(from - part.start, 0), to - part.start);
    if (from === 0 && to >= LONG_TEXT) return new LongText(part.front, result);
    while (from < part.start && part.front !== null) {
      part = part.front;
      result = part.back.slice(Math.max(from - part.start, 0)) + result;
    }
    return result;
  }
}

/** @param {Text} text */
export function stringLength(text) {
  return typeof text === "string" ? ("" + text).length : text.length;
}

/** @param {Text} text @param {number} at */
export function stringByte(text, at) {
  if (typeof text !== "string") {
    if (!(at >= 0 && at < text.length)) return -1;
    const part = text.reach(at, 32);
    return String.prototype.charCodeAt.call("" + part.back, at - part.start);
  }
  return at >= 0 && at < ("" + text).length ? String.prototype.charCodeAt.call(text, at) : -1;
}

/** @param {Text} text @param {number} from @param {number} to @returns {Text} */
export function stringSlice(text, from, to) {
  return typeof text === "string" ? String.prototype.slice.call(text, from, to) : text.cut(from, to);
}

/** @param {Text} left @param {Text} right @returns {Text} */
export function stringAppend(left, right) {
  const more = typeof right === "string" ? right : right.toString();
  if (typeof left !== "string") return more === "" ? left : left.extend(more);
  return ("" + left).length < LONG_TEXT ? left + more : new LongText(new LongText(null, left), more);
}

/** @param {Text} text @param {number | bigint} byte */
export function stringPush(text, byte) {
  return stringAppend(text, String.fromCharCode(typeof byte === "number" ? byte & 255 : Number(byte & 255n)));
}

/** @param {Text} a @param {Text} b */
export function stringEq(a, b) {
  return typeof a === "string" && typeof b === "string" ? a === b : a.length === b.length && String(a) === String(b);
}

/** `<` takes a `LongText` as its string. @param {Text} a @param {Text} b */
export function stringCompare(a, b) {
  return stringEq(a, b) ? 0 : a < b ? -1 : 1;
}

/** @param {Text} needle @param {Text} text @param {number} from @returns {number} */
export function stringFind(needle, text, from) {
  if (typeof needle !== "string") needle = needle.toString();
  if (typeof text === "string") return String.prototype.indexOf.call(text, needle, from);
  text.reach(from, text.length - from);
  if (from >= text.start) {
    const at = stringFind(needle, text.back, from - text.start);
    return at < 0 ? at : text.start + at;
  }
  const at = stringFind(needle, String(text.cut(from, text.length)), 0);
  return at < 0 ? at : from + at;
}

/** @param {Text} text @param {number} from @param {number} to */
export function stringHash(text, from, to) {
  let hash = 0x811c9dc5 | 0;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ stringByte(text, at), 0x01000193);
  return hash >>> 0;
}
