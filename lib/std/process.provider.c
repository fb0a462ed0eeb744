// The running process, and its children.
#include "provider.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char **environ;
#endif

// The fields of an Invocation, and the tags of its parts.
enum { COMMAND, ARGS, DIR_FIELD, ENV, INPUT, OUTPUT, ERRORS, TIMEOUT, KEEP, GROUP };
enum { NO_INPUT, GIVEN_INPUT, PIPED_INPUT, INHERITED_INPUT };
enum { COLLECTED_OUTPUT, PIPED_OUTPUT, INHERITED_OUTPUT };
enum { EXITED, SIGNALLED, TIMED_OUT };
enum { AVAILABLE, EXACTLY, THROUGH };
enum { GOT, NOT_IN_TIME, AT_END };

enum { GRACE_MILLISECONDS = 2000, LONGEST_POLL = 50, PIPE_BYTES = 64 << 10 };

// ---- This process

HEFF_OPERATION(process, Args)(void) {
  heff list = HEFF_NIL;
  for (int index = heff_argument_count - 1; index > 0; index--) list = heff_cons(heff_text(heff_arguments[index]), list);
  return list;
}

HEFF_OPERATION(process, GetEnv)(heff name) {
  char *key = heff_c_string(name);
  const char *value = key ? getenv(key) : NULL;
  free(key);
  return value ? heff_just(heff_text(value)) : HEFF_NOTHING;
}

HEFF_OPERATION(process, ProgramPath)(void) {
  char path[PATH_MAX] = "";
#ifdef __APPLE__
  bool found = _NSGetExecutablePath(path, &(uint32_t){sizeof path}) == 0;
#else
  bool found = readlink("/proc/self/exe", path, sizeof path - 1) > 0;
#endif
  return heff_text(found ? path : heff_arguments[0]);
}

HEFF_OPERATION(process, WorkingDir)(void) {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) ? heff_text(path) : heff_fail("the working directory cannot be found");
}

HEFF_OPERATION(process, SetWorkingDir)(heff path) {
#if defined(__linux__) && defined(HEFF_THREADS)
  unshare(CLONE_FS);
#endif
  char *name = heff_c_string(path);
  bool changed = name && chdir(name) == 0;
  free(name);
  return heff_bool(changed);
}

HEFF_OPERATION(process, Platform)(void) {
#ifdef __APPLE__
  return heff_text("darwin");
#else
  return heff_text("linux");
#endif
}

HEFF_OPERATION(process, Processors)(void) { return HEFF_INT(heff_processors()); }

HEFF_OPERATION(process, Exit)(heff status) { heff_exit((int)(heff_low_bits(status) & 0xFF)); }

// C strings in an array that ends in NULL.
typedef struct {
  char **items;
  size_t count;
  // One of them held a NUL.
  bool spoiled;
} word_list;

static void add_word(word_list *words, char *word) {
  words->items = heff_resize(words->items, (words->count + 2) * sizeof(char *));
  words->items[words->count++] = word;
  words->items[words->count] = NULL;
  words->spoiled |= !word;
}

static void free_words(word_list *words) {
  for (size_t index = 0; index < words->count; index++) free(words->items[index]);
  free((void *)words->items);
}

static word_list command_line(heff command, heff arguments) {
  word_list words = {0};
  add_word(&words, heff_c_string(command));
  for (; arguments; arguments = HEFF_FIELD(arguments, 1)) add_word(&words, heff_c_string(HEFF_FIELD(arguments, 0)));
  return words;
}

HEFF_OPERATION(process, Exec)(heff command, heff arguments) {
  word_list words = command_line(command, arguments);
  heff_flush();
  (void)signal(SIGPIPE, SIG_DFL);
  if (!words.spoiled) execvp(words.items[0], words.items);
  const char *cause = strerror(words.spoiled ? EINVAL : errno);
  (void)signal(SIGPIPE, SIG_IGN);
  free_words(&words);
  heff message = heff_string_extend(heff_string_append(heff_text("cannot run "), command), ": ", 2);
  return heff_raise(HEFF_FAILED, heff_string_extend(message, cause, strlen(cause)));
}

