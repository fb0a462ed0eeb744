// The primitives of numbers, and how each kind is boxed as a value.
#ifndef HEFF_NUMBERS_H
#define HEFF_NUMBERS_H

#include "heff.h"

// ---- Int: an immediate whenever it fits in 63 bits, else a sign and 64-bit limbs

typedef struct {
  heff_header header;
  long long length;
  uint64_t limbs[];
} heff_big;

// The last argument of an operation says which operands it takes over. It only reads the others.
enum { HEFF_FIRST = 1, HEFF_SECOND = 2, HEFF_BOTH = 3 };

HEFF_COLD heff heff_big_add(heff a, heff b, int taken);
HEFF_COLD heff heff_big_sub(heff a, heff b, int taken);
HEFF_COLD heff heff_big_mul(heff a, heff b, int taken);
HEFF_COLD heff heff_big_div(heff a, heff b, int taken);
HEFF_COLD heff heff_big_mod(heff a, heff b, int taken);
HEFF_COLD heff heff_big_bitwise(heff a, heff b, int taken, char operation);
HEFF_COLD heff heff_big_shift(heff a, heff count, int taken, bool left);
HEFF_COLD int heff_big_compare(heff a, heff b, int taken);
HEFF_COLD heff heff_big_of_word(uint64_t magnitude, bool negative);
HEFF_COLD uint64_t heff_big_low_bits(heff a);
HEFF_COLD double heff_big_to_float(heff a);
HEFF_COLD heff heff_big_of_float(double whole);
HEFF_COLD void heff_big_drop(heff a);
heff heff_int_bit_length(heff a);
heff heff_int_show(heff a);
heff heff_int_parse(heff text);

HEFF_INLINE bool heff_are_small(heff a, heff b) { return HEFF_LIKELY(!heff_is_object(a | b)); }

HEFF_BULKY void heff_drop_int(heff a) {
  if (HEFF_RARELY(heff_is_object(a))) heff_big_drop(a);
}

HEFF_BULKY void heff_dup_int(heff a) {
  if (HEFF_RARELY(heff_is_object(a))) heff_dup(a);
}

HEFF_INLINE heff heff_int(int64_t number) {
  heff small;
  if (HEFF_LIKELY(!__builtin_add_overflow(number, number, &small))) return small;
  return heff_big_of_word(number < 0 ? -(uint64_t)number : (uint64_t)number, number < 0);
}

HEFF_INLINE heff heff_unsigned(uint64_t number) {
  return HEFF_LIKELY(number >> 62 == 0) ? HEFF_INT(number) : heff_big_of_word(number, false);
}

HEFF_INLINE uint64_t heff_low_bits(heff a) {
  return HEFF_RARELY(heff_is_object(a)) ? heff_big_low_bits(a) : (uint64_t)(a >> 1);
}

// The nearest number that has 64 bits, or near enough to be out of any range.
HEFF_INLINE int64_t heff_clamp(heff a) {
  if (HEFF_LIKELY(!heff_is_object(a))) return a >> 1;
  return heff_cell_tag(a) == HEFF_NEGATIVE ? INT64_MIN / 2 : INT64_MAX / 2;
}

HEFF_BULKY heff heff_int_add(heff a, heff b, int taken) {
  heff sum;
  if (heff_are_small(a, b) && HEFF_LIKELY(!__builtin_add_overflow(a, b, &sum))) return sum;
  return heff_big_add(a, b, taken);
}

HEFF_BULKY heff heff_int_sub(heff a, heff b, int taken) {
  heff difference;
  if (heff_are_small(a, b) && HEFF_LIKELY(!__builtin_sub_overflow(a, b, &difference))) return difference;
  return heff_big_sub(a, b, taken);
}

HEFF_BULKY heff heff_int_mul(heff a, heff b, int taken) {
  heff product;
  if (heff_are_small(a, b) && HEFF_LIKELY(!__builtin_mul_overflow(a, b >> 1, &product))) return product;
  return heff_big_mul(a, b, taken);
}

