// The objects that change while they have several owners: Lazy values, top-level values and variables.
#include "internal.h"

#include <sched.h>

// While a value is being computed, its state is the address of this, in the thread that computes it.
static HEFF_LOCAL heff this_thread;
static pthread_mutex_t states_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed = PTHREAD_COND_INITIALIZER;

// Says whether this thread is to compute the value. If not, it has been computed or there is a failure.
static bool claim(heff lazy) {
  heff *state = &HEFF_FIELD(lazy, 0), mine = (heff)&this_thread;
  bool shared = heff_is_shared(lazy);
  if (shared) pthread_mutex_lock(&states_lock);
  while (*state != HEFF_PENDING && *state != HEFF_COMPUTED && *state != mine) {
    pthread_cond_wait(&state_changed, &states_lock);
  }
  heff found = *state;
  if (found == HEFF_PENDING) __atomic_store_n(state, mine, __ATOMIC_RELAXED);
  if (shared) pthread_mutex_unlock(&states_lock);
  if (found == mine) heff_fail("a value depends on itself");
  return found == HEFF_PENDING;
}

// Keeps the value, or after a failure leaves the work to be done again.
static void settle(heff lazy, heff value) {
  bool shared = heff_is_shared(lazy);
  if (shared) heff_share(value);
  if (!HEFF_FAILING) HEFF_FIELD(lazy, 1) = value;
  if (shared) pthread_mutex_lock(&states_lock);
  __atomic_store_n(&HEFF_FIELD(lazy, 0), HEFF_FAILING ? HEFF_PENDING : HEFF_COMPUTED, __ATOMIC_RELEASE);
  if (shared) {
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&states_lock);
  }
}

heff heff_lazy_new(heff closure) {
  heff lazy = heff_new(HEFF_MUTABLE, 2);
  HEFF_FIELD(lazy, 0) = HEFF_PENDING;
  HEFF_FIELD(lazy, 1) = closure;
  return lazy;
}

heff heff_compute_lazy(heff lazy) {
  if (claim(lazy)) {
    heff closure = HEFF_FIELD(lazy, 1);
#ifdef HEFF_UNWIND
    settle(lazy, heff_run(closure));
    if (!HEFF_FAILING) heff_drop(closure);
#else
    HEFF_FIELD(lazy, 1) = 0;
    settle(lazy, heff_apply1(closure, HEFF_UNIT));
#endif
  }
  return HEFF_FAILING ? 0 : HEFF_FIELD(lazy, 1);
}

// Linked through their last fields.
static heff computed_globals;

HEFF_COLD heff heff_compute_global(heff global) {
  if (claim(global)) {
    settle(global, ((heff(*)(void))HEFF_FIELD(global, 1))());
    if (!HEFF_FAILING) HEFF_FIELD(global, 2) = __atomic_exchange_n(&computed_globals, global, __ATOMIC_RELAXED);
  }
  return HEFF_FAILING ? 0 : HEFF_FIELD(global, 1);
}

void heff_drop_globals(void) {
  for (heff global = computed_globals; global; global = HEFF_FIELD(global, 2)) heff_drop(HEFF_FIELD(global, 1));
}

// A variable is a cell of its value and a lock, which makes reading the value and counting it one step.
heff heff_variable(heff value) { return HEFF_MAKE(HEFF_MUTABLE, heff_dup(value), heff_bool(false)); }

static void lock_variable(heff variable) {
  if (!heff_is_shared(variable)) return;
  while (__atomic_exchange_n(&HEFF_FIELD(variable, 1), heff_bool(true), __ATOMIC_ACQUIRE)) sched_yield();
}

static void unlock_variable(heff variable) {
  if (heff_is_shared(variable)) __atomic_store_n(&HEFF_FIELD(variable, 1), heff_bool(false), __ATOMIC_RELEASE);
}

heff heff_variable_read(heff variable) {
  lock_variable(variable);
  heff value = heff_dup(HEFF_FIELD(variable, 0));
  unlock_variable(variable);
  return value;
}

static bool store_if(heff variable, const heff *expected, heff value) {
  if (heff_is_shared(variable)) heff_share(value);
  lock_variable(variable);
  heff old = HEFF_FIELD(variable, 0);
  bool stores = !expected || heff_is_same(old, *expected);
  if (stores) HEFF_FIELD(variable, 0) = heff_dup(value);
  unlock_variable(variable);
  if (stores) heff_drop(old);
  return stores;
}

void heff_variable_write(heff variable, heff value) { store_if(variable, NULL, value); }

bool heff_variable_swap(heff variable, heff expected, heff value) { return store_if(variable, &expected, value); }