// ---- Children

typedef struct {
  // This process's end of the pipe, or -1.
  int descriptor;
  bool piped;
  // What is to be written, or what has been read. The lock is unused.
  heff_reader buffer;
} child_stream;

typedef struct child {
  pthread_mutex_t lock;
  pid_t id;
  bool has_group, reaped, timed_out, closes_input;
  int status;
  int64_t deadline;
  size_t keep;
  child_stream streams[3];
  // How long to pause when there is only its end to wait for.
  long pause;
  struct child *next;
} child;

static pthread_mutex_t children_lock = PTHREAD_MUTEX_INITIALIZER;
static child *children;

static void close_stream(child_stream *stream) {
  if (stream->descriptor >= 0) close(stream->descriptor);
  stream->descriptor = -1;
}

static bool is_writing(const child *self) { return self->streams[1].descriptor >= 0 || self->streams[2].descriptor >= 0; }

// A group's number stays taken while any of its members lives, as those that hold the pipes do.
static void send_signal(child *self, int number) {
  if (!self->reaped || (self->has_group && is_writing(self))) kill(self->has_group ? -self->id : self->id, number);
}

static bool reap(child *self, int flags) {
  if (!self->reaped) {
    pid_t found = waitpid(self->id, &self->status, flags);
    self->reaped = found == self->id || (found < 0 && errno != EINTR);
  }
  return self->reaped;
}

static void end_children(void) {
  for (child *self = children; self; self = self->next) send_signal(self, SIGTERM);
  int64_t deadline = heff_deadline(HEFF_INT(GRACE_MILLISECONDS));
  for (child *self = children; self; self = self->next) {
    while (!reap(self, WNOHANG) && heff_monotonic() < deadline) poll(NULL, 0, 1);
    send_signal(self, SIGKILL);
  }
}

static void watch_exit(void) { heff_at_exit(end_children); }

static void append_to(heff_reader *buffer, const char *bytes, size_t length) {
  // What has been used is let go once it is half of the buffer.
  size_t kept = heff_ahead(buffer);
  if (buffer->used >= kept) {
    heff fresh = heff_string_new(kept + length);
    if (kept > 0) fresh = heff_string_extend(fresh, heff_bytes(buffer->ahead) + buffer->used, kept);
    heff_drop(buffer->ahead);
    buffer->ahead = fresh;
    buffer->used = 0;
  }
  buffer->ahead = heff_string_extend(buffer->ahead, bytes, length);
}

// Moves what can be moved through the pipes with no wait, and says whether anything was.
static bool transfer(child *self) {
  bool moved = false;
  child_stream *input = &self->streams[0];
  if (input->descriptor >= 0 && heff_ahead(&input->buffer) > 0) {
    heff_reader *buffer = &input->buffer;
    ssize_t count = write(input->descriptor, heff_bytes(buffer->ahead) + buffer->used, heff_ahead(buffer));
    if ((moved = count > 0)) buffer->used += (size_t)count;
    else if (errno != EAGAIN && errno != EINTR) close_stream(input);
  }
  if (self->closes_input && heff_ahead(&input->buffer) == 0) close_stream(input);
  for (child_stream *stream = input + 1; stream <= input + 2; stream++) {
    if (stream->descriptor < 0) continue;
    char bytes[PIPE_BYTES];
    ssize_t count = read(stream->descriptor, bytes, sizeof bytes);
    if (count > 0) {
      size_t room = stream->piped ? SIZE_MAX : self->keep - heff_ahead(&stream->buffer);
      append_to(&stream->buffer, bytes, (size_t)count < room ? (size_t)count : room);
      moved = true;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      close_stream(stream);
    }
  }
  return moved;
}

// Takes what a dead child has left in its pipes. Its own children may hold them open, and are not waited for.
static void finish_streams(child *self) {
  for (int round = 0; round < 64 && transfer(self); round++) continue;
  for (int index = 0; index < 3; index++) close_stream(&self->streams[index]);
}

