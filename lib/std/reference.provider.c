// Mutable cells.
#include "provider.h"

HEFF_OPERATION(reference, NewReference)(heff first) { return heff_variable(first); }

HEFF_OPERATION(reference, ReadReference)(heff cell) { return heff_variable_read(cell); }

HEFF_OPERATION(reference, WriteReference)(heff cell, heff value) {
  heff_variable_write(cell, value);
  return HEFF_UNIT;
}
