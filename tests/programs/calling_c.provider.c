#include "provider.h"

HEFF_OPERATION(libc, Twice)(heff amount) {
  if (heff_tag(amount) == 0) return HEFF_TAG(0);
  return HEFF_MAKE(1, heff_int_add(HEFF_FIELD(amount, 0), HEFF_FIELD(amount, 0), 0));
}
