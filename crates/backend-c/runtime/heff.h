// What compiled programs and providers see of the runtime: values, counting, allocation, calls and failure.
//
// A build may define:
//   HEFF_THREADS  objects may be shared between threads
//   HEFF_UNWIND   a computation can be stopped, which travels by checked returns
//   HEFF_CATCHES  as well as that: a failure travels so too, and can be caught
//   HEFF_COUNTED  allocations are counted
//   HEFF_CHECKED  as HEFF_COUNTED, but every object comes from malloc, and the counts are reported at the end
#ifndef HEFF_H
#define HEFF_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef HEFF_CHECKED
#define HEFF_COUNTED
#endif

#ifdef HEFF_COMPACT
#define HEFF_INLINE extern inline __attribute__((gnu_inline, always_inline))
#else
#define HEFF_INLINE static inline __attribute__((always_inline, unused))
#endif
// Inline too, but for a compact unit: one of so much code that the C compiler would take too long over it.
#if defined(HEFF_DEFINES_BULKY)
#define HEFF_BULKY
#elif defined(HEFF_COMPACT)
#define HEFF_BULKY extern inline __attribute__((gnu_inline, noinline))
#else
#define HEFF_BULKY HEFF_INLINE
#endif
#define HEFF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HEFF_RARELY(condition) __builtin_expect(!!(condition), 0)

// A slow path, whose callers keep their registers.
#if defined(__clang__) && __clang_major__ >= 17 && defined(__x86_64__)
#define HEFF_COLD __attribute__((cold, noinline, preserve_most))
#else
#define HEFF_COLD __attribute__((cold, noinline))
#endif

#ifdef HEFF_THREADS
#define HEFF_LOCAL _Thread_local
#else
#define HEFF_LOCAL
#endif

// The runtime is linked with the program, so its variables need no register to hold their addresses.
#pragma GCC visibility push(hidden)

// ---- Values

// An even word is an immediate: a small number, or a tag with no fields. An odd word is an object's address plus one.
typedef intptr_t heff;
_Static_assert(sizeof(heff) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "heff needs a little-endian 64-bit target");

typedef struct {
  // With threads, a shared object holds the negation of its count, which changes atomically.
  uint32_t count;
  uint16_t tag;
  // In words, after the header. Every one is a value, unless the tag is above HEFF_MUTABLE.
  uint16_t size;
} heff_header;

typedef struct {
  heff_header header;
  heff fields[];
} heff_cell;

enum {
  // Plus the number of arguments that it takes. With none, it is a closure and the arguments given so far.
  HEFF_CLOSURE = 0x8000,
  // A Lazy or a variable.
  HEFF_MUTABLE = 0xFEEF,
  HEFF_POSITIVE,
  HEFF_NEGATIVE,
  HEFF_BOX,
  HEFF_HOST,
  HEFF_ARRAY,
  HEFF_FLOAT_ARRAY,
  HEFF_WORD_ARRAY,
  HEFF_STRING,
  HEFF_VIEW,
  // Plus its length.
  HEFF_SHORT_STRING = 0xFF00,
};

#define HEFF_INT(number) ((heff)(number) * 2)
#define HEFF_TAG(index) HEFF_INT(index)
#define HEFF_UNIT HEFF_TAG(0)
#define HEFF_NIL HEFF_TAG(0)
#define HEFF_NOTHING HEFF_TAG(0)
#define HEFF_OBJECT(address) ((heff)(address) + 1)
#define HEFF_AS(type, value) ((type *)((value) - 1))
#define HEFF_HEADER(value) HEFF_AS(heff_header, value)
#define HEFF_FIELD(value, index) (HEFF_AS(heff_cell, value)->fields[index])

// The count of an object in static storage.
#ifdef HEFF_THREADS
#define HEFF_STATIC 0x80000000U
#else
#define HEFF_STATIC 2U
#endif
#define HEFF_STATIC_HEADER(tag, size) ((heff)(HEFF_STATIC | (uint64_t)(tag) << 32 | (uint64_t)(size) << 48))
#define HEFF_STATIC_CELL(size) struct { heff_header header; heff fields[size]; }
#define HEFF_STATIC_BIG(size) struct { heff_header header; long long length; uint64_t limbs[size]; }
#define HEFF_STATIC_SHORT_STRING(name, size, text)                                                                     \
  static _Alignas(heff) struct { heff_header header; char bytes[((size) | 7) + 1]; } name = {                          \
      {HEFF_STATIC, HEFF_SHORT_STRING + (size), 0}, text}
