// Random bytes from the system.
#include "provider.h"

#include <sys/random.h>

enum { MOST_ENTROPY_AT_ONCE = 256 };

HEFF_OPERATION(entropy, Gather)(heff count) {
  size_t length = heff_clamp(count) > 0 ? (size_t)heff_clamp(count) : 0;
  heff bytes = heff_string_new(length);
  for (size_t at = 0; at < length; at += MOST_ENTROPY_AT_ONCE) {
    size_t part = length - at < MOST_ENTROPY_AT_ONCE ? length - at : MOST_ENTROPY_AT_ONCE;
    if (getentropy(heff_bytes(bytes) + at, part) != 0) {
      heff_drop(bytes);
      return heff_fail("the system gives no random bytes");
    }
  }
  heff_set_length(bytes, length);
  return bytes;
}
