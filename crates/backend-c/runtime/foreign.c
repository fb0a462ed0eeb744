// Conversions for the providers that are written from `ffi` descriptions.
#include "foreign.h"

// How many bytes start a well-formed character, at least one, and whether they make all of it.
static size_t character_width(const uint8_t *bytes, size_t length, bool *whole) {
  uint8_t lead = bytes[0];
  size_t width = lead < 0x80 ? 1 : lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0, at = 1;
  uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80, high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (; at < width && at < length && low <= bytes[at] && bytes[at] <= high; at++) low = 0x80, high = 0xBF;
  *whole = at == width;
  return at;
}

heff heff_valid_text(heff string) {
  heff text = heff_string_new(heff_length(string));
  for (size_t at = 0, width; at < heff_length(string); at += width) {
    bool whole;
    width = character_width((uint8_t *)heff_bytes(string) + at, heff_length(string) - at, &whole);
    text = whole ? heff_string_extend(text, heff_bytes(string) + at, width) : heff_string_extend(text, "\xEF\xBF\xBD", 3);
  }
  heff_drop(string);
  return text;
}

char *heff_c_text(heff string) {
  heff text = heff_valid_text(heff_dup(string));
  char *copy = heff_c_string(text);
  heff_drop(text);
  return copy;
}

heff heff_host_pointer(void *pointer, void (*finalize)(void *data)) {
  heff host = heff_host(sizeof pointer, finalize);
  *(void **)heff_host_data(host) = pointer;
  return host;
}

heff heff_value_or_errno(heff value, int code) {
  return code ? heff_left(HEFF_MAKE(0, HEFF_INT(code), heff_error_name(code), heff_error_message(code))) : heff_right(value);
}

heff heff_value_or_failure(heff value, int code, const char *function) {
  if (!code) return value;
  heff message = heff_string_extend(heff_text(function), ": ", 2), name = heff_error_name(code);
  message = heff_string_extend(heff_string_append(message, name), ": ", 2);
  heff_drop(name);
  const char *cause = strerror(code);
  return heff_raise(HEFF_FAILED, heff_string_extend(message, cause, strlen(cause)));
}
