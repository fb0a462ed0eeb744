// Hands the process to libFuzzer, which takes its flags from the command line.
#include "provider.h"

int LLVMFuzzerRunDriver(int *count, char ***arguments, int (*try_input)(const uint8_t *, size_t));

static heff fuzzed_body;

static int try_input(const uint8_t *bytes, size_t length) {
  heff_drop(heff_apply2(heff_dup(fuzzed_body), heff_string((const char *)bytes, length), HEFF_UNIT));
  return 0;
}

HEFF_OPERATION(fuzz, Each)(heff body) {
  fuzzed_body = body;
  LLVMFuzzerRunDriver(&heff_argument_count, &heff_arguments, try_input);
  return HEFF_UNIT;
}

HEFF_OPERATION(fuzz, Reject)(void) { abort(); }
