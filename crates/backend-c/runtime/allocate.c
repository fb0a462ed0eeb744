// Where objects come from: pools of small ones, and malloc for the rest.
#include "internal.h"

#include <sys/mman.h>

HEFF_LOCAL heff heff_pools[HEFF_MOST_POOLED + 1];
long long heff_allocations, heff_allocated_bytes, heff_large_objects;

enum { COMMON_BATCH = 64, BATCH_BYTES = 16 << 10, REGION_BYTES = 32 << 20, HUGE_PAGE_BYTES = 2 << 20 };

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
  while (heff_free_some()) continue;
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
  while (heff_free_some()) continue;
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
  char *fresh = next;
  next += BATCH_BYTES;
  pthread_mutex_unlock(&lock);
  return fresh;
}

#ifdef HEFF_THREADS
// Free objects that any thread may take: shared ones, which would pile up with a thread that only consumes, and those
// of threads that have ended. One thread at a time takes from them, so a plain compare-and-swap is enough.
static heff common_pools[HEFF_MOST_POOLED + 1];

void heff_give_to_all(heff first, heff last, size_t size) {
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
  heff_end_freeing();
  for (size_t size = 1; size <= HEFF_MOST_POOLED; size++) {
    heff last = heff_pools[size];
    if (!last) continue;
    while (HEFF_FIELD(last, 0)) last = HEFF_FIELD(last, 0);
    heff_give_to_all(heff_pools[size], last, size);
    heff_pools[size] = 0;
  }
}
#else
void heff_donate_pools(void) {}
#endif

// Reusing objects in the order of their frees shuffles them, until each step through a large structure misses the cache.
// Once that shows, the free objects are sorted back into their batches, and are handed out a batch at a time.
typedef struct batch {
  heff free;
  struct batch *next;
} batch;

// For each size, the batches that hold free objects. Only what was left for later is sorted, so there are no threads.
static batch *sorted[HEFF_MOST_POOLED + 1];

// Whether, of late, most of the objects in a pool have been in another batch than the one before.
static bool is_shuffled(heff first) {
  enum { SAMPLE = 32, MEMORY = 8, MOST_JUMPS = 16 };
  static int jumps;
  jumps -= jumps / MEMORY;
  for (int count = 0; count < SAMPLE && HEFF_FIELD(first, 0); count++, first = HEFF_FIELD(first, 0)) {
    jumps += (first ^ HEFF_FIELD(first, 0)) >= BATCH_BYTES;
  }
  if (jumps <= MEMORY * MOST_JUMPS) return false;
  jumps = 0;
  return true;
}

static void sort_pools(void) {
  for (size_t size = 1; size <= HEFF_MOST_POOLED; size++) {
    while (heff_pools[size]) {
      heff object = heff_pools[size];
      batch *own = (batch *)(object & -(heff)BATCH_BYTES);
      if (!own->free) own->next = sorted[size], sorted[size] = own;
      heff_pools[size] = HEFF_FIELD(object, 0);
      HEFF_FIELD(object, 0) = own->free;
      own->free = object;
    }
  }
}

HEFF_COLD heff heff_refill(size_t size) {
  while (!sorted[size] && heff_free_some()) {
    if (!heff_pools[size]) continue;
    if (!is_shuffled(heff_pools[size])) return heff_pools[size];
    do sort_pools();
    while (heff_free_some());
  }
  if (sorted[size]) {
    heff first = sorted[size]->free;
    sorted[size]->free = 0;
    sorted[size] = sorted[size]->next;
    return first;
  }
#ifdef HEFF_THREADS
  heff common = take_from_all(size);
  if (common) return common;
#endif
  heff step = (heff)object_bytes(size), start = HEFF_OBJECT(new_batch()), first = start + (heff)sizeof(batch), last = first;
  for (; last + 2 * step <= start + BATCH_BYTES; last += step) HEFF_FIELD(last, 0) = last + step;
  HEFF_FIELD(last, 0) = 0;
  return first;
}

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

HEFF_COLD heff heff_pack_in_cell(int tag, heff field) { return heff_make(tag, 1, &field); }

heff heff_host(size_t bytes, void (*finalize)(void *data)) {
  heff host = heff_new(HEFF_HOST, 1 + (bytes + 7) / 8);
  HEFF_AS(heff_host_object, host)->finalize = finalize;
  heff_count_resources(finalize != NULL);
  memset(heff_host_data(host), 0, bytes);
  return host;
}