#define HEFF_STATIC_STRING(name, size, text)                                                                           \
  static heff_string_object name = {{HEFF_STATIC, HEFF_STRING, 0}, size, text, {0}}

HEFF_INLINE bool heff_is_object(heff value) { return value & 1; }
HEFF_INLINE heff heff_bool(bool truth) { return HEFF_TAG(truth); }
HEFF_INLINE int heff_cell_tag(heff cell) { return HEFF_HEADER(cell)->tag; }
HEFF_BULKY int heff_tag(heff value) { return heff_is_object(value) ? heff_cell_tag(value) : (int)(value >> 1); }

// ---- Allocation

enum { HEFF_MOST_POOLED = 31, HEFF_LARGE = 0xFFFF };

// For each size, the free objects, linked through their first fields.
extern HEFF_LOCAL heff heff_pools[HEFF_MOST_POOLED + 1];
extern long long heff_allocations, heff_allocated_bytes;

HEFF_COLD heff heff_refill(size_t size);
heff heff_allocate_large(size_t size);
void heff_free_large(heff object);

HEFF_INLINE void heff_count_allocation(size_t size) {
#ifdef HEFF_COUNTED
  __atomic_fetch_add(&heff_allocations, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&heff_allocated_bytes, 8 * (long long)size + 8, __ATOMIC_RELAXED);
#else
  (void)size;
#endif
}

HEFF_INLINE bool heff_is_pooled(size_t size) {
#ifdef HEFF_CHECKED
  (void)size;
  return false;
#else
  return size <= HEFF_MOST_POOLED;
#endif
}

// An object of one or more words, which the caller must fill.
HEFF_BULKY heff heff_new(int tag, size_t size) {
  heff object;
  heff_count_allocation(size);
  if (heff_is_pooled(size)) {
    object = heff_pools[size];
    if (HEFF_RARELY(!object)) object = heff_refill(size);
    heff next = heff_pools[size] = HEFF_FIELD(object, 0);
    // A pool's order is that of the frees, which can be all over memory.
    __builtin_prefetch((void *)next, 1);
  } else {
    object = heff_allocate_large(size);
  }
  *HEFF_HEADER(object) = (heff_header){1, (uint16_t)tag, (uint16_t)(size < HEFF_LARGE ? size : HEFF_LARGE)};
  if (!heff_is_object(object)) __builtin_unreachable();
  return object;
}

// Frees an object's own memory, and nothing that it holds.
HEFF_BULKY void heff_free(heff object, size_t size) {
  if (heff_is_pooled(size)) {
    HEFF_FIELD(object, 0) = heff_pools[size];
    heff_pools[size] = object;
  } else {
    heff_free_large(object);
  }
}

// A spare is the memory of a cell that was taken apart, or 0 if that cell had other owners.
HEFF_BULKY void heff_free_spare(heff spare, size_t size) {
  if (spare) heff_free(spare, size);
}

HEFF_BULKY heff heff_reuse(heff spare, int tag, size_t size) {
  if (HEFF_RARELY(!spare)) return heff_new(tag, size);
  if (!heff_is_object(spare)) __builtin_unreachable();
  return spare;
}

HEFF_BULKY heff heff_retag(heff spare, int tag, size_t size) {
  if (HEFF_LIKELY(spare)) HEFF_HEADER(spare)->tag = (uint16_t)tag;
  return heff_reuse(spare, tag, size);
}

// ---- Packed tags

// A value of a tag with one field may be an immediate, with the field above the tag's index, which is below 128.
#define HEFF_PACKED(tag, field) ((heff)((uint64_t)(field) << 8) | HEFF_TAG(tag))

HEFF_COLD heff heff_pack_in_cell(int tag, heff field);

