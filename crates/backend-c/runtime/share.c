// Objects that other threads may see, whose counts change atomically.
#include "internal.h"

#ifdef HEFF_THREADS
HEFF_COLD void heff_dup_shared(heff object) {
  __atomic_fetch_sub(&HEFF_HEADER(object)->count, 1, __ATOMIC_RELAXED);
}

static bool mark_shared(heff value) {
  if (!heff_is_object(value) || heff_is_shared(value)) return false;
  HEFF_HEADER(value)->count = -HEFF_HEADER(value)->count;
  return true;
}

void heff_share(heff value) {
  if (!mark_shared(value)) return;
  heff *marked = NULL;
  size_t count = 0, room = 0;
  for (;; value = marked[--count]) {
    if (heff_cell_tag(value) == HEFF_VIEW) mark_shared(HEFF_LONG(value)->viewed);
    bool is_array = heff_cell_tag(value) == HEFF_ARRAY;
    heff *parts = is_array ? HEFF_ITEMS(value) : &HEFF_FIELD(value, 0);
    size_t size = is_array ? heff_size(value) : heff_cell_tag(value) <= HEFF_MUTABLE ? HEFF_HEADER(value)->size : 0;
    for (size_t index = 0; index < size; index++) {
      if (!mark_shared(parts[index])) continue;
      if (count == room) marked = heff_resize(marked, sizeof(heff) * (room = 2 * room + 16));
      marked[count++] = parts[index];
    }
    if (count == 0) break;
  }
  free(marked);
}
#endif
