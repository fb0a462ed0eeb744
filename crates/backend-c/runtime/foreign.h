// What the providers that are written from `ffi` descriptions need.
#ifndef HEFF_FOREIGN_H
#define HEFF_FOREIGN_H

#include "provider.h"

// Any C integer as an Int.
#define HEFF_OF_INTEGER(number) ((number) > 0 ? heff_unsigned((uint64_t)(number)) : heff_int((int64_t)(number)))
#define HEFF_EQUALS_INTEGER(value, number) heff_int_eq(value, HEFF_OF_INTEGER(number), HEFF_SECOND)
#define HEFF_HAS_TYPE(function, type) __builtin_types_compatible_p(__typeof__(function), type)

// Takes a string, and gives it with U+FFFD for each maximal part that is not UTF-8.
heff heff_valid_text(heff string);
// As heff_c_string, for valid UTF-8.
char *heff_c_text(heff string);

heff heff_host_pointer(void *pointer, void (*finalize)(void *data));
static inline void *heff_pointer_of(heff host) { return *(void **)heff_host_data(host); }

// An `Either Errno a`, and for a call that has no way to answer so, the value or a failure.
heff heff_value_or_errno(heff value, int code);
heff heff_value_or_failure(heff value, int code, const char *function);

#endif