HEFF_BULKY heff heff_pack(int tag, heff field) {
  bool fits = !heff_is_object(field) && HEFF_PACKED(tag, field) >> 8 == field;
  return HEFF_LIKELY(fits) ? HEFF_PACKED(tag, field) : heff_pack_in_cell(tag, field);
}
HEFF_BULKY int heff_packed_tag(heff value) { return heff_is_object(value) ? heff_cell_tag(value) : (uint8_t)value >> 1; }
HEFF_BULKY heff heff_packed_field(heff value) {
  if (HEFF_RARELY(heff_is_object(value))) return HEFF_FIELD(value, 0);
  return HEFF_INT(value >> 9);
}

// ---- Counting

// Frees an object whose last reference has gone, and lets go of what it holds.
void heff_destroy(heff object);

#ifdef HEFF_THREADS
HEFF_COLD void heff_dup_shared(heff object);
HEFF_COLD void heff_drop_shared(heff object);

// Marks everything that the value reaches, before another thread may see it.
void heff_share(heff value);

HEFF_INLINE int32_t heff_count(heff object) {
  return (int32_t)__atomic_load_n(&HEFF_HEADER(object)->count, __ATOMIC_RELAXED);
}
HEFF_INLINE bool heff_is_shared(heff object) { return heff_count(object) < 0; }
#else
HEFF_INLINE void heff_dup_shared(heff object) { (void)object; }
HEFF_INLINE void heff_drop_shared(heff object) { (void)object; }
HEFF_INLINE void heff_share(heff value) { (void)value; }
HEFF_INLINE uint32_t heff_count(heff object) { return HEFF_HEADER(object)->count; }
HEFF_INLINE bool heff_is_shared(heff object) { return (void)object, false; }
#endif

HEFF_INLINE bool heff_is_unique(heff object) { return HEFF_LIKELY(heff_count(object) == 1); }

HEFF_BULKY heff heff_dup(heff value) {
  if (!heff_is_object(value)) return value;
  if (HEFF_LIKELY(!heff_is_shared(value))) HEFF_HEADER(value)->count++;
  else if ((uint32_t)heff_count(value) != HEFF_STATIC) heff_dup_shared(value);
  return value;
}

// Lets go of an object that is not unique.
HEFF_BULKY void heff_leave(heff object) {
  if (HEFF_LIKELY(!heff_is_shared(object))) HEFF_HEADER(object)->count--;
  else if ((uint32_t)heff_count(object) != HEFF_STATIC) heff_drop_shared(object);
}

HEFF_BULKY void heff_drop(heff value) {
  if (!heff_is_object(value)) return;
  if (heff_count(value) == 1) heff_destroy(value);
  else heff_leave(value);
}

void heff_leave_fields(heff cell);

// Exchanges a reference to a cell for one to each of its fields, and gives a spare.
HEFF_BULKY heff heff_open(heff cell) {
  if (heff_is_unique(cell)) return cell;
  heff_leave_fields(cell);
  return 0;
}

// As that, where no spare is wanted.
HEFF_BULKY void heff_unpack(heff cell, size_t size) { heff_free_spare(heff_open(cell), size); }

// ---- Failure

typedef enum { HEFF_RUNNING, HEFF_FAILED, HEFF_OVERFLOWED, HEFF_STOPPED } heff_status;

#ifdef HEFF_UNWIND
// While the status is not HEFF_RUNNING, each function lets go of what it holds and returns 0.
extern HEFF_LOCAL heff_status heff_unwinding;
extern HEFF_LOCAL long long heff_fuel;
#define HEFF_FAILING HEFF_RARELY(heff_unwinding != HEFF_RUNNING)
#else
#define HEFF_FAILING false
#endif

#ifdef HEFF_CATCHES
// The message that goes with HEFF_FAILED.
extern HEFF_LOCAL heff heff_failure;
// How many operations on this thread's stack would catch a failure. With none, it ends the program at once.
extern HEFF_LOCAL int heff_catchers;
extern HEFF_LOCAL char *heff_stack_limit;
#define HEFF_FAILS __attribute__((cold))
#else
#define HEFF_FAILS __attribute__((cold, noreturn))
#endif

// Takes the message. If it returns, it gives 0, which its caller should return.
HEFF_FAILS heff heff_raise(heff_status status, heff message);
HEFF_FAILS heff heff_fail(const char *message);
HEFF_FAILS heff heff_panic(heff message);

