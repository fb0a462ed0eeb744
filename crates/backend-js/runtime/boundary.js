// Conversions between heff's values and JavaScript's, for exports and providers. Each type has a codec, which gives a
// value to JavaScript and takes one from it. The compiler writes the codecs of declared types in terms of these.
import { arrayItems, arrayOf } from "./arrays.js";
import { applyAll } from "./closures.js";
import { complete } from "./control.js";
import { fromBig } from "./integers.js";
import { decodeText, encodeText, packBytes, unpackBytes } from "./text.js";

/** @typedef {{give: (value: any) => any, take: (value: any) => any}} Codec */

export const NIL = { $: "Nil" };

/** @param {string} wanted @param {unknown} value @returns {never} */
function refuseValue(wanted, value) {
  const found = Object(value) === value || typeof value === "string" ? "this " + typeof value : String(value);
  throw new TypeError(`heff: expected ${wanted}, not ${found}`);
}

/** @param {string} type @param {any} value */
function ofType(type, value) {
  return typeof value === type && value !== null ? value : refuseValue("a value of type " + type, value);
}

/** @type {Codec} */
export const asItIs = { give: (value) => value, take: (value) => value };

/** @type {Codec} */
export const asUnit = { give: () => undefined, take: () => 0 };

/** @type {Codec} */
export const asBool = { give: (value) => value, take: (value) => ofType("boolean", value) };

/** @type {Codec} */
export const asFloat64 = { give: (value) => value, take: (value) => ofType("number", value) };

/** @type {Codec} */
export const asFloat32 = { give: (value) => value, take: (value) => Math.fround(ofType("number", value)) };

/** @type {Codec} */
export const asInt = {
  give: BigInt,
  take(value) {
    if (Number.isSafeInteger(value)) return value + 0;
    return typeof value === "bigint" ? fromBig(value) : refuseValue("a BigInt or a safe integer", value);
  },
};

/** @param {number | bigint} low @param {number | bigint} high @returns {Codec} */
export function asFixed(low, high) {
  return {
    give: (value) => value,
    take(value) {
      const integer = asInt.take(value);
      if (integer < low || integer > high) throw new RangeError(`heff: ${value} is not between ${low} and ${high}`);
      return typeof high === "bigint" ? BigInt(integer) : integer;
    },
  };
}

/** @type {Codec} */
export const asString = { give: decodeText, take: (value) => encodeText(ofType("string", value)) };

/** As a String, but a lone surrogate is kept, in the three bytes that UTF-8 would give it. @type {Codec} */
export const asJSString = {
  give(value) {
    /** @type {(part: string, at: number) => string} */
    const decode = (part, at) =>
      at % 2 ? String.fromCharCode(0xd000 | ((part.charCodeAt(1) & 63) << 6) | (part.charCodeAt(2) & 63)) : decodeText(part);
    return String(value).split(/(\xed[\xa0-\xbf][\x80-\xbf])/).map(decode).join("");
  },
  take(value) {
    /** @type {(part: string, at: number) => string} */
    const encode = (part, at) =>
      at % 2 ? String.fromCharCode(0xed, 0x80 | ((part.charCodeAt(0) >> 6) & 63), 0x80 | (part.charCodeAt(0) & 63)) : encodeText(part);
    return ofType("string", value).split(/(\p{Surrogate})/u).map(encode).join("");
  },
};

/** @type {Codec} */
export const asBytes = {
  give: unpackBytes,
  take: (value) => packBytes(value instanceof Uint8Array ? value : refuseValue("a Uint8Array", value)),
};

/** @param {Codec} item @param {unknown} value */
function takeItems(item, value) {
  return Array.isArray(value) ? Array.from(value, item.take) : refuseValue("an array", value);
}

/** @param {Codec} item @returns {Codec} */
export function asList(item) {
  return {
    give(list) {
      const items = [];
      for (; list !== NIL; list = list.tail) items.push(item.give(list.head));
      return items;
    },
    take: (value) => takeItems(item, value).reduceRight((tail, head) => ({ head, tail }), NIL),
  };
}

/** @param {Codec} item @returns {Codec} */
export function asArray(item) {
  return {
    give: (array) => arrayItems(array).map((each) => item.give(each)),
    take: (value) => arrayOf(takeItems(item, value)),
  };
}

/** @param {Codec[]} parameters @param {Codec} result @returns {Codec} */
export function asFunction(parameters, result) {
  return {
    give: (closure) => (/** @type {any[]} */ ...values) =>
      result.give(complete(applyAll(closure, parameters.map((codec, at) => codec.take(values[at]))))),
    take(value) {
      ofType("function", value);
      /** @param {any[]} values */
      const code = (...values) => result.take(value(...parameters.map((codec, at) => codec.give(values[at]))));
      return { arity: parameters.length, code };
    },
  };
}

/**
 * A computation that an operation holds, after its parameters. It gives its answer, or a promise if it has to wait.
 * @param {Codec[]} parameters @param {Codec} result @returns {Pick<Codec, "give">}
 */
export function asHeld(parameters, result) {
  return {
    give: (closure) => (/** @type {any[]} */ ...values) => {
      const answer = complete(applyAll(closure, [...parameters.map((codec, at) => codec.take(values[at])), 0]));
      return answer instanceof Promise ? answer.then(result.give) : result.give(answer);
    },
  };
}

/**
 * Builds a codec when it is first used, so that types can mention each other.
 * @param {(self: Codec) => Codec} build @returns {Codec}
 */
export function asDeclared(build) {
  /** @type {Codec | undefined} */
  let built;
  /** @type {Codec} */
  const self = {
    give: (value) => (built ??= build(self)).give(value),
    take: (value) => (built ??= build(self)).take(value),
  };
  return self;
}

/**
 * Each field's name, its property in heff's own object, and its codec. A record of one field is that field.
 * @param {[string, string, Codec][]} fields @returns {Codec}
 */
export function asRecord(fields) {
  const isBare = fields.length === 1;
  return {
    give: (record) => Object.fromEntries(fields.map(([name, own, codec]) => [name, codec.give(isBare ? record : record[own])])),
    take(value) {
      ofType("object", value);
      const entries = fields.map(([name, own, codec]) => [own, codec.take(value[name])]);
      return isBare ? entries[0][1] : Object.fromEntries(entries);
    },
  };
}

/**
 * Each tag's name, and either its fields or the one object that it is. The only tag with an only field is that field.
 * @param {[string, Record<string, Codec>, object?][]} tags @returns {Codec}
 */
export function asData(tags) {
  const named = new Map(tags.map(([name, fields, constant]) => [name, { fields: Object.entries(fields), constant }]));
  const isBare = tags.length === 1 && Object.keys(tags[0][1]).length === 1;
  return {
    give(value) {
      const name = tags.length === 1 ? tags[0][0] : value.$;
      return { $: name, a: named.get(name)?.fields.map(([own, codec]) => codec.give(isBare ? value : value[own])) };
    },
    take(value) {
      const tag = named.get(value?.$);
      if (tag === undefined) refuseValue("an object whose $ is one of " + [...named.keys()].join(", "), value);
      if (tag.constant) return tag.constant;
      if (value.a?.length !== tag.fields.length) refuseValue(`the ${tag.fields.length} fields of ${value.$}`, value.a);
      /** @type {Record<string, any>} */
      const cell = tags.length === 1 ? {} : { $: value.$ };
      tag.fields.forEach(([own, codec], at) => (cell[own] = codec.take(value.a[at])));
      return isBare ? cell.a : cell;
    },
  };
}
