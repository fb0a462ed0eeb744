// Strings and arrays: what allocates, copies or searches.
#include "internal.h"

// The words that hold the length and the capacity.
enum { COUNTS = 2 };
// A shorter slice is as quick to copy.
enum { SHORTEST_VIEW = 256 };

// Growth is geometric, so that adding at the end takes constant time on average.
static size_t grown_capacity(size_t length, size_t more) { return length + (more > length ? more : length); }

heff heff_string_new(size_t capacity) {
  size_t words = (capacity + 7) / 8;
  heff string = heff_new(HEFF_STRING, COUNTS + words);
  heff_set_length(string, 0);
  HEFF_AS(heff_string_object, string)->capacity = 8 * (long long)words;
  return string;
}

heff heff_string(const char *bytes, size_t length) {
  heff string = heff_string_new(length);
  if (length > 0) memcpy(heff_bytes(string), bytes, length);
  heff_set_length(string, length);
  return string;
}

heff heff_string_reserve(heff string, size_t more) {
  size_t length = heff_length(string);
  if (!heff_is_alone(string) || heff_is_view(string)) {
    heff copy = heff_string_new(length + more + 8);
    memcpy(heff_bytes(copy), heff_bytes(string), length);
    heff_set_length(copy, length);
    heff_drop(string);
    return copy;
  }
  if (length + more <= (size_t)HEFF_AS(heff_string_object, string)->capacity) return string;
  size_t words = (grown_capacity(length, more) + 7) / 8;
  string = heff_grow(string, COUNTS + words, COUNTS + (length + 7) / 8);
  HEFF_AS(heff_string_object, string)->capacity = 8 * (long long)words;
  return string;
}

heff heff_string_extend(heff string, const char *bytes, size_t length) {
  size_t start = heff_length(string);
  if (!heff_is_unique(string) || (long long)start + (long long)length > HEFF_AS(heff_string_object, string)->capacity) {
    string = heff_string_reserve(string, length);
  }
  memcpy(heff_bytes(string) + start, bytes, length);
  heff_set_length(string, start + length);
  return string;
}

heff heff_string_append(heff left, heff right) {
  return heff_length(right) == 0 ? left : heff_string_extend(left, heff_bytes(right), heff_length(right));
}

