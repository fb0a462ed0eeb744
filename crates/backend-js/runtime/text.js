// Conversions of a String to and from JavaScript's own forms.

/** @typedef {import("./strings.js").Text} Text */

/** @param {Uint8Array} bytes @returns {string} */
export function packBytes(bytes) {
  let packed = "";
  for (let at = 0; at < bytes.length; at += 4096) {
    packed += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 4096));
  }
  return packed;
}

/** @param {Text} text @returns {Uint8Array} */
export function unpackBytes(text) {
  const packed = String(text);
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

/** @param {Text} text @returns {string} */
export function decodeText(text) {
  const packed = String(text);
  return NOT_ASCII.test(packed) ? UTF8.decode(unpackBytes(packed)) : packed;
}
