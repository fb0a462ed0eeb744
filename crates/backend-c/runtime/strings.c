// Strings: what allocates, copies or searches.
#include "internal.h"

enum { LONGEST_SHORT = 8 * HEFF_MOST_POOLED, LONG_FIELDS = 3 };
// A shorter slice is as quick to copy.
enum { SHORTEST_VIEW = 256 };

static heff with_room(heff string, size_t words) {
  HEFF_LONG(string)->bytes = (char *)&HEFF_FIELD(string, LONG_FIELDS);
  HEFF_LONG(string)->capacity = 8 * (long long)words;
  return string;
}

static __attribute__((noinline)) heff new_long(size_t length, size_t words) {
  heff string = heff_new(HEFF_STRING, LONG_FIELDS + words);
  HEFF_LONG(string)->length = (long long)length;
  return with_room(string, words);
}

// Most copies are of a few bytes, for which a call of memcpy costs more than the copying.
HEFF_INLINE void copy_bytes(char *to, const char *from, size_t count) {
  if (count > 16) {
    memcpy(to, from, count);
  } else if (count >= 8) {
    memcpy(to, from, 8);
    memcpy(to + count - 8, from + count - 8, 8);
  } else if (count >= 4) {
    memcpy(to, from, 4);
    memcpy(to + count - 4, from + count - 4, 4);
  } else if (count > 0) {
    to[0] = from[0], to[count / 2] = from[count / 2], to[count - 1] = from[count - 1];
  }
}

HEFF_INLINE heff copy_of(const char *bytes, size_t length, size_t capacity) {
  size_t words = (capacity + 7) / 8;
  heff string =
      capacity <= LONGEST_SHORT ? heff_new(HEFF_SHORT_STRING + (int)length, words ? words : 1) : new_long(length, words);
  copy_bytes(heff_bytes(string), bytes, length);
  return string;
}

heff heff_string_new(size_t capacity) { return copy_of("", 0, capacity); }

heff heff_string(const char *bytes, size_t length) { return copy_of(bytes, length, length); }

// Takes a view. If it is the start of a string that nothing else holds, gives that, cut short.
static heff unviewed(heff view) {
  heff whole = HEFF_LONG(view)->viewed;
  if (!heff_is_unique(view) || heff_bytes(view) != heff_bytes(whole) || !heff_is_alone(whole)) return view;
  heff_set_length(whole, heff_length(view));
  heff_free(view, LONG_FIELDS);
  return whole;
}

heff heff_string_reserve(heff string, size_t more) {
  if (heff_cell_tag(string) == HEFF_VIEW) string = unviewed(string);
  size_t length = heff_length(string), wanted = length + more;
  if (heff_is_short(string) ? heff_is_unique(string) : heff_cell_tag(string) == HEFF_STRING && heff_is_alone(string)) {
    if (wanted <= heff_capacity(string)) return string;
    wanted = heff_grown_capacity(length, more);
    if (!heff_is_short(string)) {
      size_t words = (wanted + 7) / 8;
      return with_room(heff_grow(string, LONG_FIELDS + words, LONG_FIELDS + (length + 7) / 8), words);
    }
  } else {
    wanted += 8;
  }
  heff copy = copy_of(heff_bytes(string), length, wanted);
  heff_drop(string);
  return copy;
}

heff heff_string_extend(heff string, const char *bytes, size_t length) {
  size_t start = heff_length(string);
  if (!heff_is_unique(string) || start + length > heff_capacity(string)) string = heff_string_reserve(string, length);
  heff_set_length(string, start + length);
  copy_bytes(heff_bytes(string) + start, bytes, length);
  return string;
}

heff heff_string_append(heff left, heff right) {
  return heff_length(right) == 0 ? left : heff_string_extend(left, heff_bytes(right), heff_length(right));
}

// A view keeps at most twice its length alive. Walking a string by slices so copies no more than its length in all.
heff heff_string_slice(heff string, heff from, heff to) {
  size_t length = heff_index(to - from);
  if (length == heff_length(string)) return heff_dup(string);
  char *start = heff_bytes(string) + heff_index(from);
  heff whole = heff_cell_tag(string) == HEFF_VIEW ? HEFF_LONG(string)->viewed : string;
  if (length < SHORTEST_VIEW || length < heff_length(whole) / 2) return heff_string(start, length);
  heff view = heff_new(HEFF_VIEW, LONG_FIELDS);
  HEFF_LONG(view)->length = (long long)length;
  HEFF_LONG(view)->bytes = start;
  HEFF_LONG(view)->viewed = heff_dup(whole);
  return view;
}

heff heff_string_eq_slowly(heff left, heff right) {
  size_t length = heff_length(left);
  return heff_bool(length == heff_length(right) && memcmp(heff_bytes(left), heff_bytes(right), length) == 0);
}

heff heff_string_compare_slowly(heff left, heff right) {
  size_t left_length = heff_length(left), right_length = heff_length(right);
  size_t common = left_length < right_length ? left_length : right_length;
  int order = memcmp(heff_bytes(left), heff_bytes(right), common);
  if (order == 0) return HEFF_INT((left_length > right_length) - (left_length < right_length));
  return order < 0 ? HEFF_INT(-1) : HEFF_INT(1);
}

heff heff_string_find(heff needle, heff text, heff from) {
  const char *start = heff_bytes(text) + heff_index(from);
  size_t length = heff_length(text) - heff_index(from);
  if (heff_length(needle) == 0) return from;
  const char *found = memmem(start, length, heff_bytes(needle), heff_length(needle));
  return found ? HEFF_INT(found - heff_bytes(text)) : HEFF_INT(-1);
}

char *heff_c_string(heff string) {
  size_t length = heff_length(string);
  if (memchr(heff_bytes(string), 0, length)) {
    errno = EINVAL;
    return NULL;
  }
  char *copy = heff_resize(NULL, length + 1);
  memcpy(copy, heff_bytes(string), length);
  copy[length] = 0;
  return copy;
}
