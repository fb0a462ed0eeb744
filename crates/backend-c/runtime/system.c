// What providers share in their use of the system: reading ahead, time limits, and the names of errors.
#include "internal.h"

#include <poll.h>
#include <sched.h>
#include <time.h>

enum { READ_BYTES = 64 << 10 };

heff_reader heff_input = {PTHREAD_MUTEX_INITIALIZER, 0, 0};

ssize_t heff_read_ahead(heff_reader *reader, int descriptor) {
  size_t kept = heff_ahead(reader);
  heff buffer = reader->ahead ? reader->ahead : heff_string_new(READ_BYTES);
  if (reader->used > 0) memmove(heff_bytes(buffer), heff_bytes(buffer) + reader->used, kept);
  heff_set_length(buffer, kept);
  reader->ahead = buffer = heff_string_reserve(buffer, READ_BYTES / 2);
  reader->used = 0;
  size_t room = heff_capacity(buffer) - kept;
  for (;;) {
    ssize_t count = read(descriptor, heff_bytes(buffer) + kept, room);
    if (count > 0) heff_set_length(buffer, kept + (size_t)count);
    if (count >= 0 || (errno != EINTR && errno != EAGAIN)) return count;
    poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1);
  }
}

heff heff_take_ahead(heff_reader *reader, size_t most) {
  size_t count = heff_ahead(reader) < most ? heff_ahead(reader) : most;
  heff buffer = reader->ahead;
  if (count == 0) return heff_string_new(0);
  if (count == heff_length(buffer) && count >= READ_BYTES / 2) {
    reader->ahead = 0;
    return buffer;
  }
  reader->used += count;
  return heff_string(heff_bytes(buffer) + reader->used - count, count);
}

int64_t heff_monotonic(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int64_t heff_deadline(heff milliseconds) {
  int64_t length = heff_clamp(milliseconds);
  return length <= 0 || length >> 42 ? HEFF_NEVER : heff_monotonic() + length * 1000000;
}

int heff_time_left(int64_t deadline, int most) {
  if (deadline == HEFF_NEVER) return most;
  int64_t left = (deadline - heff_monotonic() + 999999) / 1000000;
  return left < 0 ? 0 : left > most ? most : (int)left;
}

int heff_processors(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

#define NAMED(code) {code, #code}

static const struct {
  int code;
  const char *name;
} error_names[] = {
    NAMED(E2BIG),        NAMED(EACCES),       NAMED(EADDRINUSE),   NAMED(EADDRNOTAVAIL), NAMED(EAFNOSUPPORT),
    NAMED(EAGAIN),       NAMED(EALREADY),     NAMED(EBADF),        NAMED(EBUSY),         NAMED(ECANCELED),
    NAMED(ECHILD),       NAMED(ECONNABORTED), NAMED(ECONNREFUSED), NAMED(ECONNRESET),    NAMED(EDEADLK),
    NAMED(EDOM),         NAMED(EDQUOT),       NAMED(EEXIST),       NAMED(EFAULT),        NAMED(EFBIG),
    NAMED(EHOSTUNREACH), NAMED(EILSEQ),       NAMED(EINPROGRESS),  NAMED(EINTR),         NAMED(EINVAL),
    NAMED(EIO),          NAMED(EISCONN),      NAMED(EISDIR),       NAMED(ELOOP),         NAMED(EMFILE),
    NAMED(EMLINK),       NAMED(EMSGSIZE),     NAMED(ENAMETOOLONG), NAMED(ENETDOWN),      NAMED(ENETRESET),
    NAMED(ENETUNREACH),  NAMED(ENFILE),       NAMED(ENOBUFS),      NAMED(ENODEV),        NAMED(ENOENT),
    NAMED(ENOEXEC),      NAMED(ENOLCK),       NAMED(ENOMEM),       NAMED(ENOSPC),        NAMED(ENOSYS),
    NAMED(ENOTCONN),     NAMED(ENOTDIR),      NAMED(ENOTEMPTY),    NAMED(ENOTSOCK),      NAMED(ENOTSUP),
    NAMED(ENOTTY),       NAMED(ENXIO),        NAMED(EOVERFLOW),    NAMED(EPERM),         NAMED(EPIPE),
    NAMED(EPROTO),       NAMED(ERANGE),       NAMED(EROFS),        NAMED(ESPIPE),        NAMED(ESRCH),
    NAMED(ESTALE),       NAMED(ETIMEDOUT),    NAMED(ETXTBSY),      NAMED(EXDEV),
};

heff heff_error_name(int code) {
  for (size_t index = 0; index < sizeof error_names / sizeof *error_names; index++) {
    if (error_names[index].code == code) return heff_text(error_names[index].name);
  }
  char name[16];
  return heff_string(name, (size_t)snprintf(name, sizeof name, "E%d", code));
}

heff heff_error_message(int code) { return heff_text(strerror(code)); }