// These two need a positive divisor.
HEFF_INLINE heff heff_small_div(heff a, heff b) {
  heff sign = a >> 63;
  return HEFF_INT((heff)((uint64_t)((a >> 1) ^ sign) / (uint64_t)(b >> 1)) ^ sign);
}

HEFF_INLINE heff heff_small_mod(heff a, heff b) {
  if (__builtin_constant_p(b) && (b & (b - 1)) == 0) return a & (b - 1);
  if (HEFF_LIKELY(a >= 0)) return (heff)((uint64_t)a % (uint64_t)b);
  heff remainder = a % b;
  return remainder < 0 ? remainder + b : remainder;
}

HEFF_BULKY heff heff_int_div(heff a, heff b, int taken) {
  return heff_are_small(a, b) && HEFF_LIKELY(b > 0) ? heff_small_div(a, b) : heff_big_div(a, b, taken);
}
HEFF_BULKY heff heff_int_mod(heff a, heff b, int taken) {
  return heff_are_small(a, b) && HEFF_LIKELY(b > 0) ? heff_small_mod(a, b) : heff_big_mod(a, b, taken);
}

// Against a small Int, a big one needs only its sign.
HEFF_BULKY bool heff_is_below(heff a, heff small) {
  return HEFF_RARELY(heff_is_object(a)) ? heff_cell_tag(a) == HEFF_NEGATIVE : a < small;
}
HEFF_BULKY bool heff_is_above(heff a, heff small) {
  return HEFF_RARELY(heff_is_object(a)) ? heff_cell_tag(a) == HEFF_POSITIVE : a > small;
}

// A sum of a few such small Ints is small.
HEFF_INLINE bool heff_is_modest(heff a) { return (uint64_t)a + (1ULL << 58) < 1ULL << 59; }
HEFF_INLINE heff heff_least(heff a, heff b) { return a < b ? a : b; }

HEFF_BULKY heff heff_int_eq(heff a, heff b, int taken) {
  return heff_bool(heff_are_small(a, b) ? a == b : heff_big_compare(a, b, taken) == 0);
}
HEFF_BULKY heff heff_int_lt(heff a, heff b, int taken) {
  return heff_bool(heff_are_small(a, b) ? a < b : heff_big_compare(a, b, taken) < 0);
}
HEFF_BULKY heff heff_int_le(heff a, heff b, int taken) {
  return heff_bool(heff_are_small(a, b) ? a <= b : heff_big_compare(a, b, taken) <= 0);
}
HEFF_BULKY heff heff_int_and(heff a, heff b, int taken) {
  return heff_are_small(a, b) ? a & b : heff_big_bitwise(a, b, taken, '&');
}
HEFF_BULKY heff heff_int_or(heff a, heff b, int taken) {
  return heff_are_small(a, b) ? a | b : heff_big_bitwise(a, b, taken, '|');
}
HEFF_BULKY heff heff_int_xor(heff a, heff b, int taken) {
  return heff_are_small(a, b) ? a ^ b : heff_big_bitwise(a, b, taken, '^');
}

HEFF_INLINE heff heff_small_shl(heff a, heff count) { return (heff)((uint64_t)a << (count >> 1)); }
HEFF_INLINE heff heff_small_shr(heff a, heff count) { return (a >> (count >> 1)) & -2; }
HEFF_INLINE bool heff_can_shift(heff count) { return HEFF_LIKELY((uint64_t)count < HEFF_INT(64)); }
HEFF_INLINE bool heff_can_shift_left(heff a, heff count) {
  return heff_can_shift(count) && HEFF_LIKELY(heff_small_shl(a, count) >> (count >> 1) == a);
}

HEFF_BULKY heff heff_int_shl(heff a, heff count, int taken) {
  if (heff_are_small(a, count) && heff_can_shift_left(a, count)) return heff_small_shl(a, count);
  return heff_big_shift(a, count, taken, true);
}

HEFF_BULKY heff heff_int_shr(heff a, heff count, int taken) {
  if (heff_are_small(a, count) && heff_can_shift(count)) return heff_small_shr(a, count);
  return heff_big_shift(a, count, taken, false);
}

