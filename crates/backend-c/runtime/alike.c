// Comparing two values of one type by their structure.
#include "internal.h"

static bool is_flat(heff array) { return heff_cell_tag(array) > HEFF_ARRAY; }

// Whether a flat array has the same numbers as another array, which need not be flat.
static bool same_numbers(heff flat, heff other) {
  for (size_t index = 0; index < heff_size(flat); index++) {
    heff at = HEFF_INT(index);
    heff bits = heff_cell_tag(flat) == HEFF_FLOAT_ARRAY ? heff_float_as_word(heff_array_get_float(other, at))
                                                        : heff_array_get_word(other, at);
    if (bits != HEFF_ITEMS(flat)[index]) return false;
  }
  return true;
}

// Compares all but the parts, and says how many of those there are.
static bool same_shape(heff a, heff b, size_t *parts) {
  if (a == b || !heff_is_object(a & b)) return a == b;
  int tag = heff_cell_tag(a);
  if (tag >= HEFF_STRING || heff_cell_tag(b) >= HEFF_STRING) {
    return tag >= HEFF_STRING && heff_cell_tag(b) >= HEFF_STRING && heff_string_eq(a, b);
  }
  if (tag >= HEFF_ARRAY) {
    if (heff_cell_tag(b) < HEFF_ARRAY || heff_size(a) != heff_size(b)) return false;
    if (is_flat(a) || is_flat(b)) return is_flat(a) ? same_numbers(a, b) : same_numbers(b, a);
    *parts = heff_size(a);
    return true;
  }
  if (tag > HEFF_MUTABLE) return heff_is_same(a, b);
  *parts = HEFF_HEADER(a)->size;
  return heff_cell_tag(b) == tag && HEFF_HEADER(b)->size == *parts && tag != HEFF_MUTABLE;
}

bool heff_is_same(heff a, heff b) {
  if (a == b || !heff_is_object(a & b) || heff_cell_tag(a) != heff_cell_tag(b)) return a == b;
  if (heff_cell_tag(a) == HEFF_BOX) return HEFF_FIELD(a, 0) == HEFF_FIELD(b, 0);
  return (heff_cell_tag(a) == HEFF_POSITIVE || heff_cell_tag(a) == HEFF_NEGATIVE) && heff_big_compare(a, b, 0) == 0;
}

static heff part(heff object, size_t index) {
  return heff_cell_tag(object) == HEFF_ARRAY ? HEFF_ITEMS(object)[index] : HEFF_FIELD(object, index);
}

heff heff_alike(heff a, heff b) {
  heff_results *pending = NULL, next = {a, b};
  size_t count = 0, room = 0, parts = 0;
  bool alike;
  while ((alike = same_shape(next.first, next.second, &parts))) {
    if (count + parts > room) pending = heff_resize(pending, sizeof *pending * (room = 2 * (count + parts)));
    for (; parts > 0; parts--) {
      pending[count++] = (heff_results){part(next.first, parts - 1), part(next.second, parts - 1)};
    }
    if (count == 0) break;
    next = pending[--count];
  }
  free(pending);
  return heff_bool(alike);
}
