// The standard streams.
#include "provider.h"

HEFF_OPERATION(stdio, Write)(heff text) {
  heff_write_output(heff_bytes(text), heff_length(text));
  return HEFF_UNIT;
}

HEFF_OPERATION(stdio, WriteErr)(heff text) {
  heff_write_errors(heff_bytes(text), heff_length(text));
  return HEFF_UNIT;
}

HEFF_OPERATION(stdio, ReadStdin)(void) {
  pthread_mutex_lock(&heff_input.lock);
  ssize_t count;
  do count = heff_read_ahead(&heff_input, STDIN_FILENO);
  while (count > 0);
  int code = errno;
  heff text = heff_take_ahead(&heff_input, SIZE_MAX);
  pthread_mutex_unlock(&heff_input.lock);
  if (count == 0) return text;
  heff_drop(text);
  char message[128];
  (void)snprintf(message, sizeof message, "cannot read standard input: %s", strerror(code));
  return heff_fail(message);
}

HEFF_OPERATION(stdio, Flush)(void) {
  heff_flush();
  return HEFF_UNIT;
}