HEFF_INLINE double heff_int_to_float(heff a) {
  return HEFF_RARELY(heff_is_object(a)) ? heff_big_to_float(a) : (double)(a >> 1);
}

HEFF_INLINE heff heff_float_floor(double x) {
  if (HEFF_RARELY(!(__builtin_fabs(x) < 0x1p62))) return heff_big_of_float(x);
  heff whole = (heff)x;
  return HEFF_INT(whole - ((double)whole > x));
}

// ---- Boxes. `box` gives a new value, `unbox` reads one, and `take` reads one and lets go of it.

HEFF_COLD heff heff_box(uint64_t bits);

HEFF_INLINE heff heff_float_as_word(double x) { return (union { double x; heff word; }){.x = x}.word; }
HEFF_INLINE double heff_word_as_float(heff word) { return (union { double x; heff word; }){.word = word}.x; }
HEFF_INLINE heff heff_box_float32(float x) { return HEFF_INT((union { float x; uint32_t bits; }){.x = x}.bits); }
HEFF_INLINE float heff_unbox_float32(heff value) {
  return (union { float x; uint32_t bits; }){.bits = (uint32_t)(value >> 1)}.x;
}
HEFF_INLINE float heff_take_float32(heff value) { return heff_unbox_float32(value); }

// Adding one to the top three bits of the exponent clears the middle one for zero, the infinities, NaN and all
// magnitudes from 1e-77 to 1e77. A rotation makes that bit the lowest, so these are immediates.
HEFF_BULKY heff heff_box_float(double x) {
  uint64_t bits = (uint64_t)heff_float_as_word(x), biased = bits + (1ULL << 60);
  heff value = (heff)(biased << 3 | biased >> 61);
  return HEFF_RARELY(heff_is_object(value)) ? heff_box(bits) : value;
}

HEFF_BULKY double heff_unbox_float(heff value) {
  if (HEFF_RARELY(heff_is_object(value))) return heff_word_as_float(HEFF_FIELD(value, 0));
  return heff_word_as_float((heff)(((uint64_t)value >> 3 | (uint64_t)value << 61) - (1ULL << 60)));
}

HEFF_BULKY double heff_take_float(heff value) {
  double x = heff_unbox_float(value);
  heff_drop_int(value);
  return x;
}

HEFF_INLINE heff heff_box_word(int64_t word) {
  heff value;
  return __builtin_add_overflow(word, word, &value) ? heff_box((uint64_t)word) : value;
}

HEFF_INLINE int64_t heff_unbox_word(heff value) { return heff_is_object(value) ? HEFF_FIELD(value, 0) : value >> 1; }

// ---- Fixed-width integers

#define HEFF_FIXED(name, type, bits, is_signed)                                                                        \
  HEFF_INLINE heff heff_box_##name(type a) { return (bits) < 64 ? HEFF_INT(a) : heff_box_word((int64_t)a); }           \
  HEFF_INLINE type heff_unbox_##name(heff a) { return (type)((bits) < 64 ? a >> 1 : heff_unbox_word(a)); }             \
  HEFF_INLINE type heff_take_##name(heff a) {                                                                          \
    type number = heff_unbox_##name(a);                                                                                \
    if ((bits) == 64) heff_drop(a);                                                                                    \
    return number;                                                                                                     \
  }                                                                                                                    \
  HEFF_INLINE type heff_##name##_add(type a, type b) { return (type)((uint64_t)a + (uint64_t)b); }                     \
  HEFF_INLINE type heff_##name##_sub(type a, type b) { return (type)((uint64_t)a - (uint64_t)b); }                     \
  HEFF_INLINE type heff_##name##_mul(type a, type b) { return (type)((uint64_t)a * (uint64_t)b); }                     \
  HEFF_INLINE type heff_##name##_div(type a, type b) {                                                                 \
    return (type)(b == 0 ? 0 : (is_signed) && b == (type)-1 ? (type)(0 - (uint64_t)a) : a / b);                        \
  }                                                                                                                    \
  HEFF_INLINE type heff_##name##_rem(type a, type b) {                                                                 \
    return (type)(b == 0 ? a : (is_signed) && b == (type)-1 ? 0 : a % b);                                              \
  }                                                                                                                    \
  HEFF_INLINE type heff_##name##_shift(type a, type count, bool left) {                                                \
    bool negative = (is_signed) && count >> ((bits) - 1);                                                              \
    uint64_t by = (negative ? 0 - (uint64_t)count : (uint64_t)count) % (bits);                                         \
    return (type)(left != negative ? (type)((uint64_t)a << by) : a >> by);                                             \
  }                                                                                                                    \
  HEFF_INLINE type heff_##name##_shl(type a, type count) { return heff_##name##_shift(a, count, true); }               \
  HEFF_INLINE type heff_##name##_shr(type a, type count) { return heff_##name##_shift(a, count, false); }              \
  HEFF_INLINE type heff_##name##_from_int(heff a) { return (type)heff_low_bits(a); }                                   \
  HEFF_INLINE heff heff_##name##_to_int(type a) {                                                                      \
    return (bits) < 64 ? HEFF_INT(a) : (is_signed) ? heff_int((int64_t)a) : heff_unsigned((uint64_t)a);                \
  }                                                                                                                    \
  HEFF_INLINE heff heff_##name##_pop_count(type a) {                                                                   \
    return HEFF_INT(__builtin_popcountll((uint64_t)a << (64 - (bits))));                                               \
  }

