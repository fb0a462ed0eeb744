// Failures, fuel, and computations that wait.
import { apply1, trampoline } from "./closures.js";
import { decodeText } from "./text.js";

/** @typedef {import("./closures.js").Closure} Closure */

export class Failure extends Error {
  /** @param {string} why */
  constructor(why) {
    super("heff: " + why);
    this.why = why;
  }
}

/** @param {string} why @returns {never} */
export function panic(why) {
  throw new Failure(decodeText(why));
}

/** What a function gives in place of its answer while it has steps left to run, or a promise to wait for. */
export class Pending {
  /** @param {Generator<any, any, any> | Promise<any>} work */
  constructor(work) {
    this.work = work;
  }
}

/** The fuel of the computation that is running. */
export let fuelTank = { left: Infinity };

/** What is thrown when the fuel runs out. */
export const OUT_OF_FUEL = new Error("heff: out of fuel");

/** @param {number} amount */
export function spendFuel(amount) {
  if ((fuelTank.left -= amount) < 0) throw OUT_OF_FUEL;
}

/**
 * Starts a computation on a tank, which it keeps however often it waits.
 * @template T @param {{left: number}} tank @param {() => T} start @returns {T}
 */
export function withTank(tank, start) {
  const outer = fuelTank;
  fuelTank = tank;
  try {
    return start();
  } finally {
    fuelTank = outer;
  }
}

/**
 * Gives the innermost of the waiting calls a value or an error, and runs on to the answer or to a promise.
 * @param {Generator<any, any, any>[]} calls @param {any} value @param {boolean} failed @returns {any}
 */
function advanceCalls(calls, value, failed) {
  for (;;) {
    if (value instanceof Pending) {
      if (value.work instanceof Promise) return value;
      failed = calls.push(value.work) > 1e6;
      value = failed ? new RangeError("heff: stack overflow") : undefined;
    }
    if (calls.length === 0) {
      if (failed) throw value;
      return value;
    }
    const call = calls[calls.length - 1];
    const depth = calls.length;
    try {
      const step = failed ? call.throw(value) : call.next(value);
      failed = false;
      if (step.done) calls.pop();
      value = !step.done && step.value instanceof Promise ? new Pending(step.value) : trampoline(step.value);
    } catch (error) {
      calls.length = depth - 1;
      failed = true;
      value = error;
    }
  }
}

/** @param {Generator<any, any, any>[]} calls @param {any} state @param {{left: number}} tank */
async function finishCalls(calls, state, tank) {
  while (state instanceof Pending) {
    const [value, failed] = await /** @type {Promise<any>} */ (state.work).then(
      (answer) => [answer, false],
      (error) => [error, true],
    );
    state = withTank(tank, () => advanceCalls(calls, value, failed));
  }
  return state;
}

/** The answer of a call, or a promise of it if it really has to wait. @param {any} answer @returns {any} */
export function complete(answer) {
  if (!(answer instanceof Pending)) return answer;
  /** @type {Generator<any, any, any>[]} */
  const calls = [];
  const state = advanceCalls(calls, answer, false);
  return state instanceof Pending ? finishCalls(calls, state, fuelTank) : state;
}

let lastBreak = 0;

/** Lets other computations run, and every few milliseconds the page's timers and events too. @returns {Promise<void>} */
export async function giveWay() {
  if (performance.now() - lastBreak < 8) return;
  await new Promise((resolve) => setTimeout(resolve));
  lastBreak = performance.now();
}

/** Waits at least that long. A timer may fire early, and holds only 31 bits. @param {bigint} milliseconds */
export async function sleepFor(milliseconds) {
  const end = performance.now() + Number(milliseconds);
  if (milliseconds <= 0) return giveWay();
  for (let left = Number(milliseconds); left > 0; left = end - performance.now()) {
    await new Promise((resolve) => setTimeout(resolve, Math.min(Math.ceil(left), 2 ** 30)));
  }
}

export class Lazy {
  /** @param {Closure | null} make */
  constructor(make) {
    this.make = make;
    /** @type {any} */
    this.value = null;
  }
}

/** @param {Lazy} delayed */
export function lazyForce(delayed) {
  if (delayed.make !== null) {
    delayed.value = complete(apply1(delayed.make, 0));
    delayed.make = null;
  }
  return delayed.value;
}
