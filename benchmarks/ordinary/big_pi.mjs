/** @param {number} n */
export function measure(n) {
  let [numerator, rest, denominator, k, found, sum] = [1n, 0n, 1n, 0n, 0, 0n];
  while (found < n) {
    k += 1n;
    rest = (rest + numerator * 2n) * (2n * k + 1n);
    denominator *= 2n * k + 1n;
    numerator *= k;
    if (numerator > rest) continue;
    const digit = (numerator * 3n + rest) / denominator;
    if (digit !== (numerator * 4n + rest) / denominator) continue;
    rest = (rest - denominator * digit) * 10n;
    numerator *= 10n;
    found += 1;
    sum += digit;
  }
  return sum;
}