// A view keeps at most twice its length alive. Walking a string by slices so copies no more than its length in all.
heff heff_string_slice(heff string, heff from, heff to) {
  size_t length = heff_index(to - from);
  if (length == heff_length(string)) return heff_dup(string);
  const char *start = heff_bytes(string) + heff_index(from);
  heff whole = heff_is_view(string) ? HEFF_FIELD(string, HEFF_VIEWED_FIELD) : string;
  if (length < SHORTEST_VIEW || length < heff_length(whole) / 2) return heff_string(start, length);
  heff view = heff_new(HEFF_STRING, COUNTS + 1);
  heff_set_length(view, length);
  HEFF_AS(heff_string_object, view)->capacity = -(long long)start;
  HEFF_FIELD(view, HEFF_VIEWED_FIELD) = heff_dup(whole);
  return view;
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

static heff new_array(int tag, size_t capacity) {
  heff array = heff_new(tag, COUNTS + capacity);
  HEFF_AS(heff_array_object, array)->length = 0;
  HEFF_AS(heff_array_object, array)->capacity = (long long)capacity;
  return array;
}

static size_t at_least_zero(heff count) { return heff_clamp(count) < 0 ? 0 : (size_t)heff_clamp(count); }

heff heff_array_new(heff capacity) { return new_array(HEFF_ARRAY, at_least_zero(capacity)); }

// The target has room, and holds items of the same kind as the source.
static heff copy_items(heff target, heff source, size_t from, size_t count) {
  heff *to = HEFF_ITEMS(target) + heff_size(target);
  memcpy(to, HEFF_ITEMS(source) + from, count * sizeof(heff));
  if (heff_cell_tag(source) == HEFF_ARRAY) {
    for (size_t index = 0; index < count; index++) heff_dup(to[index]);
  }
  HEFF_AS(heff_array_object, target)->length += (long long)count;
  return target;
}

// Takes an array, and gives a unique one with room for that many more.
static heff reserve_items(heff array, size_t more) {
  size_t length = heff_size(array);
  if (!heff_is_alone(array)) {
    heff copy = copy_items(new_array(heff_cell_tag(array), length + more), array, 0, length);
    heff_drop(array);
    return copy;
  }
  if (length + more <= (size_t)HEFF_AS(heff_array_object, array)->capacity) return array;
  size_t capacity = grown_capacity(length, more < 4 ? 4 : more);
  array = heff_grow(array, COUNTS + capacity, COUNTS + length);
  HEFF_AS(heff_array_object, array)->capacity = (long long)capacity;
  return array;
}

heff heff_array_reserve(heff array, heff more) { return reserve_items(array, at_least_zero(more)); }

// Takes a value, and gives its bits as a flat array holds them.
static heff flatten_item(heff value, int tag) {
  return tag == HEFF_FLOAT_ARRAY ? heff_float_as_word(heff_take_float(value)) : heff_take_int64(value);
}

// Makes a unique array flat if the tag is, and gives the item as that array holds it.
static heff reconcile(heff array, heff item, int tag) {
  if (heff_cell_tag(array) == tag) return item;
  if (tag == HEFF_ARRAY) return flatten_item(item, heff_cell_tag(array));
  for (size_t index = 0; index < heff_size(array); index++) {
    HEFF_ITEMS(array)[index] = flatten_item(HEFF_ITEMS(array)[index], tag);
  }
  HEFF_HEADER(array)->tag = (uint16_t)tag;
  return item;
}

heff heff_out_of_range(heff index, size_t length) {
  heff message = heff_text("index "), number = heff_int_show(index);
  char rest[64];
  int size = snprintf(rest, sizeof rest, " is out of range for length %zu", length);
  message = heff_string_extend(heff_string_append(message, number), rest, (size_t)size);
  heff_drop(number);
  heff_raise(HEFF_FAILED, message);
#ifdef HEFF_CATCHES
  return 0;
#endif
}

HEFF_COLD heff heff_array_set_slowly(heff array, heff index, heff item, int tag) {
  size_t length = heff_size(array);
  if (heff_index(index) >= length) {
    heff_drop(array);
    if (tag == HEFF_ARRAY) heff_drop(item);
    return heff_out_of_range(index, length);
  }
  array = reserve_items(array, 0);
  item = reconcile(array, item, tag);
  if (heff_cell_tag(array) == HEFF_ARRAY) heff_drop(HEFF_ITEMS(array)[heff_index(index)]);
  HEFF_ITEMS(array)[heff_index(index)] = item;
  return array;
}

HEFF_COLD heff heff_array_vacate_slowly(heff array, heff index) {
  return heff_array_set_slowly(array, index, 0, heff_cell_tag(array));
}

HEFF_COLD heff heff_array_push_slowly(heff array, heff item, int tag) {
  array = reserve_items(array, 1);
  item = reconcile(array, item, tag);
  HEFF_ITEMS(array)[HEFF_AS(heff_array_object, array)->length++] = item;
  return array;
}

heff heff_array_slice(heff array, heff from, heff to) {
  size_t count = heff_index(to - from);
  return copy_items(new_array(heff_cell_tag(array), count), array, heff_index(from), count);
}

heff heff_array_truncate(heff array, heff length) {
  if (!heff_is_alone(array)) {
    heff copy = heff_array_slice(array, HEFF_INT(0), length);
    heff_drop(array);
    return copy;
  }
  if (heff_cell_tag(array) == HEFF_ARRAY) {
    for (size_t index = heff_index(length); index < heff_size(array); index++) heff_drop(HEFF_ITEMS(array)[index]);
  }
  HEFF_AS(heff_array_object, array)->length = length >> 1;
  return array;
}

heff heff_array_append(heff left, heff right) {
  size_t count = heff_size(right);
  if (count == 0) return left;
  left = reserve_items(left, count);
  if (heff_cell_tag(right) != HEFF_ARRAY) reconcile(left, 0, heff_cell_tag(right));
  if (heff_cell_tag(left) == heff_cell_tag(right)) return copy_items(left, right, 0, count);
  for (size_t index = 0; index < count; index++) {
    left = heff_array_push(left, heff_dup(HEFF_ITEMS(right)[index]), HEFF_ARRAY);
  }
  return left;
}