static void kill_child(child *self) {
  send_signal(self, SIGKILL);
  while (!reap(self, 0)) continue;
  finish_streams(self);
}

// Waits a little, with the lock released, for something to happen before the deadline, and then sees to it.
static void attend(child *self, int64_t deadline) {
  struct pollfd ready[3];
  for (int index = 0; index < 3; index++) {
    ready[index] = (struct pollfd){self->streams[index].descriptor, index == 0 ? POLLOUT : POLLIN, 0};
  }
  if (heff_ahead(&self->streams[0].buffer) == 0) ready[0].fd = -1;
  int wait = heff_time_left(deadline < self->deadline ? deadline : self->deadline, LONGEST_POLL);
  bool has_pipes = ready[0].fd >= 0 || is_writing(self);
  if (!has_pipes && self->pause < 5000000) self->pause += self->pause / 4 + 20000;
  struct timespec pause = {0, self->pause};
  pthread_mutex_unlock(&self->lock);
  if (has_pipes) poll(ready, 3, wait);
  else if (wait > 0) nanosleep(&pause, NULL);
  pthread_mutex_lock(&self->lock);
  transfer(self);
  bool has_ended = reap(self, WNOHANG) && !is_writing(self);
  if (!has_ended && heff_time_left(self->deadline, 1) == 0) {
    self->timed_out = true;
    kill_child(self);
  }
}

static void terminate_child(child *self) {
  send_signal(self, SIGTERM);
  close_stream(&self->streams[0]);
  int64_t deadline = heff_deadline(HEFF_INT(GRACE_MILLISECONDS));
  while (!reap(self, WNOHANG) && heff_monotonic() < deadline) attend(self, deadline);
  kill_child(self);
}

static child *lock_child(heff host) {
  child *self = heff_host_data(host);
  pthread_mutex_lock(&self->lock);
  return self;
}

static heff unlock_child(child *self, heff result) {
  pthread_mutex_unlock(&self->lock);
  return result;
}

static void finalize_child(void *data) {
  child *self = data;
  pthread_mutex_lock(&self->lock);
  terminate_child(self);
  pthread_mutex_unlock(&self->lock);
  pthread_mutex_lock(&children_lock);
  child **link = &children;
  while (*link != self) link = &(*link)->next;
  *link = self->next;
  pthread_mutex_unlock(&children_lock);
  for (int index = 0; index < 3; index++) heff_drop(self->streams[index].buffer.ahead);
  pthread_mutex_destroy(&self->lock);
}

static bool is_set_in(heff variables, const char *entry) {
  for (; variables; variables = HEFF_FIELD(variables, 1)) {
    heff name = HEFF_FIELD(HEFF_FIELD(variables, 0), 0);
    if (strcspn(entry, "=") == heff_length(name) && memcmp(entry, heff_bytes(name), heff_length(name)) == 0) return true;
  }
  return false;
}

// The last value of each name wins.
static word_list environment_with(heff variables) {
  word_list words = {0};
  for (char **entry = environ; *entry; entry++) {
    if (!is_set_in(variables, *entry)) add_word(&words, strdup(*entry));
  }
  for (; variables; variables = HEFF_FIELD(variables, 1)) {
    heff pair = HEFF_FIELD(variables, 0);
    heff text = heff_string_append(heff_string_push(heff_dup(HEFF_FIELD(pair, 0)), HEFF_INT('=')), HEFF_FIELD(pair, 1));
    char *entry = heff_c_string(text);
    if (entry && is_set_in(HEFF_FIELD(variables, 1), entry)) free(entry);
    else add_word(&words, entry);
    heff_drop(text);
  }
  return words;
}

static int open_pipe(int ends[2]) {
#ifdef __APPLE__
  return pipe(ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC) || fcntl(ends[1], F_SETFD, FD_CLOEXEC) ? errno : 0;
#else
  return pipe2(ends, O_CLOEXEC) ? errno : 0;
#endif
}

