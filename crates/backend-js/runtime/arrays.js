// An array that nothing else has is marked as free, and is simply updated. The compiler calls `sharedArray` wherever it
// cannot tell that the mark still holds.
//
// An update of any other array writes in place all the same: the new version takes the items, and logs what it changed.
// An old version that is used again copies the items and undoes the log. A log that has grown long is left behind by a
// copy, which is free. So an update takes constant time on average.
import { Failure } from "./control.js";
import { LongText, stringEq } from "./strings.js";

/** @type {any[]} */
const NO_ITEMS = [];

export class ArrayVersion {
  /** @param {any[]} items @param {{items: any[], log: any[]} | null} history */
  constructor(items, history) {
    /** None, once a newer version has taken them. */
    this.items = items;
    this.size = items.length;
    /** The latest items of versions that come from each other, and the index and old item of each change. */
    this.history = history;
    this.logged = history === null ? 0 : history.log.length;
    this.isFree = history === null;
  }
}

/** @param {any[]} items */
export function arrayOf(items) {
  return new ArrayVersion(items, null);
}

/** Merged functions share their parameters, so this may be given any value. @param {any} array */
export function sharedArray(array) {
  if (array instanceof ArrayVersion) array.isFree = false;
  return array;
}

/** An old version is first given items of its own. @param {ArrayVersion} array */
export function arrayItems(array) {
  const { size, history, logged } = array;
  if (array.items !== NO_ITEMS || history === null) return array.items;
  const { log } = history;
  const items = history.items.slice(0, size);
  for (let at = log.length - 2; at >= logged; at -= 2) {
    if (log[at] < size) items[log[at]] = log[at + 1];
  }
  array.history = null;
  array.logged = 0;
  return (array.items = items);
}

/** @param {ArrayVersion} array @param {number} at */
export function arrayGet(array, at) {
  if (at >= 0 && at < array.size) return arrayItems(array)[at];
  throw new Failure(`index ${at} is out of range for length ${array.size}`);
}

/**
 * An equal version, in which the item at an index may be overwritten, added or removed.
 * @param {ArrayVersion} array @param {number} at
 */
function versionToChange(array, at) {
  const items = arrayItems(array);
  // A short one is always copied. So the empty array, which a whole program shares, keeps nothing alive.
  if (array.logged >= array.size - 32) return arrayOf(items.slice());
  const history = (array.history ??= { items, log: [] });
  if (at < array.size) history.log.push(at, items[at]);
  array.items = NO_ITEMS;
  return new ArrayVersion(items, history);
}

/** The caller stores the item. @param {ArrayVersion} array @param {number} at */
export function arrayToSet(array, at) {
  if (!(at >= 0 && at < array.size)) arrayGet(array, at);
  return array.isFree ? array : versionToChange(array, at);
}

/** The caller stores the item, and adds to the size. @param {ArrayVersion} array */
export function arrayToPush(array) {
  return array.isFree ? array : versionToChange(array, array.size);
}

/** @param {ArrayVersion} array @param {number} from @param {number} to */
export function arraySlice(array, from, to) {
  return arrayOf(arrayItems(array).slice(from, to));
}

/** @param {ArrayVersion} array @param {number} size */
export function arrayTruncate(array, size) {
  while (array.size > size) {
    array = arrayToSet(array, array.size - 1);
    array.items.pop();
    array.size--;
  }
  return array;
}

/** @param {ArrayVersion} front @param {ArrayVersion} back */
export function arrayAppend(front, back) {
  for (const item of arrayItems(back).slice()) {
    front = arrayToPush(front);
    front.items[front.size++] = item;
  }
  return front;
}

/** Tags, records and closures are plain objects. @param {any} first @param {any} second */
export function alike(first, second) {
  const pending = [first, second];
  /** @param {any} value */
  const partsOf = (value) => {
    if (value instanceof ArrayVersion) return arrayItems(value);
    if (Array.isArray(value)) return value;
    return value && Object.getPrototypeOf(value) === Object.prototype ? Object.values(value) : null;
  };
  while (pending.length > 0) {
    const [a, b] = pending.splice(-2);
    if (a instanceof LongText || b instanceof LongText ? stringEq(a, b) : Object.is(a, b)) continue;
    const [own, others] = [partsOf(a), partsOf(b)];
    if (own === null || own.length !== others?.length) return false;
    own.forEach((part, at) => pending.push(part, others[at]));
  }
  return true;
}
