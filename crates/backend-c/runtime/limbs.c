// Arithmetic on magnitudes, with Karatsuba's multiplication and Burnikel and Ziegler's division.
#include "internal.h"

// The sizes, in limbs, from which splitting wins.
enum { KARATSUBA_FROM = 32, RECURSIVE_DIVISION_FROM = 48 };

static heff_limb *new_limbs(size_t size) { return heff_resize(NULL, size * sizeof(heff_limb)); }

heff_limb heff_limbs_add(heff_limb *sum, const heff_limb *a, size_t a_size, const heff_limb *b, size_t b_size) {
  heff_limb carry = 0;
  size_t index = 0;
  for (; index < b_size; index++) {
    heff_limb partial = a[index] + b[index], total = partial + carry;
    carry = (partial < b[index]) | (total < partial);
    sum[index] = total;
  }
  for (; index < a_size && (carry || sum != a); index++) carry = __builtin_add_overflow(a[index], carry, &sum[index]);
  return carry;
}

heff_limb heff_limbs_sub(heff_limb *rest, const heff_limb *a, size_t a_size, const heff_limb *b, size_t b_size) {
  heff_limb borrow = 0;
  size_t index = 0;
  for (; index < b_size; index++) {
    heff_limb partial = a[index] - b[index], total = partial - borrow;
    borrow = (a[index] < b[index]) | (partial < borrow);
    rest[index] = total;
  }
  for (; index < a_size && (borrow || rest != a); index++) {
    heff_limb limb = a[index];
    rest[index] = limb - borrow;
    borrow = limb < borrow;
  }
  return borrow;
}

int heff_limbs_compare(const heff_limb *a, const heff_limb *b, size_t size) {
  while (size-- > 0) {
    if (a[size] != b[size]) return a[size] < b[size] ? -1 : 1;
  }
  return 0;
}

heff_limb heff_limbs_scale(heff_limb *product, const heff_limb *a, size_t size, heff_limb factor, heff_limb carry) {
  for (size_t index = 0; index < size; index++) {
    heff_wide wide = (heff_wide)a[index] * factor + carry;
    product[index] = (heff_limb)wide;
    carry = (heff_limb)(wide >> 64);
  }
  return carry;
}

static heff_limb add_multiple(heff_limb *sum, const heff_limb *a, size_t size, heff_limb factor) {
  heff_limb carry = 0;
  for (size_t index = 0; index < size; index++) {
    heff_wide wide = (heff_wide)a[index] * factor + sum[index] + carry;
    sum[index] = (heff_limb)wide;
    carry = (heff_limb)(wide >> 64);
  }
  return carry;
}

static heff_limb subtract_multiple(heff_limb *rest, const heff_limb *a, size_t size, heff_limb factor) {
  heff_limb borrow = 0;
  for (size_t index = 0; index < size; index++) {
    heff_wide wide = (heff_wide)a[index] * factor + borrow;
    borrow = (heff_limb)(wide >> 64) + (rest[index] < (heff_limb)wide);
    rest[index] -= (heff_limb)wide;
  }
  return borrow;
}

// Divides two limbs by one, where `high < divisor`.
HEFF_INLINE heff_limb divide_wide(heff_limb high, heff_limb low, heff_limb divisor, heff_limb *remainder) {
  heff_limb quotient, rest;
#ifdef __x86_64__
  __asm__("divq %4" : "=a"(quotient), "=d"(rest) : "0"(low), "1"(high), "r"(divisor) : "cc");
#else
  quotient = (heff_limb)(((heff_wide)high << 64 | low) / divisor);
  rest = low - quotient * divisor;
#endif
  *remainder = rest;
  return quotient;
}

heff_limb heff_limbs_shrink(heff_limb *quotient, const heff_limb *a, size_t size, heff_limb divisor) {
  heff_limb remainder = 0;
  while (size-- > 0) quotient[size] = divide_wide(remainder, a[size], divisor, &remainder);
  return remainder;
}

heff_limb heff_limbs_left(heff_limb *result, const heff_limb *a, size_t size, unsigned bits) {
  heff_limb carried = 0;
  for (size_t index = 0; index < size; index++) {
    heff_limb limb = a[index];
    result[index] = limb << bits | carried;
    carried = limb >> 1 >> (63 - bits);
  }
  return carried;
}

heff_limb heff_limbs_right(heff_limb *result, const heff_limb *a, size_t size, unsigned bits) {
  heff_limb carried = 0;
  while (size-- > 0) {
    heff_limb limb = a[size];
    result[size] = limb >> bits | carried;
    carried = limb << 1 << (63 - bits);
  }
  return carried;
}

// Where `b` is at most half as long as `a`: one product for each piece of `a`.
static void multiply_unbalanced(heff_limb *product, const heff_limb *a, size_t a_size, const heff_limb *b,
                                size_t b_size) {
  heff_limb *part = new_limbs(2 * b_size);
  memset(product, 0, (a_size + b_size) * sizeof(heff_limb));
  for (size_t at = 0; at < a_size; at += b_size) {
    size_t size = a_size - at < b_size ? a_size - at : b_size;
    heff_limbs_mul(part, a + at, size, b, b_size);
    heff_limbs_add(product + at, product + at, a_size + b_size - at, part, size + b_size);
  }
  free(part);
}

