// Sleeping, and the clocks.
#include "provider.h"

#include <time.h>

HEFF_OPERATION(time, Sleep)(heff milliseconds) {
  int64_t length = heff_clamp(milliseconds);
  struct timespec left = {length / 1000, length % 1000 * 1000000};
  while (length > 0 && nanosleep(&left, &left) != 0 && errno == EINTR) continue;
  return HEFF_UNIT;
}

HEFF_OPERATION(time, Now)(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return heff_int(now.tv_sec * 1000000000LL + now.tv_nsec);
}

HEFF_OPERATION(time, Monotonic)(void) { return heff_int(heff_monotonic()); }
