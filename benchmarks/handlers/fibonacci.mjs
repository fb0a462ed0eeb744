/** @param {number} n @returns {number} */
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

/** @param {number} n */
export function measure(n) {
  return fib(n);
}
