// The primitives of strings and arrays. Both are updated in place when they are unique.
#ifndef HEFF_SEQUENCES_H
#define HEFF_SEQUENCES_H

#include "heff.h"

// An index as an unsigned number, which is huge for a negative Int or a big one.
HEFF_INLINE uint64_t heff_index(heff index) { return (uint64_t)index >> 1 | (uint64_t)index << 63; }

// ---- Strings

// A *short* string has its length in its tag, and its bytes right after its header. Any other says where they are: after
// these fields, or, for a *view*, inside another string, which is no view.
//
// Lengths have a type that no field has, so that C knows that a store to an element leaves them alone.
typedef struct {
  heff_header header;
  long long length;
  char *bytes;
  union {
    long long capacity;
    heff viewed;
  };
} heff_string_object;

#define HEFF_LONG(string) HEFF_AS(heff_string_object, string)

HEFF_INLINE bool heff_is_short(heff string) { return heff_cell_tag(string) >= HEFF_SHORT_STRING; }

HEFF_INLINE char *heff_bytes(heff string) {
  return heff_is_short(string) ? (char *)&HEFF_FIELD(string, 0) : HEFF_LONG(string)->bytes;
}
HEFF_INLINE size_t heff_length(heff string) {
  return heff_is_short(string) ? (uint8_t)heff_cell_tag(string) : (size_t)HEFF_LONG(string)->length;
}
HEFF_INLINE void heff_set_length(heff string, size_t length) {
  if (heff_is_short(string)) HEFF_HEADER(string)->tag = (uint16_t)(HEFF_SHORT_STRING + length);
  else HEFF_LONG(string)->length = (long long)length;
}
// How long a unique string may become in place.
HEFF_INLINE size_t heff_capacity(heff string) {
  if (heff_cell_tag(string) == HEFF_STRING) return (size_t)HEFF_LONG(string)->capacity;
  return heff_is_short(string) ? 8 * (size_t)HEFF_HEADER(string)->size : 0;
}

// A new string with a copy of the bytes.
heff heff_string(const char *bytes, size_t length);
// A new empty string with room for that many bytes.
heff heff_string_new(size_t capacity);
// Takes a string, and gives a unique one with room for that many more bytes.
heff heff_string_reserve(heff string, size_t more);
// Takes a string, and gives it with the bytes at its end.
heff heff_string_extend(heff string, const char *bytes, size_t length);

heff heff_string_slice(heff string, heff from, heff to);
heff heff_string_append(heff left, heff right);
heff heff_string_eq_slowly(heff left, heff right);
heff heff_string_compare_slowly(heff left, heff right);
heff heff_string_find(heff needle, heff text, heff from);

HEFF_INLINE heff heff_string_length(heff string) { return HEFF_INT(heff_length(string)); }

HEFF_BULKY heff heff_string_byte(heff string, heff index) {
  uint64_t at = heff_index(index);
  return HEFF_LIKELY(at < heff_length(string)) ? HEFF_INT((uint8_t)heff_bytes(string)[at]) : HEFF_INT(-1);
}

HEFF_BULKY heff heff_string_push(heff string, heff byte) {
  size_t length = heff_length(string);
  if (HEFF_RARELY(!heff_is_unique(string) || length >= heff_capacity(string))) string = heff_string_reserve(string, 1);
  char *bytes = heff_bytes(string);
  heff_set_length(string, length + 1);
  bytes[length] = (char)heff_low_bits(byte);
  return string;
}

// Up to eight first bytes of a short string as a number, the first most significant.
HEFF_INLINE uint64_t heff_leading_bytes(heff string, size_t count) {
  uint64_t word;
  __builtin_memcpy(&word, &HEFF_FIELD(string, 0), sizeof word);
  return count < 8 ? __builtin_bswap64(word) >> 1 >> (63 - 8 * count) : __builtin_bswap64(word);
}

HEFF_INLINE bool heff_are_short(heff left, heff right) {
  return HEFF_LIKELY((heff_cell_tag(left) & heff_cell_tag(right)) >= HEFF_SHORT_STRING);
}

HEFF_BULKY heff heff_string_eq(heff left, heff right) {
  if (heff_are_short(left, right)) {
    size_t length = (uint8_t)heff_cell_tag(left);
    if (heff_cell_tag(left) != heff_cell_tag(right)) return heff_bool(false);
    if (heff_leading_bytes(left, length) != heff_leading_bytes(right, length)) return heff_bool(false);
    if (length <= 8) return heff_bool(true);
  }
  return heff_string_eq_slowly(left, right);
}

