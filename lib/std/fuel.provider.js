// Limits on fuel. The compiler's ticks spend it, and throw when it is gone.
// heff: separable
import { OUT_OF_FUEL, fuelTank, withTank } from "heff";

/** @param {bigint} amount @param {() => unknown} body @param {unknown} ifStopped @returns {Generator<unknown>} */
export function* fuel$Limited(amount, body, ifStopped) {
  const outer = fuelTank;
  const own = Math.min(Math.max(Number(amount), 0), Number.MAX_SAFE_INTEGER);
  const given = Math.min(own, outer.left);
  const tank = { left: given };
  try {
    return yield withTank(tank, body);
  } catch (error) {
    if (error !== OUT_OF_FUEL || own >= outer.left) throw error;
    return ifStopped;
  } finally {
    outer.left -= given - Math.max(tank.left, 0);
  }
}
