#include "provider.h"

HEFF_OPERATION(libc, Twice)(heff number) { return heff_int_add(number, number, 0); }
