// Where objects come from and how they go: pools of small objects, freeing without a stack, and sharing.
#include "internal.h"

#include <sys/mman.h>

HEFF_LOCAL heff heff_pools[HEFF_MOST_POOLED + 1];
long long heff_allocations, heff_allocated_bytes, heff_large_objects;

enum { COMMON_BATCH = 64, BATCH_BYTES = 16 << 10, REGION_BYTES = 32 << 20, HUGE_PAGE_BYTES = 2 << 20 };

// The dead objects that still hold references.
static HEFF_LOCAL struct {
  heff *objects;
  size_t count, room;
} dead;

// The rest of a large structure is freed when its memory is next wanted: so it is reused while it is in the cache, and
// a program does not end by freeing. That is only while no resource could be in it, and no other thread could want it.
enum { FREED_AT_ONCE = 512 };
static bool free_some(void);
#if defined(HEFF_THREADS) || defined(HEFF_CHECKED)
enum { MAY_WAIT = false };
HEFF_INLINE void count_resources(int change) { (void)change; }
HEFF_INLINE bool can_wait(void) { return false; }
#else
enum { MAY_WAIT = true };
static long long resources;
HEFF_INLINE void count_resources(int change) { resources += change; }
HEFF_INLINE bool can_wait(void) { return resources == 0; }
#endif

void *heff_resize(void *memory, size_t bytes) {
  void *resized = realloc(memory, bytes ? bytes : 1);
  if (!resized) heff_out_of_memory();
  return resized;
}

static size_t object_bytes(size_t size) {
  if (size >> 44) heff_out_of_memory();
  return 8 * size + 8;
}

heff heff_allocate_large(size_t size) {
#ifdef HEFF_CHECKED
  __atomic_fetch_add(&heff_large_objects, 1, __ATOMIC_RELAXED);
#endif
  while (free_some()) continue;
  return HEFF_OBJECT(heff_resize(NULL, object_bytes(size)));
}

void heff_free_large(heff object) {
#ifdef HEFF_CHECKED
  __atomic_fetch_sub(&heff_large_objects, 1, __ATOMIC_RELAXED);
#endif
  free(HEFF_HEADER(object));
}

heff heff_grow(heff object, size_t size, size_t kept) {
  heff_header header = *HEFF_HEADER(object);
  if (heff_is_pooled(header.size)) {
    heff grown = heff_new(header.tag, size);
    memcpy(&HEFF_FIELD(grown, 0), &HEFF_FIELD(object, 0), 8 * kept);
    heff_free(object, header.size);
    return grown;
  }
  heff_count_allocation(size);
  while (free_some()) continue;
  return HEFF_OBJECT(heff_resize(HEFF_HEADER(object), object_bytes(size)));
}

// Fresh memory for a batch of small objects. A small program does not pay for clearing huge pages.
static char *new_batch(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static char *next, *end;
  pthread_mutex_lock(&lock);
  if (next == end) {
    size_t bytes = next ? REGION_BYTES : HUGE_PAGE_BYTES / 2;
    char *region = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) heff_out_of_memory();
    region += -(uintptr_t)region % HUGE_PAGE_BYTES;
#ifdef MADV_HUGEPAGE
    if (next) madvise(region, bytes, MADV_HUGEPAGE);
#endif
    next = region;
    end = region + bytes;
  }
  char *batch = next;
  next += BATCH_BYTES;
  pthread_mutex_unlock(&lock);
  return batch;
}

#ifdef HEFF_THREADS
// Free objects that any thread may take: shared ones, which would pile up with a thread that only consumes, and those
// of threads that have ended. One thread at a time takes from them, so a plain compare-and-swap is enough.
static heff common_pools[HEFF_MOST_POOLED + 1];

