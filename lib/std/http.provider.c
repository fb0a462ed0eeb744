// An HTTP client on the system's libcurl, which is loaded when it is first needed. The numbers are from curl/curl.h.
// heff: -ldl
#include "provider.h"

#include <dlfcn.h>

enum { URL, METHOD, HEADERS, BODY, WHOLE_LIMIT, CONNECT_LIMIT, FOLLOW, IDLE_LIMIT };

enum {
  CURLOPT_NOBODY = 44,
  CURLOPT_FOLLOWLOCATION = 52,
  CURLOPT_MAXREDIRS = 68,
  CURLOPT_NOSIGNAL = 99,
  CURLOPT_TIMEOUT_MS = 155,
  CURLOPT_CONNECTTIMEOUT_MS = 156,
  CURLOPT_PROTOCOLS = 181,
  CURLOPT_REDIR_PROTOCOLS = 182,
  CURLOPT_WRITEDATA = 10001,
  CURLOPT_URL = 10002,
  CURLOPT_ERRORBUFFER = 10010,
  CURLOPT_POSTFIELDS = 10015,
  CURLOPT_HTTPHEADER = 10023,
  CURLOPT_HEADERDATA = 10029,
  CURLOPT_CUSTOMREQUEST = 10036,
  CURLOPT_WRITEFUNCTION = 20011,
  CURLOPT_HEADERFUNCTION = 20079,
  CURLOPT_POSTFIELDSIZE_LARGE = 30120,
  CURLINFO_RESPONSE_CODE = 0x200002,
  CURLINFO_SIZE_UPLOAD_T = 0x600007,
  CURLINFO_PRETRANSFER_TIME_T = 0x600035,
  CURL_GLOBAL_ALL = 3,
  CURLPROTO_HTTP_AND_HTTPS = 3,
  CURL_ERROR_SIZE = 256,
  CURLE_FAILED_INIT = 2,
  CURLE_URL_MALFORMAT = 3,
  CURLE_OPERATION_TIMEDOUT = 28,
  CURLE_BAD_FUNCTION_ARGUMENT = 43,
};

typedef struct {
  int kind;
  void *handle;
  union {
    void *anything;
    int result;
  } data;
} curl_message;

#define CURL_FUNCTIONS(X)                                                                                              \
  X(int, global_init, long)                                                                                            \
  X(void *, easy_init, void)                                                                                           \
  X(int, easy_setopt, void *, int, ...)                                                                                \
  X(int, easy_getinfo, void *, int, ...)                                                                               \
  X(const char *, easy_strerror, int)                                                                                  \
  X(void, easy_cleanup, void *)                                                                                        \
  X(void *, slist_append, void *, const char *)                                                                        \
  X(void, slist_free_all, void *)                                                                                      \
  X(void *, multi_init, void)                                                                                          \
  X(int, multi_add_handle, void *, void *)                                                                             \
  X(int, multi_perform, void *, int *)                                                                                 \
  X(int, multi_poll, void *, void *, unsigned, int, int *)                                                             \
  X(curl_message *, multi_info_read, void *, int *)                                                                    \
  X(int, multi_remove_handle, void *, void *)                                                                          \
  X(int, multi_cleanup, void *)

#define CURL_DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
#define CURL_LOAD(result, name, ...) loaded = loaded && (curl.name = (result(*)(__VA_ARGS__))dlsym(library, "curl_" #name));

static struct {
  CURL_FUNCTIONS(CURL_DECLARE)
  bool loaded;
} curl;

static void load_curl(void) {
  static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"};
  void *library = NULL;
  for (size_t index = 0; !library && index < sizeof names / sizeof *names; index++) library = dlopen(names[index], RTLD_NOW);
  bool loaded = library;
  CURL_FUNCTIONS(CURL_LOAD)
  curl.loaded = loaded && curl.global_init(CURL_GLOBAL_ALL) == 0;
}

