// Nothing counts references here, so an update cannot know that the old array is dead. It writes in place all the same,
// and logs what it overwrote. An old version that is used again copies the items and undoes the log. A log that has
// grown as long as its array is left behind by a copy, so an update takes constant time on average.
import { Failure } from "./control.js";

export class ArrayVersion {
  /** @param {any[]} items Shared with other versions. @param {number} size @param {any[]} log Each index and old item. */
  constructor(items, size, log) {
    this.items = items;
    this.size = size;
    this.log = log;
    this.logged = log.length;
  }
}

/** @param {any[]} items */
export function arrayOf(items) {
  return new ArrayVersion(items, items.length, []);
}

/** Gives a version items of its own. @param {ArrayVersion} array */
function detachArray(array) {
  const { size, log, logged } = array;
  const items = array.items.slice(0, size);
  for (let at = log.length - 2; at >= logged; at -= 2) {
    if (log[at] < size) items[log[at]] = log[at + 1];
  }
  array.items = items;
  array.log = [];
  array.logged = 0;
}

/** They may go on past its size. @param {ArrayVersion} array */
export function arrayItems(array) {
  if (array.logged !== array.log.length) detachArray(array);
  return array.items;
}

/** @param {ArrayVersion} array @param {number} at @returns {never} */
function outOfRange(array, at) {
  throw new Failure(`index ${at} is out of range for length ${array.size}`);
}

/** @param {ArrayVersion} array @param {number} at */
export function arrayGet(array, at) {
  return at >= 0 && at < array.size ? arrayItems(array)[at] : outOfRange(array, at);
}

/** @param {ArrayVersion} array @param {number} at @param {any} item @param {number} size */
function overwriteItem(array, at, item, size) {
  let items = arrayItems(array);
  let log = array.log;
  if (log.length > 2 * size - 16) {
    items = items.slice(0, size);
    log = [];
  } else {
    log.push(at, items[at]);
  }
  items[at] = item;
  return new ArrayVersion(items, size, log);
}

/** @param {ArrayVersion} array @param {number} at @param {any} item */
export function arraySet(array, at, item) {
  return at >= 0 && at < array.size ? overwriteItem(array, at, item, array.size) : outOfRange(array, at);
}

/** @param {ArrayVersion} array @param {any} item */
export function arrayPush(array, item) {
  // The empty array is shared by a whole program, and must not keep anything alive.
  if (array.size === 0) return arrayOf([item]);
  const items = arrayItems(array);
  if (array.size < items.length) return overwriteItem(array, array.size, item, array.size + 1);
  items.push(item);
  return new ArrayVersion(items, items.length, array.log);
}

/** @param {ArrayVersion} array @param {number} from @param {number} to */
export function arraySlice(array, from, to) {
  return arrayOf(arrayItems(array).slice(from, to));
}

/** @param {ArrayVersion} array @param {number} size */
export function arrayTruncate(array, size) {
  const items = arrayItems(array);
  return size < items.length / 4 ? arraySlice(array, 0, size) : new ArrayVersion(items, size, array.log);
}

/** @param {ArrayVersion} front @param {ArrayVersion} back */
export function arrayAppend(front, back) {
  return arrayItems(back).slice(0, back.size).reduce(arrayPush, front);
}

/** Tags, records and closures are plain objects. @param {any} first @param {any} second */
export function alike(first, second) {
  const pending = [first, second];
  /** @param {any} value */
  const partsOf = (value) => {
    if (value instanceof ArrayVersion) return arrayItems(value).slice(0, value.size);
    if (Array.isArray(value)) return value;
    return value && Object.getPrototypeOf(value) === Object.prototype ? Object.values(value) : null;
  };
  while (pending.length > 0) {
    const [a, b] = pending.splice(-2);
    if (Object.is(a, b)) continue;
    const [own, others] = [partsOf(a), partsOf(b)];
    if (own === null || own.length !== others?.length) return false;
    own.forEach((part, at) => pending.push(part, others[at]));
  }
  return true;
}