HEFF_FIXED(int8, int8_t, 8, true)
HEFF_FIXED(int16, int16_t, 16, true)
HEFF_FIXED(int32, int32_t, 32, true)
HEFF_FIXED(int64, int64_t, 64, true)
HEFF_FIXED(uint8, uint8_t, 8, false)
HEFF_FIXED(uint16, uint16_t, 16, false)
HEFF_FIXED(uint32, uint32_t, 32, false)
HEFF_FIXED(uint64, uint64_t, 64, false)

#define heff_rune_to_int heff_int32_to_int
#define heff_rune_from_int heff_int32_from_int

// ---- Floats

#define heff_float_sin __builtin_sin
#define heff_float_cos __builtin_cos
#define heff_float_tan __builtin_tan
#define heff_float_asin __builtin_asin
#define heff_float_acos __builtin_acos
#define heff_float_atan __builtin_atan
#define heff_float_exp __builtin_exp
#define heff_float_log __builtin_log
#define heff_float_atan2 __builtin_atan2
#define heff_float_pow __builtin_pow
#define heff_float_sqrt __builtin_sqrt
#define heff_float32_sqrt __builtin_sqrtf

HEFF_INLINE double heff_float_neg(double x) { return -x; }
HEFF_INLINE float heff_float32_neg(float x) { return -x; }
HEFF_INLINE float heff_float_narrow(double x) { return (float)x; }
HEFF_INLINE double heff_float_widen(float x) { return x; }
HEFF_INLINE heff heff_float_to_bits(double x) {
  return heff_unsigned(__builtin_isnan(x) ? 0x7FF8ULL << 48 : (uint64_t)heff_float_as_word(x));
}
HEFF_INLINE heff heff_float32_to_bits(float x) {
  return __builtin_isnan(x) ? HEFF_INT(0x7FC00000) : heff_box_float32(x);
}
HEFF_INLINE double heff_float_from_bits(heff bits) { return heff_word_as_float((heff)heff_low_bits(bits)); }
HEFF_INLINE float heff_float32_from_bits(heff bits) {
  return heff_unbox_float32(HEFF_INT((uint32_t)heff_low_bits(bits)));
}

heff heff_float_show(double x);
heff heff_float32_show(float x);
double heff_float_parse(heff text);
float heff_float32_parse(heff text);

// ---- The rest

HEFF_INLINE heff heff_keep(heff value) {
  __asm__ volatile("" : "+r"(value) : : "memory");
  return value;
}

HEFF_INLINE heff heff_disguise(heff value) { return value; }

heff heff_alike(heff a, heff b);

HEFF_INLINE heff heff_on_windows(heff unit) { return (void)unit, heff_bool(false); }

#endif