typedef struct {
  // The headers are in reverse order.
  heff headers, body;
  long long received;
} exchange;

static size_t receive_body(char *bytes, size_t one, size_t length, void *data) {
  exchange *self = data;
  self->body = heff_string_extend(self->body, bytes, one * length);
  self->received += (long long)length;
  return length;
}

static heff trimmed_text(const char *start, const char *end) {
  while (start < end && (*start == ' ' || *start == '\t')) start++;
  while (end > start && strchr(" \t\r\n", end[-1])) end--;
  return heff_string(start, (size_t)(end - start));
}

static size_t receive_header(char *line, size_t one, size_t length, void *data) {
  exchange *self = data;
  const char *colon = memchr(line, ':', one * length);
  if (length >= 5 && memcmp(line, "HTTP/", 5) == 0) {
    heff_drop(self->headers);
    self->headers = HEFF_NIL;
  } else if (colon) {
    self->headers = heff_cons(heff_pair(trimmed_text(line, colon), trimmed_text(colon + 1, line + length)), self->headers);
  }
  self->received += (long long)length;
  return length;
}

static bool holds_any(heff text, const char *bytes) {
  for (size_t index = 0; index < heff_length(text); index++) {
    if (strchr(bytes, heff_bytes(text)[index])) return true;
  }
  return false;
}

// `holds_any` finds a NUL too.
static bool is_well_formed(heff request) {
  for (heff list = HEFF_FIELD(request, HEADERS); list; list = HEFF_FIELD(list, 1)) {
    heff name = HEFF_FIELD(HEFF_FIELD(list, 0), 0), value = HEFF_FIELD(HEFF_FIELD(list, 0), 1);
    if (heff_length(name) == 0 || holds_any(name, "\r\n:") || holds_any(value, "\r\n")) return false;
  }
  return heff_length(HEFF_FIELD(request, METHOD)) > 0 && !holds_any(HEFF_FIELD(request, METHOD), "\r\n ");
}

// To curl, `Name:` leaves out a header that it would add, and `Name;` is one with an empty value.
static void *header_list(heff headers) {
  void *list = curl.slist_append(curl.slist_append(NULL, "Content-Type:"), "Expect:");
  for (; headers; headers = HEFF_FIELD(headers, 1)) {
    heff name = HEFF_FIELD(HEFF_FIELD(headers, 0), 0), value = HEFF_FIELD(HEFF_FIELD(headers, 0), 1);
    heff line = heff_length(value) ? heff_string_append(heff_string_extend(heff_dup(name), ": ", 2), value)
                                   : heff_string_push(heff_dup(name), HEFF_INT(';'));
    line = heff_string_push(line, HEFF_INT(0));
    list = curl.slist_append(list, heff_bytes(line));
    heff_drop(line);
  }
  return list;
}

static long curl_limit(heff milliseconds) {
  return heff_clamp(milliseconds) > 0 && heff_clamp(milliseconds) < INT32_MAX ? (long)heff_clamp(milliseconds) : 0;
}

static void describe_request(void *handle, heff request) {
  heff body = HEFF_FIELD(request, BODY);
  char *method = heff_c_string(HEFF_FIELD(request, METHOD));
  bool is_head = strcmp(method, "HEAD") == 0, is_get = strcmp(method, "GET") == 0, is_post = strcmp(method, "POST") == 0;
  bool sends = !is_head && (heff_length(body) > 0 || is_post || strcmp(method, "PUT") == 0);
  curl.easy_setopt(handle, CURLOPT_NOBODY, (long)is_head);
  if (sends) {
    curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (int64_t)heff_length(body));
    curl.easy_setopt(handle, CURLOPT_POSTFIELDS, heff_bytes(body));
  }
  // A method that is named here would be kept after a redirect that changes it.
  if (!is_head && !is_post && (sends || !is_get)) curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
  free(method);
  curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl.easy_setopt(handle, CURLOPT_PROTOCOLS, (long)CURLPROTO_HTTP_AND_HTTPS);
  curl.easy_setopt(handle, CURLOPT_REDIR_PROTOCOLS, (long)CURLPROTO_HTTP_AND_HTTPS);
  curl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, (long)heff_tag(HEFF_FIELD(request, FOLLOW)));
  curl.easy_setopt(handle, CURLOPT_MAXREDIRS, 50L);
  curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, curl_limit(HEFF_FIELD(request, WHOLE_LIMIT)));
  curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, curl_limit(HEFF_FIELD(request, CONNECT_LIMIT)));
}

