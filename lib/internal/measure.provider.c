// The runtime's counts of what has been allocated, which it keeps under HEFF_COUNTED.
#include "provider.h"

HEFF_OPERATION(allocation, Objects)(void) { return heff_int(heff_allocations); }

HEFF_OPERATION(allocation, Bytes)(void) { return heff_int(heff_allocated_bytes); }