// Gives 0 or the errno. The pipes that it made are in the child's streams either way.
static int spawn_child(child *self, heff invocation, const char *directory) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int code = 0, far_ends[3] = {-1, -1, -1};
  for (int index = 0; index < 3; index++) {
    int how = heff_tag(HEFF_FIELD(invocation, INPUT + index)), ends[2];
    self->streams[index] = (child_stream){.descriptor = -1, .piped = how == (index == 0 ? PIPED_INPUT : PIPED_OUTPUT)};
    if (how == (index == 0 ? INHERITED_INPUT : INHERITED_OUTPUT)) {
      heff_flush();
    } else if (index == 0 && how == NO_INPUT) {
      posix_spawn_file_actions_addopen(&actions, index, "/dev/null", O_RDONLY, 0);
    } else if (!code && !(code = open_pipe(ends))) {
      posix_spawn_file_actions_adddup2(&actions, far_ends[index] = ends[index != 0], index);
      fcntl(self->streams[index].descriptor = ends[index == 0], F_SETFL, O_NONBLOCK);
    }
  }
  if (strcmp(directory, ".") != 0) posix_spawn_file_actions_addchdir_np(&actions, directory);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGDEF | (self->has_group ? POSIX_SPAWN_SETPGROUP : 0)));

  word_list words = command_line(HEFF_FIELD(invocation, COMMAND), HEFF_FIELD(invocation, ARGS));
  word_list environment = environment_with(HEFF_FIELD(invocation, ENV));
  if (words.spoiled || environment.spoiled) code = EINVAL;
  char *nothing[] = {NULL}, **variables = environment.items ? environment.items : nothing;
  if (!code) code = posix_spawnp(&self->id, words.items[0], &actions, &attributes, words.items, variables);
  free_words(&words);
  free_words(&environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  for (int index = 0; index < 3; index++) {
    if (far_ends[index] >= 0) close(far_ends[index]);
  }
  return code;
}

static heff not_started(int code, heff path) {
  return heff_left(HEFF_MAKE(0, HEFF_INT(code), heff_error_name(code), heff_error_message(code), heff_dup(path)));
}

static int check_directory(const char *directory) {
  struct stat status;
  if (!directory || stat(directory, &status) != 0) return errno;
  return !S_ISDIR(status.st_mode) ? ENOTDIR : access(directory, X_OK) != 0 ? errno : 0;
}

HEFF_OPERATION(process, Start)(heff invocation, heff directory_path) {
  static pthread_once_t watching = PTHREAD_ONCE_INIT;
  pthread_once(&watching, watch_exit);
  char *directory = heff_c_string(directory_path);
  int code = check_directory(directory);
  if (!directory || code) {
    free(directory);
    return not_started(code, directory_path);
  }
  int64_t keep = heff_clamp(HEFF_FIELD(invocation, KEEP));
  child started = {.has_group = HEFF_FIELD(invocation, GROUP), .keep = keep > 0 ? (size_t)keep : SIZE_MAX};
  code = spawn_child(&started, invocation, directory);
  free(directory);
  if (code) {
    for (int index = 0; index < 3; index++) close_stream(&started.streams[index]);
    return not_started(code, HEFF_FIELD(invocation, COMMAND));
  }

  heff host = heff_host(sizeof(child), finalize_child), input = HEFF_FIELD(invocation, INPUT);
  child *self = heff_host_data(host);
  *self = started;
  pthread_mutex_init(&self->lock, NULL);
  self->deadline = heff_deadline(HEFF_FIELD(invocation, TIMEOUT));
  if ((self->closes_input = heff_tag(input) == GIVEN_INPUT)) {
    append_to(&self->streams[0].buffer, heff_bytes(HEFF_FIELD(input, 0)), heff_length(HEFF_FIELD(input, 0)));
    transfer(self);
  }
  pthread_mutex_lock(&children_lock);
  self->next = children;
  children = self;
  pthread_mutex_unlock(&children_lock);
  return heff_right(host);
}

static heff collected(const child_stream *stream) {
  const heff_reader *buffer = &stream->buffer;
  return heff_string(buffer->ahead ? heff_bytes(buffer->ahead) + buffer->used : "", heff_ahead(buffer));
}

