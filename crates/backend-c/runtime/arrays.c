// Arrays: what allocates or copies.
#include "internal.h"

// The words that hold the length and the capacity.
enum { COUNTS = 2 };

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
  size_t capacity = heff_grown_capacity(length, more < 4 ? 4 : more);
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
