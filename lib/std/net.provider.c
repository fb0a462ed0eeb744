// TCP. A socket's descriptor is closed only when no operation is using it, so none can reach a later socket's.
#include "provider.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/time.h>

// Not every system wakes a listener when it is shut down, so a wait looks again this often, in milliseconds.
enum { LONGEST_WAIT = 500, RECEIVE_BYTES = 64 << 10 };

typedef struct {
  pthread_mutex_t lock;
  int descriptor, users;
  bool closed;
  // The socket's own limit on a read, in milliseconds. With it, a read is one system call.
  int64_t read_limit;
  bool has_written;
  // The other end's for a stream, and its own for a listener.
  struct sockaddr_storage address;
} tcp_socket;

static heff address_value(const struct sockaddr_storage *address) {
  struct sockaddr_storage plain = *address;
  const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address;
  if (address->ss_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&six->sin6_addr)) {
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = six->sin6_port};
    memcpy(&four.sin_addr, &six->sin6_addr.s6_addr[12], sizeof four.sin_addr);
    memcpy(&plain, &four, sizeof four);
  }
  char host[128] = "", port[8] = "";
  socklen_t size = plain.ss_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
  getnameinfo((struct sockaddr *)&plain, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  return heff_pair(heff_text(host), HEFF_INT(strtol(port, NULL, 10)));
}

// Takes the name and the message.
static heff net_error_named(int code, heff name, heff message, heff address) {
  heff host = HEFF_FIELD(address, 0), port = heff_int_show(HEFF_FIELD(address, 1));
  bool brackets = memchr(heff_bytes(host), ':', heff_length(host));
  heff text = heff_string_extend(heff_string_append(heff_string("[", brackets), host), &"]:"[!brackets], 1U + brackets);
  text = heff_string_append(text, port);
  heff_drop(port);
  return heff_left(HEFF_MAKE(0, HEFF_INT(code), name, message, text));
}

static heff net_error(int code, heff address) {
  return net_error_named(code, heff_error_name(code), heff_error_message(code), address);
}

static void finalize_socket(void *data) {
  tcp_socket *self = data;
  if (self->descriptor >= 0) close(self->descriptor);
  pthread_mutex_destroy(&self->lock);
}

static heff new_socket(int descriptor, const struct sockaddr_storage *address) {
  heff host = heff_host(sizeof(tcp_socket), finalize_socket);
  tcp_socket *self = heff_host_data(host);
  pthread_mutex_init(&self->lock, NULL);
  self->descriptor = descriptor;
  self->address = *address;
  return heff_right(host);
}

static heff new_stream(int descriptor, const struct sockaddr_storage *peer) {
  fcntl(descriptor, F_SETFL, 0);
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return new_socket(descriptor, peer);
}

// Gives the descriptor, or -1 if the socket is closed, which the system answers with EBADF.
// NOLINTBEGIN(clang-analyzer-unix.StdCLibraryFunctions)
static int use_socket(tcp_socket *self) {
  pthread_mutex_lock(&self->lock);
  self->users++;
  int descriptor = self->closed ? -1 : self->descriptor;
  pthread_mutex_unlock(&self->lock);
  return descriptor;
}

// Ends a use, and gives the value, which it takes, or the error if there is a code. A failure or the end of a stream
// is EBADF if the socket has been closed meanwhile.
static heff end_use(tcp_socket *self, int code, heff value, bool at_end) {
  pthread_mutex_lock(&self->lock);
  if (self->closed && (code || at_end)) code = EBADF;
  if (--self->users == 0 && self->closed && self->descriptor >= 0) {
    close(self->descriptor);
    self->descriptor = -1;
  }
  pthread_mutex_unlock(&self->lock);
  if (!code) return heff_right(value);
  heff address = address_value(&self->address), error = net_error(code, address);
  heff_drop(address);
  heff_drop(value);
  return error;
}

static heff close_socket(heff host) {
  tcp_socket *self = heff_host_data(host);
  int descriptor = use_socket(self);
  pthread_mutex_lock(&self->lock);
  self->closed = true;
  if (self->users > 1) shutdown(descriptor, SHUT_RDWR);
  pthread_mutex_unlock(&self->lock);
  return end_use(self, 0, HEFF_UNIT, false);
}

// Gives 0, or ETIMEDOUT.
static int wait_until_writable(int descriptor, int64_t deadline) {
  for (int left; (left = heff_time_left(deadline, LONGEST_WAIT)) > 0;) {
    if (poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, left) > 0) return 0;
  }
  return ETIMEDOUT;
}

