// The slow paths of Int: signs, bits and conversions, over the magnitudes of limbs.c.
#include "internal.h"

#include <math.h>

// Any Int as a sign and a magnitude with no leading zero. A small one keeps its limb here.
typedef struct {
  const heff_limb *limbs;
  size_t size;
  bool negative;
  heff_limb small;
} signed_view;

static void view_int(signed_view *view, heff a) {
  if (heff_is_object(a)) {
    heff_big *big = HEFF_AS(heff_big, a);
    *view = (signed_view){big->limbs, (size_t)big->length, big->header.tag == HEFF_NEGATIVE, 0};
  } else {
    *view = (signed_view){&view->small, a != 0, a < 0, (heff_limb)(a < 0 ? -(a >> 1) : a >> 1)};
  }
}

#define VIEW(name, value) signed_view name; view_int(&(name), value)

static heff_big *new_big(size_t size) {
  heff_big *big = HEFF_AS(heff_big, heff_new(HEFF_POSITIVE, size + 1));
  big->length = (long long)size;
  return big;
}

// Trims the limbs, and gives an immediate if the number fits in one.
static heff finish_big(heff_big *big, bool negative) {
  while (big->length > 0 && big->limbs[big->length - 1] == 0) big->length--;
  heff_limb low = big->length > 0 ? big->limbs[0] : 0;
  if (big->length > 1 || low >= ((heff_limb)1 << 62) + negative) {
    big->header.tag = negative ? HEFF_NEGATIVE : HEFF_POSITIVE;
    return HEFF_OBJECT(big);
  }
  heff_free(HEFF_OBJECT(big), big->header.size);
  return HEFF_INT(negative ? -(heff)low : (heff)low);
}

static heff after_taking(heff result, heff a, heff b, int taken) {
  if (taken & HEFF_FIRST) heff_drop(a);
  if (taken & HEFF_SECOND) heff_drop(b);
  return result;
}

HEFF_COLD void heff_big_drop(heff a) { heff_drop(a); }

HEFF_COLD heff heff_big_of_word(uint64_t magnitude, bool negative) {
  heff_big *big = new_big(1);
  big->limbs[0] = magnitude;
  return finish_big(big, negative);
}

HEFF_COLD uint64_t heff_big_low_bits(heff a) {
  heff_limb low = HEFF_AS(heff_big, a)->limbs[0];
  return heff_cell_tag(a) == HEFF_NEGATIVE ? -low : low;
}

static int compare_magnitudes(const signed_view *x, const signed_view *y) {
  if (x->size != y->size) return x->size < y->size ? -1 : 1;
  return heff_limbs_compare(x->limbs, y->limbs, x->size);
}

HEFF_COLD int heff_big_compare(heff a, heff b, int taken) {
  VIEW(x, a);
  VIEW(y, b);
  int order = x.negative != y.negative ? 1 : compare_magnitudes(&x, &y);
  return (int)after_taking(x.negative ? -order : order, a, b, taken);
}

static heff add_or_subtract(heff a, heff b, int taken, bool subtract) {
  VIEW(x, a);
  VIEW(y, b);
  y.negative ^= subtract;
  bool swapped = compare_magnitudes(&x, &y) < 0;
  const signed_view *large = swapped ? &y : &x, *small = swapped ? &x : &y;
  heff_big *result = new_big(large->size + 1);
  result->limbs[large->size] = (x.negative == y.negative ? heff_limbs_add : heff_limbs_sub)(
      result->limbs, large->limbs, large->size, small->limbs, small->size);
  return after_taking(finish_big(result, large->negative), a, b, taken);
}

HEFF_COLD heff heff_big_add(heff a, heff b, int taken) { return add_or_subtract(a, b, taken, false); }
HEFF_COLD heff heff_big_sub(heff a, heff b, int taken) { return add_or_subtract(a, b, taken, true); }

HEFF_COLD heff heff_big_mul(heff a, heff b, int taken) {
  if (a == 0 || b == 0) return after_taking(0, a, b, taken);
  VIEW(x, a);
  VIEW(y, b);
  heff_big *product = new_big(x.size + y.size);
  heff_limbs_mul(product->limbs, x.limbs, x.size, y.limbs, y.size);
  return after_taking(finish_big(product, x.negative != y.negative), a, b, taken);
}

void heff_int_divide(heff a, heff b, heff *quotient, heff *remainder) {
  VIEW(x, a);
  VIEW(y, b);
  if (!heff_is_object(a | b)) {
    *quotient = heff_int((a >> 1) / (b >> 1));
    *remainder = HEFF_INT((a >> 1) % (b >> 1));
  } else if (x.size < y.size) {
    *quotient = 0;
    *remainder = heff_dup(a);
  } else {
    heff_big *whole = new_big(x.size - y.size + 1), *rest = new_big(y.size);
    heff_limbs_divide(whole->limbs, rest->limbs, x.limbs, x.size, y.limbs, y.size);
    *quotient = finish_big(whole, x.negative != y.negative);
    *remainder = finish_big(rest, x.negative);
  }
  if (*remainder != 0 && x.negative != y.negative) {
    *quotient = heff_int_sub(*quotient, HEFF_INT(1), HEFF_FIRST);
    *remainder = heff_int_add(*remainder, b, HEFF_FIRST);
  }
}

