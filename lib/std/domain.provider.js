// Domains that take turns on one thread. A turn ends where a domain waits, or after it has looked often at what others
// may change. An operation that is a generator waits only where it yields a promise.
// heff: separable
import { Failure, OUT_OF_FUEL, fromBig, giveWay, withTank } from "heff";

/** @typedef {{value: unknown} | {error: unknown}} Outcome */
/** @typedef {Generator<unknown, any, any>} Steps */

/** A queue whose every step takes constant time on average. @template T */
class Line {
  /** @type {T[]} */
  front = [];
  /** @type {T[]} */
  back = [];
  get isEmpty() {
    return this.front.length + this.back.length === 0;
  }
  take() {
    if (this.front.length === 0) [this.front, this.back] = [this.back.reverse(), this.front];
    return this.front.pop();
  }
}

/** Every host value here but a cell: something to wait at, with the state of whichever kind it is. */
class Monitor {
  /** A mutex is held, or a scope is cancelled. */
  flag = false;
  /** A domain's, or that of the first in a scope to fail. @type {Outcome | undefined} */
  outcome;
  /** The domains of a scope that have not ended. */
  running = 0;
  items = new Line();
  /** @type {Line<(value?: unknown) => void>} */
  waiters = new Line();
  change() {
    return new Promise((wake) => this.waiters.back.push(wake));
  }
  wakeOne() {
    this.waiters.take()?.();
  }
  wakeAll() {
    while (!this.waiters.isEmpty) this.wakeOne();
  }
}

class Cell {
  /** @param {any} value */
  constructor(value) {
    this.value = value;
  }
}

let looks = 0;

/** A promise of the next turn, if this one is over. */
function nextTurn() {
  looks = (looks + 1) % 64;
  return looks === 0 ? giveWay() : undefined;
}

/** @param {() => unknown} body @returns {Generator<unknown, Outcome, any>} */
function* outcomeOf(body) {
  try {
    return { value: yield body() };
  } catch (error) {
    return { error };
  }
}

/** @param {Outcome} outcome */
function resume(outcome) {
  if ("error" in outcome) throw outcome.error;
  return outcome.value;
}

/** @param {unknown} error */
function causeOf(error) {
  if (error instanceof Failure) return error.why;
  if (!(error instanceof Error)) return String(error);
  return /call stack|too much recursion|stack overflow/.test(error.message) ? "stack overflow" : error.message;
}

/** @param {() => unknown} body @param {(why: string) => unknown} ifFailed @returns {Steps} */
export function* domain$Tried(body, ifFailed) {
  const outcome = yield* outcomeOf(body);
  return "error" in outcome && outcome.error !== OUT_OF_FUEL ? ifFailed(causeOf(outcome.error)) : resume(outcome);
}

/** @param {string} why */
export function domain$Report(why) {
  console.error("heff: " + why);
}

/** @param {(scope: Monitor) => unknown} body @returns {Steps} */
export function* domain$Enclose(body) {
  const scope = new Monitor();
  const outcome = yield* outcomeOf(() => body(scope));
  if ("error" in outcome) scope.flag = true;
  while (scope.running > 0) yield scope.change();
  return resume("error" in outcome ? outcome : (scope.outcome ?? outcome));
}

/** @param {Monitor} scope @param {Monitor} domain @param {() => unknown} body */
async function runDomain(scope, domain, body) {
  await giveWay();
  try {
    domain.outcome = { value: await withTank({ left: Infinity }, body) };
  } catch (error) {
    domain.outcome = { error };
    scope.outcome ??= domain.outcome;
    scope.flag = true;
  }
  domain.wakeAll();
  if (--scope.running === 0) scope.wakeAll();
}

/** @param {Monitor} scope @param {() => unknown} body */
export function domain$Start(scope, body) {
  const domain = new Monitor();
  scope.running++;
  runDomain(scope, domain, body);
  return domain;
}

/** @param {() => unknown} body @returns {Steps} */
export function* domain$Settle(body) {
  const domain = new Monitor();
  domain.outcome = yield* outcomeOf(body);
  if ("error" in domain.outcome && domain.outcome.error === OUT_OF_FUEL) throw OUT_OF_FUEL;
  return domain;
}

/** @param {Monitor} domain @returns {Steps} */
export function* domain$Join(domain) {
  while (domain.outcome === undefined) yield domain.change();
  return resume(domain.outcome);
}

/** @param {Monitor} scope */
export function domain$Cancel(scope) {
  scope.flag = true;
}

/** @param {Monitor} scope @returns {Steps} */
export function* domain$Cancelled(scope) {
  yield nextTurn();
  return scope.flag;
}

export function domain$Cores() {
  return 1;
}

/** @param {unknown} first */
export function domain$NewAtomic(first) {
  return new Cell(first);
}

/** @param {Cell} cell @returns {Steps} */
export function* domain$Get(cell) {
  yield nextTurn();
  return cell.value;
}

/** @param {Cell} cell @param {unknown} value */
export function domain$Set(cell, value) {
  cell.value = value;
}

/** @param {Cell} cell @param {unknown} expected @param {unknown} value @returns {Steps} */
export function* domain$Cas(cell, expected, value) {
  yield nextTurn();
  if (!Object.is(cell.value, expected)) return false;
  cell.value = value;
  return true;
}

/** The cell holds heff's own form of an Int. @param {Cell} cell @param {bigint} amount @returns {Steps} */
export function* domain$FetchAdd(cell, amount) {
  yield nextTurn();
  const old = cell.value;
  cell.value = fromBig(BigInt(old) + amount);
  return old;
}

export function domain$NewMutex() {
  return new Monitor();
}

/** @param {Monitor} mutex @returns {Steps} */
export function* domain$Lock(mutex) {
  yield nextTurn();
  while (mutex.flag) yield mutex.change();
  mutex.flag = true;
}

/** @param {Monitor} mutex */
export function domain$Unlock(mutex) {
  mutex.flag = false;
  mutex.wakeOne();
}

export function domain$NewCondition() {
  return new Monitor();
}

/** @param {Monitor} condition @param {Monitor} mutex @returns {Steps} */
export function* domain$Wait(condition, mutex) {
  domain$Unlock(mutex);
  yield condition.change();
  yield* domain$Lock(mutex);
}

/** @param {Monitor} condition */
export function domain$Signal(condition) {
  condition.wakeOne();
}

/** @param {Monitor} condition */
export function domain$Broadcast(condition) {
  condition.wakeAll();
}

export function domain$NewQueue() {
  return new Monitor();
}

/** @param {Monitor} queue @param {unknown} item */
export function domain$Put(queue, item) {
  queue.items.back.push(item);
  queue.wakeOne();
}

/** @param {Monitor} queue @returns {Steps} */
export function* domain$Take(queue) {
  yield nextTurn();
  while (queue.items.isEmpty) yield queue.change();
  return queue.items.take();
}