// Most comparisons are settled by the first word.
HEFF_BULKY heff heff_string_compare(heff left, heff right) {
  if (heff_are_short(left, right)) {
    size_t left_length = (uint8_t)heff_cell_tag(left), right_length = (uint8_t)heff_cell_tag(right);
    size_t common = left_length < right_length ? left_length : right_length;
    uint64_t a = heff_leading_bytes(left, common), b = heff_leading_bytes(right, common);
    if (a != b) return a < b ? HEFF_INT(-1) : HEFF_INT(1);
    if (common <= 8) return HEFF_INT((left_length > right_length) - (left_length < right_length));
  }
  return heff_string_compare_slowly(left, right);
}

HEFF_INLINE heff heff_string_hash(heff string, heff from, heff to) {
  uint32_t hash = 2166136261U;
  const char *bytes = heff_bytes(string);
  for (heff at = from >> 1; at < to >> 1; at++) hash = (hash ^ (uint8_t)bytes[at]) * 16777619U;
  return HEFF_INT(hash);
}

// ---- Arrays

// An array holds values until code that knows that they are 64-bit floats or integers stores one. From then on it
// is flat, which its tag says, and it is code that does not know that boxes and unboxes.
typedef struct {
  heff_header header;
  long long length, capacity;
  heff items[];
} heff_array_object;

#define HEFF_ITEMS(array) (HEFF_AS(heff_array_object, array)->items)

// At an index that is an Int in range.
#define HEFF_ITEM(array, index) (*(heff *)((char *)HEFF_ITEMS(array) + 4 * (index)))

HEFF_INLINE size_t heff_size(heff array) { return (size_t)HEFF_AS(heff_array_object, array)->length; }
HEFF_INLINE heff heff_array_length(heff array) { return HEFF_INT(heff_size(array)); }

heff heff_array_new(heff capacity);
heff heff_array_truncate(heff array, heff length);
heff heff_array_reserve(heff array, heff more);
heff heff_array_slice(heff array, heff from, heff to);
heff heff_array_append(heff left, heff right);
HEFF_FAILS heff heff_out_of_range(heff index, size_t length);
// The slow paths. The tag says whether the item is a value or the bits of a number.
HEFF_COLD heff heff_array_set_slowly(heff array, heff index, heff item, int tag);
HEFF_COLD heff heff_array_push_slowly(heff array, heff item, int tag);
HEFF_COLD heff heff_array_vacate_slowly(heff array, heff index);

HEFF_INLINE bool heff_is_writable(heff array, int tag) { return heff_is_unique(array) && heff_cell_tag(array) == tag; }

// Lends an element of an array that cannot be flat.
HEFF_BULKY heff heff_array_peek(heff array, heff index) {
  if (HEFF_RARELY(heff_index(index) >= heff_size(array))) return heff_out_of_range(index, heff_size(array));
  return HEFF_ITEMS(array)[heff_index(index)];
}

HEFF_BULKY heff heff_array_get(heff array, heff index) {
  heff item = heff_array_peek(array, index);
  if (HEFF_LIKELY(heff_cell_tag(array) == HEFF_ARRAY)) return heff_dup(item);
  return heff_cell_tag(array) == HEFF_FLOAT_ARRAY ? heff_box_float(heff_word_as_float(item)) : heff_box_word(item);
}

HEFF_BULKY double heff_array_get_float(heff array, heff index) {
  heff item = heff_array_peek(array, index);
  return HEFF_LIKELY(heff_cell_tag(array) == HEFF_FLOAT_ARRAY) ? heff_word_as_float(item) : heff_unbox_float(item);
}

HEFF_BULKY int64_t heff_array_get_word(heff array, heff index) {
  heff item = heff_array_peek(array, index);
  return HEFF_LIKELY(heff_cell_tag(array) == HEFF_WORD_ARRAY) ? item : heff_unbox_word(item);
}

HEFF_BULKY heff heff_array_set(heff array, heff index, heff item, int tag) {
  if (HEFF_RARELY(!heff_is_writable(array, tag) || heff_index(index) >= heff_size(array))) {
    return heff_array_set_slowly(array, index, item, tag);
  }
  heff old = HEFF_ITEMS(array)[heff_index(index)];
  HEFF_ITEMS(array)[heff_index(index)] = item;
  if (tag == HEFF_ARRAY) heff_drop(old);
  return array;
}

HEFF_BULKY heff heff_array_vacate(heff array, heff index) {
  if (HEFF_RARELY(!heff_is_writable(array, HEFF_ARRAY) || heff_index(index) >= heff_size(array))) {
    return heff_array_vacate_slowly(array, index);
  }
  heff_drop(HEFF_ITEMS(array)[heff_index(index)]);
  HEFF_ITEMS(array)[heff_index(index)] = 0;
  return array;
}

HEFF_BULKY heff heff_array_push(heff array, heff item, int tag) {
  heff_array_object *object = HEFF_AS(heff_array_object, array);
  if (HEFF_RARELY(!heff_is_writable(array, tag) || object->length == object->capacity)) {
    return heff_array_push_slowly(array, item, tag);
  }
  object->items[object->length++] = item;
  return array;
}

#endif