HEFF_COLD heff heff_big_div(heff a, heff b, int taken) {
  heff quotient = 0, remainder = 0;
  if (b != 0) heff_int_divide(a, b, &quotient, &remainder);
  heff_drop(remainder);
  return after_taking(quotient, a, b, taken);
}

HEFF_COLD heff heff_big_mod(heff a, heff b, int taken) {
  if (b == 0) return after_taking(heff_dup(a), a, b, taken);
  heff quotient, remainder;
  heff_int_divide(a, b, &quotient, &remainder);
  heff_drop(quotient);
  return after_taking(remainder, a, b, taken);
}

// One limb of a negation in two's complement, taken from the lowest up, with a carry that starts true.
static heff_limb negate_if(bool negative, heff_limb limb, bool *carry) {
  if (!negative) return limb;
  heff_limb negated = ~limb + *carry;
  *carry = *carry && limb == 0;
  return negated;
}

static heff_limb combine_bits(heff_limb x, heff_limb y, char operation) {
  return operation == '&' ? x & y : operation == '|' ? x | y : x ^ y;
}

HEFF_COLD heff heff_big_bitwise(heff a, heff b, int taken, char operation) {
  VIEW(x, a);
  VIEW(y, b);
  size_t size = (x.size > y.size ? x.size : y.size) + 1;
  bool negative = combine_bits(x.negative, y.negative, operation), x_carry = true, y_carry = true, carry = true;
  heff_big *result = new_big(size);
  for (size_t index = 0; index < size; index++) {
    heff_limb x_limb = negate_if(x.negative, index < x.size ? x.limbs[index] : 0, &x_carry);
    heff_limb y_limb = negate_if(y.negative, index < y.size ? y.limbs[index] : 0, &y_carry);
    result->limbs[index] = negate_if(negative, combine_bits(x_limb, y_limb, operation), &carry);
  }
  return after_taking(finish_big(result, negative), a, b, taken);
}

static heff shift_left(const signed_view *x, size_t bits) {
  if (x->size == 0) return 0;
  size_t whole = bits / 64;
  heff_big *result = new_big(x->size + whole + 1);
  memset(result->limbs, 0, whole * sizeof(heff_limb));
  result->limbs[whole + x->size] = heff_limbs_left(result->limbs + whole, x->limbs, x->size, bits % 64);
  return finish_big(result, x->negative);
}

// Also says whether any set bit fell off. Rounds the magnitude down.
static heff shift_right(const signed_view *x, size_t bits, bool *inexact) {
  size_t whole = bits / 64 < x->size ? bits / 64 : x->size;
  heff_big *result = new_big(x->size - whole);
  *inexact = heff_limbs_right(result->limbs, x->limbs + whole, x->size - whole, bits % 64) != 0;
  for (size_t index = 0; index < whole && !*inexact; index++) *inexact = x->limbs[index] != 0;
  return finish_big(result, x->negative);
}

HEFF_COLD heff heff_big_shift(heff a, heff count, int taken, bool left) {
  VIEW(x, a);
  int64_t bits = left ? heff_clamp(count) : -heff_clamp(count);
  bool inexact = false;
  heff result = bits >= 0 ? shift_left(&x, (size_t)bits) : shift_right(&x, (size_t)-bits, &inexact);
  if (inexact && x.negative) result = heff_int_sub(result, HEFF_INT(1), HEFF_FIRST);
  return after_taking(result, a, count, taken);
}

heff heff_int_bit_length(heff a) {
  VIEW(x, a);
  return x.size == 0 ? 0 : HEFF_INT(64 * x.size - (size_t)__builtin_clzll(x.limbs[x.size - 1]));
}

HEFF_COLD double heff_big_to_float(heff a) {
  VIEW(x, a);
  // The leading 62 bits, rounded to odd, round as the whole number does.
  size_t dropped = heff_index(heff_int_bit_length(a)) - 62;
  bool negative = x.negative, inexact;
  x.negative = false;
  heff leading = shift_right(&x, dropped, &inexact) >> 1 | inexact;
  return ldexp((double)(negative ? -leading : leading), dropped < 2048 ? (int)dropped : 2048);
}

HEFF_COLD heff heff_big_of_float(double whole) {
  if (!isfinite(whole)) return 0;
  int exponent;
  heff leading = (heff)ldexp(frexp(whole, &exponent), 53);
  return heff_int_shl(HEFF_INT(leading), HEFF_INT(exponent - 53), 0);
}