// Gives curl's code. The idle limit runs from the last byte that moved, once there is a connection.
static int perform_exchange(void *handle, const exchange *self, heff idle) {
  void *multi = curl.multi_init();
  curl.multi_add_handle(multi, handle);
  int running, unread;
  int64_t moved = -1, deadline = HEFF_NEVER;
  while (curl.multi_perform(multi, &running) == 0 && running) {
    int64_t sent = 0, connected = 0;
    curl.easy_getinfo(handle, CURLINFO_SIZE_UPLOAD_T, &sent);
    curl.easy_getinfo(handle, CURLINFO_PRETRANSFER_TIME_T, &connected);
    if (connected && sent + self->received != moved) {
      moved = sent + self->received;
      deadline = heff_deadline(idle);
    }
    int left = heff_time_left(deadline, 1000);
    if (left == 0) break;
    curl.multi_poll(multi, NULL, 0, left, NULL);
  }
  curl_message *message = curl.multi_info_read(multi, &unread);
  int code = message ? message->data.result : CURLE_OPERATION_TIMEDOUT;
  curl.multi_remove_handle(multi, handle);
  curl.multi_cleanup(multi);
  return code;
}

static heff http_error(int code, const char *message, heff request) {
  return heff_left(HEFF_MAKE(0, HEFF_INT(code), heff_text(message), heff_dup(HEFF_FIELD(request, URL))));
}

HEFF_OPERATION(http, Send)(heff request) {
  static pthread_once_t loading = PTHREAD_ONCE_INIT;
  pthread_once(&loading, load_curl);
  if (!is_well_formed(request)) return http_error(CURLE_BAD_FUNCTION_ARGUMENT, "a malformed method or header", request);
  if (holds_any(HEFF_FIELD(request, URL), "")) return http_error(CURLE_URL_MALFORMAT, "a NUL in the URL", request);
  void *handle = curl.loaded ? curl.easy_init() : NULL;
  if (!handle) return http_error(CURLE_FAILED_INIT, "libcurl 7.66 or later is needed, and was not found", request);

  char message[CURL_ERROR_SIZE] = "", *url = heff_c_string(HEFF_FIELD(request, URL));
  exchange self = {HEFF_NIL, heff_string_new(0), 0};
  void *headers = header_list(HEFF_FIELD(request, HEADERS));
  describe_request(handle, request);
  curl.easy_setopt(handle, CURLOPT_URL, url);
  curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
  curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, message);
  curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive_body);
  curl.easy_setopt(handle, CURLOPT_WRITEDATA, &self);
  curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, receive_header);
  curl.easy_setopt(handle, CURLOPT_HEADERDATA, &self);
  int code = perform_exchange(handle, &self, HEFF_FIELD(request, IDLE_LIMIT));
  long status = 0;
  curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
  curl.easy_cleanup(handle);
  curl.slist_free_all(headers);
  free(url);

  heff in_order = HEFF_NIL;
  for (heff list = self.headers; list; list = HEFF_FIELD(list, 1)) in_order = heff_cons(heff_dup(HEFF_FIELD(list, 0)), in_order);
  heff_drop(self.headers);
  heff response = HEFF_MAKE(0, HEFF_INT(status), in_order, self.body);
  if (!code) return heff_right(response);
  heff_drop(response);
  return http_error(code, *message ? message : curl.easy_strerror(code), request);
}