static void multiply_by_halves(heff_limb *product, const heff_limb *a, size_t a_size, const heff_limb *b,
                               size_t b_size) {
  size_t half = (a_size + 1) / 2, size = a_size + b_size, middle_size = 2 * half + 2;
  heff_limb *middle = new_limbs(2 * middle_size), *a_sum = middle + middle_size, *b_sum = a_sum + half + 1;
  a_sum[half] = heff_limbs_add(a_sum, a, half, a + half, a_size - half);
  b_sum[half] = heff_limbs_add(b_sum, b, half, b + half, b_size - half);
  heff_limbs_mul(middle, a_sum, half + 1, b_sum, half + 1);
  heff_limbs_mul(product, a, half, b, half);
  heff_limbs_mul(product + 2 * half, a + half, a_size - half, b + half, b_size - half);
  heff_limbs_sub(middle, middle, middle_size, product, 2 * half);
  heff_limbs_sub(middle, middle, middle_size, product + 2 * half, size - 2 * half);
  heff_limbs_add(product + half, product + half, size - half, middle,
                 middle_size < size - half ? middle_size : size - half);
  free(middle);
}

void heff_limbs_mul(heff_limb *product, const heff_limb *a, size_t a_size, const heff_limb *b, size_t b_size) {
  if (a_size < b_size) {
    heff_limbs_mul(product, b, b_size, a, a_size); // NOLINT(readability-suspicious-call-argument)
  } else if (b_size < KARATSUBA_FROM) {
    product[a_size] = heff_limbs_scale(product, a, a_size, b[0], 0);
    for (size_t row = 1; row < b_size; row++) product[a_size + row] = add_multiple(product + row, a, a_size, b[row]);
  } else if (b_size <= (a_size + 1) / 2) {
    multiply_unbalanced(product, a, a_size, b, b_size);
  } else {
    multiply_by_halves(product, a, a_size, b, b_size);
  }
}

// The two divisions below take a dividend of `size + count` limbs and a divisor of `size` with its top bit set. They
// write `count` limbs of the quotient, give its top bit, and leave the remainder in the dividend.

static heff_limb divide_long(heff_limb *quotient, size_t count, heff_limb *a, const heff_limb *b, size_t size) {
  heff_limb top = heff_limbs_compare(a + count, b, size) >= 0, leading = b[size - 1];
  if (top) heff_limbs_sub(a + count, a + count, size, b, size);
  while (count-- > 0) {
    heff_limb *window = a + count, high = window[size], guess = ~(heff_limb)0, unused;
    if (high < leading) guess = divide_wide(high, window[size - 1], leading, &unused);
    // The guess is at most two too large.
    for (high -= subtract_multiple(window, b, size, guess); high != 0; guess--) {
      high += heff_limbs_add(window, window, size, b, size);
    }
    quotient[count] = guess;
  }
  return top;
}

static heff_limb divide_by_halves(heff_limb *quotient, size_t count, heff_limb *a, const heff_limb *b, size_t size) {
  if (count < RECURSIVE_DIVISION_FROM || size < RECURSIVE_DIVISION_FROM) return divide_long(quotient, count, a, b, size);
  if (count >= size) {
    size_t low = count / 2;
    heff_limb top = divide_by_halves(quotient + low, count - low, a + low, b, size);
    divide_by_halves(quotient, low, a, b, size);
    return top;
  }
  // Guess from as many leading limbs of the divisor as the quotient has, then correct for the others.
  size_t ignored = size - count;
  heff_limb top = divide_by_halves(quotient, count, a + ignored, b + ignored, count);
  heff_limb *product = new_limbs(size), one = 1;
  heff_limbs_mul(product, quotient, count, b, ignored);
  heff_limb borrow = heff_limbs_sub(a, a, size, product, size);
  free(product);
  if (top) borrow += heff_limbs_sub(a + count, a + count, ignored, b, ignored);
  while (borrow) {
    top -= heff_limbs_sub(quotient, quotient, count, &one, 1);
    borrow -= heff_limbs_add(a, a, size, b, size);
  }
  return top;
}

void heff_limbs_divide(heff_limb *quotient, heff_limb *remainder, const heff_limb *a, size_t a_size,
                       const heff_limb *b, size_t b_size) {
  if (b_size == 1) {
    remainder[0] = heff_limbs_shrink(quotient, a, a_size, b[0]);
    return;
  }
  unsigned shift = (unsigned)__builtin_clzll(b[b_size - 1]);
  heff_limb *dividend = new_limbs(a_size + 1 + b_size), *divisor = dividend + a_size + 1;
  dividend[a_size] = heff_limbs_left(dividend, a, a_size, shift);
  heff_limbs_left(divisor, b, b_size, shift);
  divide_by_halves(quotient, a_size + 1 - b_size, dividend, divisor, b_size);
  heff_limbs_right(remainder, dividend, b_size, shift);
  free(dividend);
}