static void give_to_all(heff first, heff last, size_t size) {
  heff head = __atomic_load_n(&common_pools[size], __ATOMIC_RELAXED);
  do HEFF_FIELD(last, 0) = head;
  while (!__atomic_compare_exchange_n(&common_pools[size], &head, first, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

// A batch and no more, or one thread would hoard what the others then make afresh.
static heff take_from_all(size_t size) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  heff first = __atomic_load_n(&common_pools[size], __ATOMIC_ACQUIRE), last = 0;
  while (first) {
    last = first;
    for (int count = 1; count < COMMON_BATCH && HEFF_FIELD(last, 0); count++) last = HEFF_FIELD(last, 0);
    heff rest = HEFF_FIELD(last, 0);
    if (__atomic_compare_exchange_n(&common_pools[size], &first, rest, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) break;
  }
  pthread_mutex_unlock(&lock);
  if (last) HEFF_FIELD(last, 0) = 0;
  return first;
}

void heff_donate_pools(void) {
  free(dead.objects);
  dead.objects = NULL, dead.room = 0;
  for (size_t size = 1; size <= HEFF_MOST_POOLED; size++) {
    heff last = heff_pools[size];
    if (!last) continue;
    while (HEFF_FIELD(last, 0)) last = HEFF_FIELD(last, 0);
    give_to_all(heff_pools[size], last, size);
    heff_pools[size] = 0;
  }
}
#else
void heff_donate_pools(void) {}
#endif

HEFF_COLD heff heff_refill(size_t size) {
  while (free_some()) {
    if (heff_pools[size]) return heff_pools[size];
  }
#ifdef HEFF_THREADS
  heff common = take_from_all(size);
  if (common) return common;
#endif
  heff step = (heff)object_bytes(size), first = HEFF_OBJECT(new_batch()), last = first;
  for (; last + 2 * step <= first + BATCH_BYTES; last += step) HEFF_FIELD(last, 0) = last + step;
  HEFF_FIELD(last, 0) = 0;
  return first;
}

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
    give_to_all(object, object, size);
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
    count_resources(-1);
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
    if (HEFF_LIKELY(heff_cell_tag(object) < HEFF_STRING)) {
      object = size == 2 ? take_apart(object, 2) : take_apart(object, size);
    } else if (heff_cell_tag(object) == HEFF_STRING) {
      heff viewed = heff_is_view(object) ? HEFF_FIELD(object, HEFF_VIEWED_FIELD) : 0;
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

void heff_destroy(heff object) { free_from(object, dead.count); }

static bool free_some(void) {
  if (!MAY_WAIT || dead.count == 0) return false;
  free_from(dead.objects[--dead.count], 0);
  return true;
}

bool heff_is_alone(heff object) {
  while (!heff_is_unique(object) && !heff_is_pooled(HEFF_HEADER(object)->size) && free_some()) continue;
  return heff_is_unique(object);
}

#ifdef HEFF_THREADS
HEFF_COLD void heff_dup_shared(heff object) {
  __atomic_fetch_sub(&HEFF_HEADER(object)->count, 1, __ATOMIC_RELAXED);
}

HEFF_COLD void heff_drop_shared(heff object) {
  if (release(object)) heff_destroy(object);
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
    if (heff_cell_tag(value) == HEFF_STRING && heff_is_view(value)) mark_shared(HEFF_FIELD(value, HEFF_VIEWED_FIELD));
    bool is_array = heff_cell_tag(value) == HEFF_ARRAY;
    heff *parts = is_array ? HEFF_ITEMS(value) : &HEFF_FIELD(value, 0);
    size_t size = is_array ? heff_size(value) : heff_cell_tag(value) < HEFF_STRING ? HEFF_HEADER(value)->size : 0;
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

HEFF_COLD heff heff_box(uint64_t bits) {
  heff box = heff_new(HEFF_BOX, 1);
  HEFF_FIELD(box, 0) = (heff)bits;
  return box;
}

heff heff_make(int tag, size_t size, const heff *fields) {
  heff cell = heff_new(tag, size);
  for (size_t index = 0; index < size; index++) HEFF_FIELD(cell, index) = fields[index];
  return cell;
}

heff heff_host(size_t bytes, void (*finalize)(void *data)) {
  heff host = heff_new(HEFF_HOST, 1 + (bytes + 7) / 8);
  HEFF_AS(heff_host_object, host)->finalize = finalize;
  count_resources(finalize != NULL);
  memset(heff_host_data(host), 0, bytes);
  return host;
}
