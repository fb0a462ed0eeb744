// How objects go: freeing without a stack, and a little at a time.
#include "internal.h"

// The dead objects that still hold references.
static HEFF_LOCAL struct {
  heff *objects;
  size_t count, room;
} dead;

// The rest of a large structure is freed when its memory is next wanted: so it is reused while it is in the cache, and
// a program does not end by freeing. That is only while no resource could be in it, and no other thread could want it.
enum { FREED_AT_ONCE = 512 };
#if defined(HEFF_THREADS) || defined(HEFF_CHECKED)
enum { MAY_WAIT = false };
void heff_count_resources(int change) { (void)change; }
HEFF_INLINE bool can_wait(void) { return false; }
#else
enum { MAY_WAIT = true };
static long long resources;
void heff_count_resources(int change) { resources += change; }
HEFF_INLINE bool can_wait(void) { return resources == 0; }
#endif

// Lets go of one reference, and says whether it was the last. A dead object's count is 1, or 0 if it was shared.
HEFF_INLINE bool release(heff value) {
  if (!heff_is_object(value)) return false;
  if (heff_count(value) == 1) return true;
  uint32_t *count = &HEFF_HEADER(value)->count;
  if (HEFF_RARELY(heff_is_shared(value))) {
    return (uint32_t)heff_count(value) != HEFF_STATIC && __atomic_add_fetch(count, 1, __ATOMIC_ACQ_REL) == 0;
  }
  --*count;
  return false;
}

HEFF_INLINE void recycle(heff object, size_t size) {
#ifdef HEFF_THREADS
  if (HEFF_RARELY(HEFF_HEADER(object)->count == 0) && heff_is_pooled(size)) {
    heff_give_to_all(object, object, size);
    return;
  }
#endif
  heff_free(object, size);
}

HEFF_INLINE void note_dead(heff object) {
  if (HEFF_RARELY(dead.count == dead.room)) {
    dead.objects = heff_resize(dead.objects, sizeof(heff) * (dead.room = 2 * dead.room + 64));
  }
  dead.objects[dead.count++] = object;
}

// Frees a dead object that is no cell or string, unless it is an array with a dead element: that is taken off and given.
static __attribute__((noinline)) heff dismantle(heff object) {
  if (heff_cell_tag(object) == HEFF_ARRAY) {
    heff_array_object *array = HEFF_AS(heff_array_object, object);
    for (long long index = array->length; index-- > 0;) {
      if (!release(array->items[index])) continue;
      note_dead(object);
      return array->items[array->length = index];
    }
  } else if (heff_cell_tag(object) == HEFF_HOST && HEFF_AS(heff_host_object, object)->finalize) {
    HEFF_AS(heff_host_object, object)->finalize(heff_host_data(object));
    heff_count_resources(-1);
  }
  recycle(object, HEFF_HEADER(object)->size);
  return 0;
}

// Frees a cell, and gives one of the objects that die with it.
HEFF_INLINE heff take_apart(heff cell, size_t size) {
  heff next = 0;
  for (size_t index = size; index-- > 0;) {
    heff field = HEFF_FIELD(cell, index);
    if (!release(field)) continue;
    if (next) note_dead(next);
    next = field;
  }
  recycle(cell, size);
  return next;
}

// Frees an object, and the dead ones past that many. It may leave some of a large structure for later.
HEFF_INLINE void free_from(heff object, size_t older) {
  for (size_t freed = 1;; freed++) {
    size_t size = HEFF_HEADER(object)->size;
    if (HEFF_LIKELY(heff_cell_tag(object) <= HEFF_MUTABLE)) {
      object = size == 2 ? take_apart(object, 2) : take_apart(object, size);
    } else if (heff_cell_tag(object) >= HEFF_STRING) {
      heff viewed = heff_cell_tag(object) == HEFF_VIEW ? HEFF_LONG(object)->viewed : 0;
      recycle(object, size);
      object = release(viewed) ? viewed : 0;
    } else {
      object = dismantle(object);
    }
    if (!object) {
      if (dead.count <= older) return;
      object = dead.objects[--dead.count];
    }
    if (HEFF_RARELY(freed >= FREED_AT_ONCE) && can_wait()) {
      note_dead(object);
      return;
    }
  }
}

static __attribute__((noinline)) void free_structure(heff object) { free_from(object, dead.count); }

// Most objects that die here take nothing with them, and then no register has to be saved.
void heff_destroy(heff object) {
  size_t size = HEFF_HEADER(object)->size;
  bool is_leaf = heff_cell_tag(object) >= HEFF_SHORT_STRING ||
                 (size == 1 && heff_cell_tag(object) <= HEFF_MUTABLE && !heff_is_object(HEFF_FIELD(object, 0)));
  if (is_leaf) recycle(object, size);
  else free_structure(object);
}

bool heff_free_some(void) {
  if (!MAY_WAIT || dead.count == 0) return false;
  free_from(dead.objects[--dead.count], 0);
  return true;
}

bool heff_is_alone(heff object) {
  while (!heff_is_unique(object) && !heff_is_pooled(HEFF_HEADER(object)->size) && heff_free_some()) continue;
  return heff_is_unique(object);
}

void heff_leave_fields(heff cell) {
  for (size_t index = 0; index < HEFF_HEADER(cell)->size; index++) heff_dup(HEFF_FIELD(cell, index));
  heff_leave(cell);
}

#ifdef HEFF_THREADS
HEFF_COLD void heff_drop_shared(heff object) {
  if (release(object)) heff_destroy(object);
}

void heff_end_freeing(void) {
  free(dead.objects);
  dead.objects = NULL, dead.room = 0;
}
#endif