// ---- Opening

static int open_socket(int family) {
#ifdef SOCK_CLOEXEC
  return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
#else
  int descriptor = socket(family, SOCK_STREAM, 0);
  if (descriptor >= 0) fcntl(descriptor, F_SETFD, FD_CLOEXEC), fcntl(descriptor, F_SETFL, O_NONBLOCK);
  return descriptor;
#endif
}

static heff lookup_error(int code, heff address) {
  if (code == EAI_SYSTEM) return net_error(errno, address);
  const char *name = code == EAI_NONAME ? "EAI_NONAME" : code == EAI_AGAIN ? "EAI_AGAIN" : "EAI_FAIL";
#ifdef EAI_NODATA
  if (code == EAI_NODATA) name = "EAI_NODATA";
#endif
  return net_error_named(code, heff_text(name), heff_text(gai_strerror(code)), address);
}

// These give 0 or the errno.
static int connect_to(int descriptor, const struct addrinfo *target, int64_t deadline) {
  if (connect(descriptor, target->ai_addr, target->ai_addrlen) == 0) return 0;
  int code = errno == EINPROGRESS ? wait_until_writable(descriptor, deadline) : errno;
  if (!code) getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
  return code;
}

static int listen_at(int descriptor, const struct addrinfo *target, int64_t backlog) {
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (target->ai_family == AF_INET6) setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
  if (bind(descriptor, target->ai_addr, target->ai_addrlen) != 0) return errno;
  return listen(descriptor, backlog < 1 || backlog > SOMAXCONN ? SOMAXCONN : (int)backlog) != 0 ? errno : 0;
}

// Tries each address that a name has. The parameter is a listener's backlog or a connection's deadline.
static heff open_at(const char *host, heff address, bool listens, int64_t parameter) {
  uint64_t port = heff_index(HEFF_FIELD(address, 1));
  if (!host || port > UINT16_MAX) return net_error(EINVAL, address);
  char service[8];
  (void)snprintf(service, sizeof service, "%d", (int)port);
  struct addrinfo *found, hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  int code = getaddrinfo(host, service, &hints, &found);
  if (code) return lookup_error(code, address);
  heff result = 0;
  for (const struct addrinfo *target = found; target && !result; target = target->ai_next) {
    int descriptor = open_socket(target->ai_family);
    code = descriptor < 0 ? errno : (listens ? listen_at : connect_to)(descriptor, target, parameter);
    struct sockaddr_storage known = {0};
    memcpy(&known, target->ai_addr, target->ai_addrlen);
    if (!code && listens) getsockname(descriptor, (struct sockaddr *)&known, &(socklen_t){sizeof known});
    if (!code) result = (listens ? new_socket : new_stream)(descriptor, &known);
    else if (descriptor >= 0) close(descriptor);
    // Another address would hide that the port is taken.
    if (code == EADDRINUSE) break;
  }
  freeaddrinfo(found);
  return result ? result : net_error(code, address);
}

HEFF_OPERATION(net, Connect)(heff address, heff limit) {
  char *host = heff_c_string(HEFF_FIELD(address, 0));
  heff result = open_at(host, address, false, heff_deadline(limit));
  free(host);
  return result;
}

static const char *every_interface(void) {
  int descriptor = open_socket(AF_INET6);
  if (descriptor < 0) return "0.0.0.0";
  close(descriptor);
  return "::";
}

HEFF_OPERATION(net, Listen)(heff address, heff backlog) {
  char *host = heff_c_string(HEFF_FIELD(address, 0));
  heff result = open_at(host && !*host ? every_interface() : host, address, true, heff_clamp(backlog));
  free(host);
  return result;
}

static bool is_closed(tcp_socket *self) {
  pthread_mutex_lock(&self->lock);
  bool closed = self->closed;
  pthread_mutex_unlock(&self->lock);
  return closed;
}