static heff how_it_ran(const child *self) {
  heff ended = self->timed_out             ? HEFF_TAG(TIMED_OUT)
               : WIFSIGNALED(self->status) ? HEFF_MAKE(SIGNALLED, HEFF_INT(WTERMSIG(self->status)))
                                           : HEFF_MAKE(EXITED, HEFF_INT(WEXITSTATUS(self->status)));
  return HEFF_MAKE(0, ended, collected(&self->streams[1]), collected(&self->streams[2]));
}

HEFF_OPERATION(process, Wait)(heff host) {
  child *self = lock_child(host);
  self->closes_input = true;
  transfer(self);
  while (!reap(self, WNOHANG) || is_writing(self)) attend(self, HEFF_NEVER);
  return unlock_child(self, how_it_ran(self));
}

HEFF_OPERATION(process, Terminate)(heff host) {
  child *self = lock_child(host);
  terminate_child(self);
  return unlock_child(self, how_it_ran(self));
}

HEFF_OPERATION(process, TryWait)(heff host) {
  child *self = lock_child(host);
  attend(self, 0);
  if (!self->reaped) return unlock_child(self, HEFF_NOTHING);
  for (int round = 0; round < 64 && transfer(self); round++) continue;
  return unlock_child(self, heff_just(how_it_ran(self)));
}

HEFF_OPERATION(process, Kill)(heff host) {
  child *self = lock_child(host);
  send_signal(self, SIGKILL);
  return unlock_child(self, HEFF_UNIT);
}

HEFF_OPERATION(process, CloseInput)(heff host) {
  child *self = lock_child(host);
  self->closes_input = true;
  transfer(self);
  return unlock_child(self, HEFF_UNIT);
}

HEFF_OPERATION(process, WriteInput)(heff host, heff bytes) {
  child *self = lock_child(host);
  child_stream *input = &self->streams[0];
  if (self->closes_input || input->descriptor < 0) return unlock_child(self, heff_bool(false));
  append_to(&input->buffer, heff_bytes(bytes), heff_length(bytes));
  while (input->descriptor >= 0 && heff_ahead(&input->buffer) > 0) attend(self, HEFF_NEVER);
  return unlock_child(self, heff_bool(heff_ahead(&input->buffer) == 0));
}

// The length of the portion if it is all there, else -1. The first `searched` bytes are known not to hold it.
static ssize_t portion_length(const heff_reader *buffer, heff portion, size_t searched) {
  size_t ahead = heff_ahead(buffer);
  if (heff_tag(portion) == AVAILABLE) return ahead > 0 ? (ssize_t)ahead : -1;
  heff wanted = HEFF_FIELD(portion, 0);
  if (heff_tag(portion) == EXACTLY) return wanted <= 0 ? 0 : heff_index(wanted) <= ahead ? wanted >> 1 : -1;
  size_t length = heff_length(wanted), from = searched > length && searched <= ahead ? searched - length : 0;
  if (length == 0 || ahead == 0) return length == 0 ? 0 : -1;
  const char *start = heff_bytes(buffer->ahead) + buffer->used;
  const char *found = memmem(start + from, ahead - from, heff_bytes(wanted), length);
  return found ? found - start + (ssize_t)length : -1;
}

HEFF_OPERATION(process, Receive)(heff host, heff number, heff portion, heff limit) {
  child *self = lock_child(host);
  child_stream *stream = &self->streams[heff_index(number)];
  int64_t deadline = heff_deadline(limit);
  for (size_t searched = 0; stream->piped; attend(self, deadline)) {
    ssize_t length = portion_length(&stream->buffer, portion, searched);
    searched = heff_ahead(&stream->buffer);
    if (length < 0 && stream->descriptor < 0) {
      if (searched == 0) break;
      length = (ssize_t)searched;
    }
    if (length >= 0) return unlock_child(self, HEFF_MAKE(GOT, heff_take_ahead(&stream->buffer, (size_t)length)));
    if (heff_time_left(deadline, 1) == 0) return unlock_child(self, HEFF_TAG(NOT_IN_TIME));
  }
  return unlock_child(self, HEFF_TAG(AT_END));
}
