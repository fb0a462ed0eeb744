// What a provider needs beyond heff.h: its entry points, common data, host values, output, threads and exit.
#ifndef HEFF_PROVIDER_H
#define HEFF_PROVIDER_H

#include "heff.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Starts the definition of an operation. It borrows its arguments and gives a value that the caller owns. The build
// defines HEFF_MODULE.
#define HEFF_OPERATION(effect, tag) heff HEFF_OPERATION_IN(HEFF_MODULE, effect, tag)
#define HEFF_OPERATION_IN(module, effect, tag) HEFF_OPERATION_NAME(module, effect, tag)
#define HEFF_OPERATION_NAME(module, effect, tag) provide_##module##__##effect##__##tag

// ---- Data. These take the values that they are given.

heff heff_make(int tag, size_t size, const heff *fields);
#define HEFF_MAKE(tag, ...) heff_make(tag, sizeof((heff[]){__VA_ARGS__}) / sizeof(heff), (heff[]){__VA_ARGS__})

static inline heff heff_just(heff value) { return HEFF_MAKE(1, value); }
static inline heff heff_left(heff value) { return HEFF_MAKE(0, value); }
static inline heff heff_right(heff value) { return HEFF_MAKE(1, value); }
static inline heff heff_pair(heff first, heff second) { return HEFF_MAKE(0, first, second); }
static inline heff heff_cons(heff head, heff tail) { return HEFF_MAKE(1, head, tail); }
static inline heff heff_text(const char *text) { return heff_string(text, strlen(text)); }

// Runs a computation that an operation holds, which it borrows. Test HEFF_FAILING afterwards.
static inline heff heff_run(heff computation) { return heff_apply1(heff_dup(computation), HEFF_UNIT); }

// A copy that ends in NUL, to be given to `free`. If the string holds a NUL, gives NULL and sets errno to EINVAL.
char *heff_c_string(heff string);

// The symbol of an errno, such as "ENOENT", and the system's text for it.
heff heff_error_name(int code);
heff heff_error_message(int code);

// The nanoseconds on a clock that never goes back.
int64_t heff_monotonic(void);
// The time on that clock after so many milliseconds, which are an Int. If they are not positive, it is HEFF_NEVER.
int64_t heff_deadline(heff milliseconds);
#define HEFF_NEVER INT64_MAX
// The milliseconds left, rounded up, and no more than `most`.
int heff_time_left(int64_t deadline, int most);

// How many processors this process may use.
int heff_processors(void);

// As realloc, but ends the program when memory runs out.
void *heff_resize(void *memory, size_t bytes);

// ---- Host values

typedef struct {
  heff_header header;
  void (*finalize)(void *data);
  heff data[];
} heff_host_object;

// A value with that many zeroed bytes, on which `finalize`, unless it is NULL, runs when the last reference goes.
heff heff_host(size_t bytes, void (*finalize)(void *data));
static inline void *heff_host_data(heff host) { return HEFF_AS(heff_host_object, host)->data; }

// ---- Mutable cells, which are safe to share. All arguments are borrowed.

heff heff_variable(heff value);
heff heff_variable_read(heff variable);
void heff_variable_write(heff variable, heff value);
// Writes only if the variable holds an equal number or the same object.
bool heff_variable_swap(heff variable, heff expected, heff value);

// ---- The process

extern int heff_argument_count;
extern char **heff_arguments;

// Standard output is buffered, and a failure to write it ends the program.
void heff_write_output(const char *bytes, size_t length);
void heff_write_errors(const char *bytes, size_t length);
void heff_flush(void);
// Writes everything, and gives 0 or the errno.
int heff_write_all(int descriptor, const char *bytes, size_t length);

// What has been read from a descriptor and not yet used: the bytes of a string, if there is one, from an offset.
typedef struct {
  pthread_mutex_t lock;
  heff ahead;
  size_t used;
} heff_reader;
extern heff_reader heff_input;

static inline size_t heff_ahead(const heff_reader *reader) {
  return reader->ahead ? heff_length(reader->ahead) - reader->used : 0;
}
// Reads some more, and answers as `read` does.
ssize_t heff_read_ahead(heff_reader *reader, int descriptor);
// Uses up at most that many bytes, and gives them as a string.
heff heff_take_ahead(heff_reader *reader, size_t most);

// Has the function run however the program ends. It may be called from a signal handler.
void heff_at_exit(void (*function)(void));
__attribute__((noreturn)) void heff_exit(int status);
__attribute__((noreturn)) void heff_out_of_memory(void);

// Starts a thread that can run heff code on a stack of that size, and gives 0 or the errno.
int heff_start_thread(pthread_t *thread, size_t stack, void (*body)(void *), void *argument);

#endif
