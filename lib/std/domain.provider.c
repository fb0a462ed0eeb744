// Domains as threads, and what they coordinate with. Whatever another thread may see is marked shared first.
// heff: threads catches
#include "provider.h"

#ifndef HEFF_DOMAIN_STACK
#define HEFF_DOMAIN_STACK (256L << 20)
#endif

// How a computation ended: with its answer, or with a failure's message.
typedef struct {
  heff_status status;
  heff value;
} outcome;

// The data of every host value here.
typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  // A domain has ended, a mutex is held, or a scope is cancelled.
  bool flag;
  // A domain's, or that of the first in a scope to fail.
  outcome outcome;
  // The domains of a scope that have not ended.
  size_t running;
  // A queue's items, in a ring.
  heff *items;
  size_t first, count, room;
} monitor;

static void finalize_monitor(void *data) {
  monitor *self = data;
  pthread_mutex_destroy(&self->lock);
  pthread_cond_destroy(&self->changed);
  heff_drop(self->outcome.value);
  for (size_t index = 0; index < self->count; index++) heff_drop(self->items[(self->first + index) % self->room]);
  free(self->items);
}

static heff new_monitor(void) {
  heff host = heff_host(sizeof(monitor), finalize_monitor);
  monitor *self = heff_host_data(host);
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->changed, NULL);
  return host;
}

static monitor *enter(heff host) {
  monitor *self = heff_host_data(host);
  pthread_mutex_lock(&self->lock);
  return self;
}

static void await_change(monitor *self) { pthread_cond_wait(&self->changed, &self->lock); }

// Calls `wake`, unless it is NULL, on the way out.
static heff leave(monitor *self, int (*wake)(pthread_cond_t *)) {
  if (wake) wake(&self->changed);
  pthread_mutex_unlock(&self->lock);
  return HEFF_UNIT;
}

// ---- Failures

// Takes a function to a computation, and its argument. Catches failures, and stops too.
static outcome catch_outcome(heff body, heff argument) {
  heff_catchers++;
  heff answer = heff_apply2(body, argument, HEFF_UNIT);
  heff_catchers--;
  outcome ended = {heff_unwinding, heff_unwinding == HEFF_FAILED ? heff_failure : answer};
  heff_unwinding = HEFF_RUNNING;
  return ended;
}

// Takes an outcome, and goes on as its computation did.
static heff resume_outcome(outcome ended) {
  if (ended.status == HEFF_RUNNING) return ended.value;
  if (ended.status != HEFF_STOPPED) return heff_raise(ended.status, ended.value);
  heff_unwinding = HEFF_STOPPED;
  return 0;
}

static outcome dup_outcome(outcome ended) { return (outcome){ended.status, heff_dup(ended.value)}; }

HEFF_OPERATION(domain, Tried)(heff body, heff if_failed) {
  outcome ended = catch_outcome(heff_dup(body), HEFF_UNIT);
  if (ended.status == HEFF_FAILED) return heff_apply1(heff_dup(if_failed), ended.value);
  if (ended.status == HEFF_OVERFLOWED) return heff_apply1(heff_dup(if_failed), heff_text("stack overflow"));
  return resume_outcome(ended);
}

HEFF_OPERATION(domain, Report)(heff why) {
  heff line = heff_string_push(heff_string_append(heff_text("heff: "), why), HEFF_INT('\n'));
  heff_write_errors(heff_bytes(line), heff_length(line));
  heff_drop(line);
  return HEFF_UNIT;
}

// ---- Scopes and domains

HEFF_OPERATION(domain, Enclose)(heff body) {
  heff scope = new_monitor();
  heff_share(scope);
  outcome ended = catch_outcome(heff_dup(body), heff_dup(scope));
  monitor *self = enter(scope);
  if (ended.status != HEFF_RUNNING) self->flag = true;
  while (self->running > 0) await_change(self);
  leave(self, NULL);
  if (ended.status == HEFF_RUNNING && self->outcome.status != HEFF_RUNNING) {
    heff_drop(ended.value);
    ended = dup_outcome(self->outcome);
  }
  heff_drop(scope);
  return resume_outcome(ended);
}

static void finish_domain(heff domain, outcome ended) {
  heff_share(ended.value);
  monitor *self = enter(domain);
  self->outcome = ended;
  self->flag = true;
  leave(self, pthread_cond_broadcast);
}

// The scope is borrowed, since it waits for the domain.
typedef struct {
  heff scope, domain, body;
} errand;

static void count_out(heff scope) {
  monitor *self = enter(scope);
  self->running--;
  leave(self, pthread_cond_broadcast);
}

static void run_errand(void *given) {
  errand own = *(errand *)given;
  free(given);
  outcome ended = catch_outcome(own.body, HEFF_UNIT);
  if (ended.status != HEFF_RUNNING) {
    heff_share(ended.value);
    monitor *scope = enter(own.scope);
    scope->flag = true;
    if (scope->outcome.status == HEFF_RUNNING) scope->outcome = dup_outcome(ended);
    leave(scope, NULL);
  }
  finish_domain(own.domain, ended);
  heff_drop(own.domain);
  count_out(own.scope);
}

