// Numbers to and from decimal text.
#include "internal.h"

#include <math.h>

// A chunk is the digits that always fit in a small Int.
enum { CHUNK_DIGITS = 18, MOST_LEVELS = 48, SPLIT_FROM_LIMBS = 24 };
#define CHUNK 1000000000000000000LL

char *heff_digits(char *end, uint64_t number) {
  // Two at a time, so that there are half as many long divisions to wait for.
  for (; number >= 100; number /= 100) {
    unsigned pair = (unsigned)(number % 100);
    *--end = (char)('0' + pair % 10);
    *--end = (char)('0' + pair / 10);
  }
  *--end = (char)('0' + number % 10);
  if (number >= 10) *--end = (char)('0' + number / 10);
  return end;
}

// A long number is split at a power of ten: level `n` has 2^n chunks of digits. A power is 0 until it is needed.
static heff power_of_ten(heff *powers, int level) {
  if (level == 0) return HEFF_INT(CHUNK);
  if (!powers[level]) {
    heff root = power_of_ten(powers, level - 1);
    powers[level] = heff_int_mul(root, root, 0);
  }
  return powers[level];
}

static void drop_powers(heff *powers) {
  for (int level = 0; level < MOST_LEVELS; level++) heff_drop(powers[level]);
}

// The highest level with fewer than that many digits.
static int level_below(size_t digits) {
  int level = 0;
  while ((size_t)CHUNK_DIGITS << (level + 1) < digits) level++;
  return level;
}

// Takes a number that is not negative, and writes its digits over the zeros before `end`.
static void write_digits(char *end, heff number, heff *powers) {
  if (!heff_is_object(number)) {
    if (number != 0) heff_digits(end, heff_index(number));
    return;
  }
  size_t size = (size_t)HEFF_AS(heff_big, number)->length;
  if (size < SPLIT_FROM_LIMBS) {
    heff_limb limbs[SPLIT_FROM_LIMBS];
    memcpy(limbs, HEFF_AS(heff_big, number)->limbs, size * sizeof(heff_limb));
    for (; size > 0; end -= CHUNK_DIGITS) {
      heff_digits(end, heff_limbs_shrink(limbs, limbs, size, CHUNK));
      if (limbs[size - 1] == 0) size--;
    }
  } else {
    int level = level_below(size * 13);
    heff high, low;
    heff_int_divide(number, power_of_ten(powers, level), &high, &low);
    write_digits(end, low, powers);
    write_digits(end - ((size_t)CHUNK_DIGITS << level), high, powers);
  }
  heff_drop(number);
}

heff heff_int_show(heff a) {
  if (!heff_is_object(a)) {
    char text[24], *end = text + sizeof text, *start = heff_digits(end, (uint64_t)(a < 0 ? -(a >> 1) : a >> 1));
    if (a < 0) *--start = '-';
    return heff_string(start, (size_t)(end - start));
  }
  bool negative = heff_cell_tag(a) == HEFF_NEGATIVE;
  size_t room = 20 * (size_t)HEFF_AS(heff_big, a)->length + 2;
  heff string = heff_string_new(room), powers[MOST_LEVELS] = {0};
  char *start = memset(heff_bytes(string), '0', room), *end = start + room;
  write_digits(end, negative ? heff_int_sub(0, a, 0) : heff_dup(a), powers);
  drop_powers(powers);
  while (*start == '0') start++;
  if (negative) *--start = '-';
  memmove(heff_bytes(string), start, (size_t)(end - start));
  heff_set_length(string, (size_t)(end - start));
  return string;
}

static heff read_chunk(const char *digits, size_t count) {
  heff number = 0;
  for (size_t index = 0; index < count; index++) number = 10 * number + (digits[index] - '0');
  return HEFF_INT(number);
}

static heff read_digits(const char *digits, size_t count, heff *powers) {
  if (count <= CHUNK_DIGITS) return read_chunk(digits, count);
  int level = level_below(count);
  size_t low = (size_t)CHUNK_DIGITS << level;
  heff high = heff_int_mul(read_digits(digits, count - low, powers), power_of_ten(powers, level), HEFF_FIRST);
  return heff_int_add(high, read_digits(digits + count - low, low, powers), HEFF_BOTH);
}

heff heff_int_parse(heff text) {
  bool negative = heff_bytes(text)[0] == '-';
  size_t count = heff_length(text) - negative;
  if (count <= CHUNK_DIGITS) return (negative ? -1 : 1) * read_chunk(heff_bytes(text) + negative, count);
  heff powers[MOST_LEVELS] = {0}, magnitude = read_digits(heff_bytes(text) + negative, count, powers);
  drop_powers(powers);
  return negative ? heff_int_sub(0, magnitude, HEFF_SECOND) : magnitude;
}

