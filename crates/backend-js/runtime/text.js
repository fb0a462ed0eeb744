// A String has one byte in each code unit. These convert it to and from JavaScript's own forms.

/** @param {Uint8Array} bytes @returns {string} */
export function packBytes(bytes) {
  let packed = "";
  for (let at = 0; at < bytes.length; at += 4096) {
    packed += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 4096));
  }
  return packed;
}

/** @param {string} packed @returns {Uint8Array} */
export function unpackBytes(packed) {
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  return bytes;
}

const NOT_ASCII = /[\u0080-\uffff]/;

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {string} text @returns {string} */
export function encodeText(text) {
  return NOT_ASCII.test(text) ? packBytes(new TextEncoder().encode(text)) : text;
}

/** @param {string} packed @returns {string} */
export function decodeText(packed) {
  return NOT_ASCII.test(packed) ? UTF8.decode(unpackBytes(packed)) : packed;
}

/** @param {string} text @param {number} at */
export function stringByte(text, at) {
  return at >= 0 && at < text.length ? text.charCodeAt(at) : -1;
}

/** @param {string} text @param {number | bigint} byte */
export function stringPush(text, byte) {
  return text + String.fromCharCode(typeof byte === "number" ? byte & 255 : Number(byte & 255n));
}

/** @param {string} a @param {string} b */
export function stringCompare(a, b) {
  return a === b ? 0 : a < b ? -1 : 1;
}

/** @param {string} text @param {number} from @param {number} to */
export function stringHash(text, from, to) {
  let hash = 0x811c9dc5 | 0;
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