#ifdef HEFF_CATCHES
HEFF_INLINE bool heff_overflows(void) {
  if (HEFF_LIKELY((char *)__builtin_frame_address(0) >= heff_stack_limit)) return false;
  heff_raise(HEFF_OVERFLOWED, 0);
  return true;
}
#endif

#ifdef HEFF_UNWIND
HEFF_INLINE bool heff_runs_out(long long ticks) {
  if (HEFF_LIKELY((heff_fuel -= ticks) >= 0)) return false;
  heff_unwinding = HEFF_STOPPED;
  return true;
}
#endif

// ---- Calls

// A call that must take no stack passes six words in registers, and a function returns at most two there. The rest
// go through these slots. The program defines them, with room for its longest call.
extern HEFF_LOCAL heff heff_slots[];

typedef struct {
  heff first, second;
} heff_results;

// A closure's first field is its code, which takes the closure and then the arguments, and owns them all. The code's
// address is even, so it counts as an immediate.
#define HEFF_CODE __attribute__((aligned(16)))
#define HEFF_CALL(closure, ...) ((heff(*)(__VA_ARGS__))HEFF_FIELD(closure, 0))

// Applies a closure to that many arguments in the slots.
heff heff_apply_slots(heff closure, int count);

HEFF_INLINE bool heff_takes(heff closure, int count) {
  return HEFF_LIKELY(heff_cell_tag(closure) == HEFF_CLOSURE + count);
}

heff heff_adapt(heff closure, int count, heff a, heff b, heff c, heff d);

// These take the closure and the arguments.
HEFF_BULKY heff heff_apply1(heff f, heff a) {
  return heff_takes(f, 1) ? HEFF_CALL(f, heff, heff)(f, a) : heff_adapt(f, 1, a, 0, 0, 0);
}
HEFF_BULKY heff heff_apply2(heff f, heff a, heff b) {
  return heff_takes(f, 2) ? HEFF_CALL(f, heff, heff, heff)(f, a, b) : heff_adapt(f, 2, a, b, 0, 0);
}
HEFF_BULKY heff heff_apply3(heff f, heff a, heff b, heff c) {
  return heff_takes(f, 3) ? HEFF_CALL(f, heff, heff, heff, heff)(f, a, b, c) : heff_adapt(f, 3, a, b, c, 0);
}
HEFF_BULKY heff heff_apply4(heff f, heff a, heff b, heff c, heff d) {
  return heff_takes(f, 4) ? HEFF_CALL(f, heff, heff, heff, heff, heff)(f, a, b, c, d) : heff_adapt(f, 4, a, b, c, d);
}

// ---- Values that are computed once

// A Lazy is a cell of a state and then the closure or its result. A top-level value is such a cell in static storage,
// with its function for the closure.
enum { HEFF_PENDING = 0, HEFF_COMPUTED = 2 };
typedef HEFF_STATIC_CELL(3) heff_global;
#define HEFF_GLOBAL(function) {{HEFF_STATIC, 0, 3}, {HEFF_PENDING, (heff)(function), 0}}

heff heff_lazy_new(heff closure);
heff heff_compute_lazy(heff lazy);
HEFF_COLD heff heff_compute_global(heff global);

HEFF_INLINE bool heff_is_computed(heff lazy) {
#ifdef HEFF_THREADS
  return __atomic_load_n(&HEFF_FIELD(lazy, 0), __ATOMIC_ACQUIRE) == HEFF_COMPUTED;
#else
  return HEFF_FIELD(lazy, 0) == HEFF_COMPUTED;
#endif
}

// These two lend their results.
HEFF_BULKY heff heff_lazy_force(heff lazy) {
  return heff_is_computed(lazy) ? HEFF_FIELD(lazy, 1) : heff_compute_lazy(lazy);
}
HEFF_BULKY heff heff_global_value(heff_global *global) {
  heff cell = HEFF_OBJECT(global);
  return HEFF_LIKELY(heff_is_computed(cell)) ? HEFF_FIELD(cell, 1) : heff_compute_global(cell);
}

// Runs the program on a stack of its own, and exits.
__attribute__((noreturn)) void heff_main(int count, char **arguments, heff (*entry)(void));

#include "numbers.h"
#include "sequences.h"

#pragma GCC visibility pop

#endif