// 5^27 is the largest power of five in a limb.
static heff_limb power_of_five(int exponent) {
  heff_limb power = 1;
  for (heff_limb left = exponent < 27 ? exponent : 27, square = 5; left > 0; left >>= 1, square *= square) {
    if (left & 1) power *= square;
  }
  return power;
}

// number * 2^twos * 5^fives, which must be below 2^64, exactly and then rounded to odd.
static uint64_t scale_to_odd(uint64_t number, int twos, int fives) {
  if (0 <= fives && fives <= 27 && -128 < twos && twos <= 0) {
    heff_wide scaled = (heff_wide)number * power_of_five(fives), kept = scaled >> -twos;
    return (uint64_t)kept | (kept << -twos != scaled);
  }
  heff_limb limbs[20] = {0};
  size_t size = twos > 0 ? (size_t)twos / 64 + 2 : 2;
  limbs[size - 1] = heff_limbs_left(&limbs[size - 2], &number, 1, twos > 0 ? (unsigned)twos % 64 : 0);
  bool inexact = false;
  for (int left = fives; left > 0; left -= 27, size++) {
    limbs[size] = heff_limbs_scale(limbs, limbs, size, power_of_five(left), 0);
  }
  for (int left = -fives; left > 0; left -= 27) inexact |= heff_limbs_shrink(limbs, limbs, size, power_of_five(left)) != 0;
  size_t dropped = twos < 0 ? (size_t)-twos : 0;
  for (size_t index = 0; index < dropped / 64; index++) inexact |= limbs[index] != 0;
  heff_limb *kept = limbs + dropped / 64;
  inexact |= heff_limbs_right(kept, kept, 2, dropped % 64) != 0;
  return kept[0] | inexact;
}

// The shortest digits, and of those the nearest, that read back as significand * 2^twos. This is Giulietti's
// Schubfach method: at the scale of the gap between floats, at most two candidates of each length can do.
static uint64_t shortest_digits(uint64_t significand, int twos, bool narrow_below, int *exponent) {
  int tens = *exponent = (twos * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
  uint64_t odd = significand & 1;
  uint64_t low = scale_to_odd(4 * significand - 2 + narrow_below, twos - tens, -tens) + odd;
  uint64_t exact = scale_to_odd(4 * significand, twos - tens, -tens);
  uint64_t high = scale_to_odd(4 * significand + 2, twos - tens, -tens) - odd;
  uint64_t below = exact / 4, round = below / 10 * 10;
  if (below >= 10 && (low <= 4 * round) != (4 * round + 40 <= high)) return low <= 4 * round ? round : round + 10;
  if ((low <= 4 * below) != (4 * below + 4 <= high)) return low <= 4 * below ? below : below + 1;
  return below + (exact > 4 * below + 2 || (exact == 4 * below + 2 && below % 2 == 1));
}

static heff lay_out_float(bool negative, uint64_t number, int exponent) {
  for (; number % 10 == 0; number /= 10) exponent++;
  char buffer[24], *end = buffer + sizeof buffer;
  const char *digits = heff_digits(end, number);
  int count = (int)(end - digits), point = count + exponent;
  bool scientific = point > 21 || point < -5;
  char text[48], *next = text;
  if (negative) *next++ = '-';
  int whole = scientific ? 1 : point;
  for (int index = whole > 0 ? 0 : whole - 1; index < count || index <= whole; index++) {
    if (index == whole) *next++ = '.';
    *next++ = (char)(index >= 0 && index < count ? digits[index] : '0');
  }
  if (scientific) next += snprintf(next, 8, "e%d", point - 1);
  return heff_string(text, (size_t)(next - text));
}

// Takes the precision in bits, and the exponent of the least float.
static heff show_float(double x, int precision, int least) {
  if (isnan(x)) return heff_text("NaN");
  if (isinf(x)) return heff_text(x < 0 ? "-Infinity" : "Infinity");
  if (x == 0) return heff_text(signbit(x) ? "-0.0" : "0.0");
  int twos = ilogb(x) + 1 - precision, exponent;
  if (twos < least) twos = least;
  uint64_t significand = (uint64_t)ldexp(fabs(x), -twos);
  bool narrow_below = twos > least && significand == (uint64_t)1 << (precision - 1);
  uint64_t digits = shortest_digits(significand, twos, narrow_below, &exponent);
  return lay_out_float(x < 0, digits, exponent);
}

heff heff_float_show(double x) { return show_float(x, 53, -1074); }
heff heff_float32_show(float x) { return show_float(x, 24, -149); }

double heff_float_parse(heff text) {
  char *copy = heff_c_string(text);
  double x = strtod(copy, NULL);
  free(copy);
  return x;
}

float heff_float32_parse(heff text) {
  char *copy = heff_c_string(text);
  float x = strtof(copy, NULL);
  free(copy);
  return x;
}
