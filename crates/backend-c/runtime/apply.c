// Applying a closure to fewer or more arguments than it takes. The last call is a tail call, so no function on the
// way to it may take the address of a local.
#include "internal.h"

// With the arguments past the fifth left in their slots.
HEFF_INLINE heff call_exactly(heff f, int count) {
  heff *a = heff_slots;
  switch (count) {
  case 1: return HEFF_CALL(f, heff, heff)(f, a[0]);
  case 2: return HEFF_CALL(f, heff, heff, heff)(f, a[0], a[1]);
  case 3: return HEFF_CALL(f, heff, heff, heff, heff)(f, a[0], a[1], a[2]);
  case 4: return HEFF_CALL(f, heff, heff, heff, heff, heff)(f, a[0], a[1], a[2], a[3]);
  default: return HEFF_CALL(f, heff, heff, heff, heff, heff, heff)(f, a[0], a[1], a[2], a[3], a[4]);
  }
}

// Gives a closure the arguments that it takes, and leaves the others in the first slots.
static __attribute__((noinline)) heff call_with_first(heff closure, int taken, int others) {
  heff saved[others];
  for (int index = 0; index < others; index++) saved[index] = heff_slots[taken + index];
  heff result = call_exactly(closure, taken);
  for (int index = 0; index < others; index++) {
    if (HEFF_FAILING) heff_drop(saved[index]);
    else heff_slots[index] = saved[index];
  }
  return result;
}

// Puts the arguments of a partial application before those in the slots, and gives its closure.
static heff unpack_partial(heff partial, int held, int count) {
  for (int index = count; index-- > 0;) heff_slots[held + index] = heff_slots[index];
  for (int index = 0; index < held; index++) heff_slots[index] = heff_dup(HEFF_FIELD(partial, index + 1));
  heff closure = heff_dup(HEFF_FIELD(partial, 0));
  heff_drop(partial);
  return closure;
}

heff heff_apply_slots(heff closure, int count) {
  for (;;) {
    if (heff_cell_tag(closure) == HEFF_CLOSURE) {
      int held = HEFF_HEADER(closure)->size - 1;
      closure = unpack_partial(closure, held, count);
      count += held;
    }
    int arity = heff_cell_tag(closure) - HEFF_CLOSURE;
    if (count == arity) return call_exactly(closure, count);
    if (count < arity) break;
    count -= arity;
    closure = call_with_first(closure, arity, count);
    if (HEFF_FAILING) return 0;
  }
  heff partial = heff_new(HEFF_CLOSURE, (size_t)count + 1);
  HEFF_FIELD(partial, 0) = closure;
  for (int index = 0; index < count; index++) HEFF_FIELD(partial, index + 1) = heff_slots[index];
  return partial;
}

heff heff_adapt(heff closure, int count, heff a, heff b, heff c, heff d) {
  if (heff_cell_tag(closure) == HEFF_CLOSURE + 1) {
    closure = HEFF_CALL(closure, heff, heff)(closure, a);
    if (HEFF_FAILING) {
      heff_drop(b);
      heff_drop(c);
      heff_drop(d);
      return 0;
    }
    return count == 2 ? heff_apply1(closure, b) : count == 3 ? heff_apply2(closure, b, c) : heff_apply3(closure, b, c, d);
  }
  heff_slots[0] = a;
  heff_slots[1] = b;
  heff_slots[2] = c;
  heff_slots[3] = d;
  return heff_apply_slots(closure, count);
}
