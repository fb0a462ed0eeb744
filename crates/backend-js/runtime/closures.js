// Applying closures, and tail calls. Up to eight values travel as plain arguments after their count, so that nothing is
// allocated for them. A closure's code ignores any that it is given beyond its own.
import { Pending } from "./control.js";

/** @typedef {{arity: number, code: (...values: any[]) => any, a?: any, b?: any}} Closure */
/** @typedef {(callee: Closure, count: number, ...values: any[]) => any} Call */

/** A function that ends by calling a closure leaves the call here and returns this, so that the stack does not grow. */
const TAIL_CALL = { callee: /** @type {any} */ (null), count: 0, a: null, b: null, c: null, d: null, e: null, f: null, g: null, h: null };

/** @type {Call} */
export function tailCall(callee, count, a, b, c, d, e, f, g, h) {
  const call = TAIL_CALL;
  call.callee = callee;
  call.count = count;
  call.a = a;
  call.b = b;
  if (count > 2) {
    call.c = c;
    call.d = d;
    call.e = e;
    call.f = f;
    call.g = g;
    call.h = h;
  }
  return call;
}

/** @returns {any} */
function makeTailCalls() {
  let call = TAIL_CALL;
  while (call === TAIL_CALL) {
    const { callee, count, a, b, c, d, e, f, g, h } = call;
    call = callee.arity === count && count <= 2 ? callee.code(a, b) : enterClosure(callee, count, a, b, c, d, e, f, g, h);
  }
  return call;
}

/** Makes the tail calls that a function has left. @param {any} answer @returns {any} */
export function trampoline(answer) {
  return answer === TAIL_CALL ? makeTailCalls() : answer;
}

/** A `Pending` has no arity, and so ends the loop. @type {Call} */
export function enterClosure(callee, count, a, b, c, d, e, f, g, h) {
  while (count >= callee.arity) {
    const answer = callee.code(a, b, c, d, e, f, g, h);
    if (count === callee.arity) return answer;
    for (let used = callee.arity; used > 0; used--, count--) {
      a = b, b = c, c = d, d = e, e = f, f = g, g = h;
    }
    callee = trampoline(answer);
  }
  return enterWithAll(callee, [a, b, c, d, e, f, g, h].slice(0, count));
}

/** @this {Closure} @param {any[]} rest */
function enterPartial(...rest) {
  return this.a.code(...this.b, ...rest);
}

/** @param {Pending} callee @param {any[]} values @returns {Generator<any, any, any>} */
function* enterLater(callee, values) {
  return tailCallAll(yield callee, values);
}

/** @param {Closure | Pending} callee @param {any[]} values @returns {any} */
export function enterWithAll(callee, values) {
  if (callee instanceof Pending) return new Pending(enterLater(callee, values));
  const arity = callee.arity;
  if (arity > values.length) return { arity: arity - values.length, code: enterPartial, a: callee, b: values };
  const answer = callee.code(...values);
  return arity === values.length ? answer : enterWithAll(trampoline(answer), values.slice(arity));
}

/** @param {Closure} callee @param {any[]} values */
export function tailCallAll(callee, values) {
  return tailCall({ arity: 2, code: enterWithAll }, 2, callee, values);
}

/** @param {Closure} f @param {any[]} values */
export function applyAll(f, values) {
  return trampoline(enterWithAll(f, values));
}

/** @param {Closure} f @param {any} a */
export function apply1(f, a) {
  return trampoline(f.arity === 1 ? f.code(a) : enterWithAll(f, [a]));
}

/** @param {Closure} f @param {any} a @param {any} b */
export function apply2(f, a, b) {
  return trampoline(f.arity === 2 ? f.code(a, b) : enterClosure(f, 2, a, b));
}