HEFF_OPERATION(domain, Start)(heff scope, heff body) {
  heff domain = new_monitor();
  heff_share(domain);
  heff_share(body);
  errand *own = heff_resize(NULL, sizeof *own);
  *own = (errand){scope, heff_dup(domain), heff_dup(body)};
  monitor *self = enter(scope);
  self->running++;
  leave(self, NULL);
  pthread_t thread;
  if (heff_start_thread(&thread, HEFF_DOMAIN_STACK, run_errand, own) == 0) {
    pthread_detach(thread);
    return domain;
  }
  heff_drop(own->domain);
  heff_drop(own->body);
  free(own);
  heff_drop(domain);
  count_out(scope);
  return heff_fail("the system cannot start another domain");
}

HEFF_OPERATION(domain, Settle)(heff body) {
  outcome ended = catch_outcome(heff_dup(body), HEFF_UNIT);
  if (ended.status == HEFF_STOPPED) return resume_outcome(ended);
  heff domain = new_monitor();
  finish_domain(domain, ended);
  return domain;
}

HEFF_OPERATION(domain, Join)(heff domain) {
  monitor *self = enter(domain);
  while (!self->flag) await_change(self);
  leave(self, NULL);
  return resume_outcome(dup_outcome(self->outcome));
}

HEFF_OPERATION(domain, Cancel)(heff scope) {
  monitor *self = enter(scope);
  self->flag = true;
  return leave(self, NULL);
}

HEFF_OPERATION(domain, Cancelled)(heff scope) {
  monitor *self = enter(scope);
  heff cancelled = heff_bool(self->flag);
  leave(self, NULL);
  return cancelled;
}

HEFF_OPERATION(domain, Cores)(void) { return HEFF_INT(heff_processors()); }

// ---- Atomics

HEFF_OPERATION(domain, NewAtomic)(heff first) { return heff_variable(first); }

HEFF_OPERATION(domain, Get)(heff cell) { return heff_variable_read(cell); }

HEFF_OPERATION(domain, Set)(heff cell, heff value) {
  heff_variable_write(cell, value);
  return HEFF_UNIT;
}

HEFF_OPERATION(domain, Cas)(heff cell, heff expected, heff value) {
  return heff_bool(heff_variable_swap(cell, expected, value));
}

HEFF_OPERATION(domain, FetchAdd)(heff cell, heff amount) {
  for (;;) {
    heff old = heff_variable_read(cell), sum = heff_int_add(old, amount, 0);
    bool stored = heff_variable_swap(cell, old, sum);
    heff_drop(sum);
    if (stored) return old;
    heff_drop(old);
  }
}

// ---- Mutexes and conditions. A mutex is a flag, so that no misuse of it is undefined.

static heff take_mutex(heff mutex) {
  monitor *self = enter(mutex);
  while (self->flag) await_change(self);
  self->flag = true;
  return leave(self, NULL);
}

static heff release_mutex(heff mutex) {
  monitor *self = enter(mutex);
  self->flag = false;
  return leave(self, pthread_cond_signal);
}

HEFF_OPERATION(domain, NewMutex)(void) { return new_monitor(); }
HEFF_OPERATION(domain, Lock)(heff mutex) { return take_mutex(mutex); }
HEFF_OPERATION(domain, Unlock)(heff mutex) { return release_mutex(mutex); }
HEFF_OPERATION(domain, NewCondition)(void) { return new_monitor(); }
HEFF_OPERATION(domain, Signal)(heff condition) { return leave(enter(condition), pthread_cond_signal); }
HEFF_OPERATION(domain, Broadcast)(heff condition) { return leave(enter(condition), pthread_cond_broadcast); }

HEFF_OPERATION(domain, Wait)(heff condition, heff mutex) {
  monitor *self = enter(condition);
  release_mutex(mutex);
  await_change(self);
  leave(self, NULL);
  return take_mutex(mutex);
}

// ---- Queues

HEFF_OPERATION(domain, NewQueue)(void) { return new_monitor(); }

HEFF_OPERATION(domain, Put)(heff queue, heff item) {
  heff_share(item);
  monitor *self = enter(queue);
  if (self->count == self->room) {
    self->room = 2 * self->room + 8;
    self->items = heff_resize(self->items, self->room * sizeof(heff));
    memcpy(self->items + self->count, self->items, self->first * sizeof(heff));
  }
  self->items[(self->first + self->count++) % self->room] = heff_dup(item);
  return leave(self, pthread_cond_signal);
}

HEFF_OPERATION(domain, Take)(heff queue) {
  monitor *self = enter(queue);
  while (self->count == 0) await_change(self);
  heff item = self->items[self->first];
  self->first = (self->first + 1) % self->room;
  self->count--;
  leave(self, NULL);
  return item;
}
