// The life of the process: its stacks, its standard streams, failure and exit.
#include "internal.h"

#include <poll.h>
#include <signal.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#ifndef HEFF_MAIN_STACK
#define HEFF_MAIN_STACK (1L << 30)
#endif

// The margin is stack beyond the size asked for, on which the runtime and providers run after the last check.
enum { GUARD_BYTES = 1 << 20, MARGIN_BYTES = 256 << 10, SIGNAL_STACK_BYTES = 64 << 10, MOST_EXIT_FUNCTIONS = 16 };

int heff_argument_count;
char **heff_arguments;

// ---- Output

static char output[64 << 10];
static size_t output_length;
static bool output_is_terminal;

#ifdef HEFF_THREADS
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static void lock_output(void) { pthread_mutex_lock(&output_lock); }
static void unlock_output(void) { pthread_mutex_unlock(&output_lock); }
#else
static void lock_output(void) {}
static void unlock_output(void) {}
#endif

int heff_write_all(int descriptor, const char *bytes, size_t length) {
  while (length > 0) {
    ssize_t written = write(descriptor, bytes, length);
    if (written >= 0) {
      bytes += written;
      length -= (size_t)written;
    } else if (errno == EAGAIN) {
      poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

static void say(const char *text) { heff_write_all(STDERR_FILENO, text, strlen(text)); }

static void (*exit_functions[MOST_EXIT_FUNCTIONS])(void);
static int exit_function_count;

void heff_at_exit(void (*function)(void)) {
  int index = __atomic_fetch_add(&exit_function_count, 1, __ATOMIC_RELAXED);
  if (index < MOST_EXIT_FUNCTIONS) __atomic_store_n(&exit_functions[index], function, __ATOMIC_RELEASE);
}

static void run_exit_functions(void) {
  for (int index = 0; index < MOST_EXIT_FUNCTIONS; index++) {
    void (*function)(void) = __atomic_exchange_n(&exit_functions[index], NULL, __ATOMIC_ACQUIRE);
    if (function) function();
  }
}

static void write_or_end(const char *bytes, size_t length) {
  int code = heff_write_all(STDOUT_FILENO, bytes, length);
  if (code == 0) return;
  if (code != EPIPE) {
    say("heff: cannot write to standard output: ");
    say(strerror(code));
    say("\n");
  }
  run_exit_functions();
  _exit(1);
}

static void flush_locked(void) {
  write_or_end(output, output_length);
  output_length = 0;
}

void heff_flush(void) {
  lock_output();
  flush_locked();
  unlock_output();
}

void heff_write_output(const char *bytes, size_t length) {
  lock_output();
  if (length > sizeof output - output_length) flush_locked();
  if (length > sizeof output || output_is_terminal) {
    write_or_end(bytes, length);
  } else {
    memcpy(output + output_length, bytes, length);
    output_length += length;
  }
  unlock_output();
}

void heff_write_errors(const char *bytes, size_t length) {
  lock_output();
  flush_locked();
  heff_write_all(STDERR_FILENO, bytes, length);
  unlock_output();
}

// ---- Ending

// Keeps the lock, so that other threads write no more.
static __attribute__((noreturn)) void end_with(int status, const char *message, size_t length) {
  lock_output();
  flush_locked();
  if (message) {
    say("heff: ");
    heff_write_all(STDERR_FILENO, message, length);
    say("\n");
  }
  run_exit_functions();
  (void)fflush(NULL);
  _exit(status);
}

#define END_WITH(status, message) end_with(status, message, sizeof(message) - 1)

void heff_exit(int status) { end_with(status, NULL, 0); }
void heff_out_of_memory(void) { END_WITH(1, "out of memory"); }

#ifdef HEFF_UNWIND
HEFF_LOCAL heff_status heff_unwinding;
HEFF_LOCAL long long heff_fuel = INT64_MAX;
#endif

#ifdef HEFF_CATCHES
HEFF_LOCAL heff heff_failure;
HEFF_LOCAL int heff_catchers;
HEFF_LOCAL char *heff_stack_limit;
#endif

heff heff_raise(heff_status status, heff message) {
#ifdef HEFF_CATCHES
  if (heff_catchers > 0) {
    heff_unwinding = status;
    heff_failure = message;
    return 0;
  }
#endif
  if (status == HEFF_OVERFLOWED) END_WITH(2, "stack overflow");
  end_with(1, heff_bytes(message), heff_length(message));
}

#ifdef HEFF_CATCHES
heff heff_fail(const char *message) { return heff_raise(HEFF_FAILED, heff_text(message)); }
heff heff_panic(heff message) { return heff_raise(HEFF_FAILED, heff_dup(message)); }
#else
heff heff_fail(const char *message) { end_with(1, message, strlen(message)); }
heff heff_panic(heff message) { heff_raise(HEFF_FAILED, message); }
#endif

// ---- Threads

// Where the stack of this thread runs into its guard.
static _Thread_local uintptr_t stack_end;

static void on_fault(int number, siginfo_t *fault, void *context) {
  (void)context;
  if ((uintptr_t)fault->si_addr - (stack_end - 2 * (uintptr_t)GUARD_BYTES) > 3 * (uintptr_t)GUARD_BYTES) {
    (void)signal(number, SIG_DFL);
    return;
  }
  heff_write_all(STDOUT_FILENO, output, output_length);
  say("heff: stack overflow\n");
  run_exit_functions();
  _exit(2);
}

typedef struct {
  void (*body)(void *);
  void *argument;
} thread_plan;

static void *lowest_stack_address(void) {
#ifdef __APPLE__
  return (char *)pthread_get_stackaddr_np(pthread_self()) - pthread_get_stacksize_np(pthread_self());
#else
  pthread_attr_t attributes;
  void *lowest = NULL;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) heff_out_of_memory();
  pthread_attr_getstack(&attributes, &lowest, &(size_t){0});
  pthread_attr_destroy(&attributes);
  return lowest;
#endif
}

static void *run_thread(void *given) {
  thread_plan plan = *(thread_plan *)given;
  free(given);
  stack_end = (uintptr_t)lowest_stack_address();
#ifdef HEFF_CATCHES
  heff_stack_limit = (char *)stack_end + MARGIN_BYTES;
#endif
  stack_t for_signals = {.ss_sp = heff_resize(NULL, SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES}, before;
  sigaltstack(&for_signals, &before);
  plan.body(plan.argument);
  heff_donate_pools();
  sigaltstack(&before, NULL);
  free(for_signals.ss_sp);
  return NULL;
}

int heff_start_thread(pthread_t *thread, size_t stack, void (*body)(void *), void *argument) {
  thread_plan *plan = heff_resize(NULL, sizeof *plan);
  *plan = (thread_plan){body, argument};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setguardsize(&attributes, GUARD_BYTES);
  int code = pthread_attr_setstacksize(&attributes, (stack + MARGIN_BYTES + 0xFFFF) & ~(size_t)0xFFFF);
  if (code == 0) code = pthread_create(thread, &attributes, run_thread, plan);
  pthread_attr_destroy(&attributes);
  if (code != 0) free(plan);
  return code;
}

static heff (*program_entry)(void);

static void run_program(void *unused) {
  (void)unused;
  heff_drop(program_entry());
#ifdef HEFF_CHECKED
  heff_drop_globals();
  heff_drop(heff_input.ahead);
  heff_flush();
  (void)fprintf(stderr, "heff: %lld allocations, %lld live\n", heff_allocations, heff_large_objects);
#endif
}

void heff_main(int count, char **arguments, heff (*entry)(void)) {
  heff_argument_count = count;
  heff_arguments = arguments;
  program_entry = entry;
  output_is_terminal = isatty(STDOUT_FILENO);
#if defined(__GLIBC__) && !defined(HEFF_THREADS)
  // The arena that glibc would give the program's thread grows a page at a time.
  mallopt(M_ARENA_MAX, 1);
#endif
  (void)signal(SIGPIPE, SIG_IGN);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
  pthread_t thread;
  if (heff_start_thread(&thread, HEFF_MAIN_STACK, run_program, NULL) != 0) {
    END_WITH(1, "cannot make the main stack; build with a smaller -DHEFF_MAIN_STACK=BYTES");
  }
  pthread_join(thread, NULL);
  heff_flush();
  run_exit_functions();
  exit(0);
}