HEFF_OPERATION(net, Accept)(heff listener) {
  tcp_socket *self = heff_host_data(listener);
  int descriptor = use_socket(self);
  while (!is_closed(self)) {
    struct sockaddr_storage peer = {0};
#ifdef SOCK_CLOEXEC
    int accepted = accept4(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}, SOCK_CLOEXEC);
#else
    int accepted = accept(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    if (accepted >= 0) fcntl(accepted, F_SETFD, FD_CLOEXEC);
#endif
    if (accepted >= 0) {
      heff_drop(end_use(self, 0, HEFF_UNIT, false));
      return new_stream(accepted, &peer);
    }
    if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) return end_use(self, errno, 0, false);
    // Whoever waits for this program to say that it is listening must hear of it.
    heff_flush();
    poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, LONGEST_WAIT);
  }
  return end_use(self, EBADF, 0, false);
}

// ---- Streams

HEFF_OPERATION(net, Read)(heff stream, heff most, heff limit) {
  tcp_socket *self = heff_host_data(stream);
  int descriptor = use_socket(self);
  int64_t milliseconds = heff_clamp(limit) > 0 && heff_clamp(limit) >> 40 == 0 ? heff_clamp(limit) : 0;
  if (__atomic_exchange_n(&self->read_limit, milliseconds, __ATOMIC_RELAXED) != milliseconds) {
    struct timeval length = {milliseconds / 1000, (int)(milliseconds % 1000 * 1000)};
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &length, sizeof length);
  }
  char bytes[RECEIVE_BYTES];
  size_t room = heff_clamp(most) < 1 ? 1 : heff_clamp(most) > RECEIVE_BYTES ? RECEIVE_BYTES : heff_index(most);
  // The answer to what was just written has not come yet. If it comes while other domains run, nobody has to wake this.
  if (__atomic_exchange_n(&self->has_written, false, __ATOMIC_RELAXED)) sched_yield();
  ssize_t count;
  do count = recv(descriptor, bytes, room, 0);
  while (count < 0 && errno == EINTR);
  if (count < 0) return end_use(self, errno == EAGAIN ? ETIMEDOUT : errno, 0, false);
  return end_use(self, 0, heff_string(bytes, (size_t)count), count == 0);
}

// Adds to `sent` what the system takes with no wait, and gives 0 or the errno.
static int send_some(int descriptor, heff bytes, size_t *sent) {
  ssize_t count = send(descriptor, heff_bytes(bytes) + *sent, heff_length(bytes) - *sent, MSG_DONTWAIT);
  if (count >= 0) *sent += (size_t)count;
  return count >= 0 || errno == EAGAIN || errno == EINTR ? 0 : errno;
}

HEFF_OPERATION(net, Write)(heff stream, heff bytes, heff limit) {
  tcp_socket *self = heff_host_data(stream);
  size_t sent = 0;
  int descriptor = use_socket(self), code = send_some(descriptor, bytes, &sent);
  __atomic_store_n(&self->has_written, true, __ATOMIC_RELAXED);
  int64_t deadline = sent < heff_length(bytes) ? heff_deadline(limit) : HEFF_NEVER;
  while (!code && sent < heff_length(bytes)) {
    code = wait_until_writable(descriptor, deadline);
    if (!code) code = send_some(descriptor, bytes, &sent);
  }
  return end_use(self, code, HEFF_UNIT, false);
}

HEFF_OPERATION(net, WriteNow)(heff stream, heff bytes) {
  tcp_socket *self = heff_host_data(stream);
  size_t sent = 0;
  int code = send_some(use_socket(self), bytes, &sent);
  return end_use(self, code, HEFF_INT(sent), false);
}

HEFF_OPERATION(net, Shutdown)(heff stream) {
  tcp_socket *self = heff_host_data(stream);
  return end_use(self, shutdown(use_socket(self), SHUT_WR) != 0 ? errno : 0, HEFF_UNIT, false);
}

static heff known_address(heff host) {
  tcp_socket *self = heff_host_data(host);
  return end_use(self, use_socket(self) < 0 ? EBADF : 0, address_value(&self->address), false);
}

HEFF_OPERATION(net, ThisSide)(heff stream) {
  tcp_socket *self = heff_host_data(stream);
  struct sockaddr_storage own = {0};
  int code = getsockname(use_socket(self), (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ? errno : 0;
  return end_use(self, code, code ? 0 : address_value(&own), false);
}

HEFF_OPERATION(net, Peer)(heff stream) { return known_address(stream); }
HEFF_OPERATION(net, Local)(heff listener) { return known_address(listener); }
HEFF_OPERATION(net, Close)(heff stream) { return close_socket(stream); }
HEFF_OPERATION(net, CloseListener)(heff listener) { return close_socket(listener); }
// NOLINTEND(clang-analyzer-unix.StdCLibraryFunctions)
