// Files and directories. Helpers that can fail give 0 or a FileError.
#include "provider.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#ifndef __APPLE__
#include <sys/syscall.h>
#endif

static heff file_error(int code, heff path) {
  return HEFF_MAKE(0, HEFF_INT(code), heff_error_name(code), heff_error_message(code), heff_dup(path), HEFF_NOTHING);
}

static heff refused(heff path) { return heff_left(file_error(errno, path)); }
static heff unless_error(heff error) { return error ? heff_left(error) : heff_right(HEFF_UNIT); }

typedef char path_buffer[PATH_MAX];

// Copies a path with a NUL at its end, or sets errno.
static bool spell(path_buffer buffer, heff path) {
  size_t length = heff_length(path);
  errno = memchr(heff_bytes(path), 0, length) ? EINVAL : length >= PATH_MAX ? ENAMETOOLONG : 0;
  if (errno) return false;
  memcpy(buffer, heff_bytes(path), length);
  buffer[length] = 0;
  return true;
}

static heff status_value(const struct stat *status) {
#ifdef __APPLE__
  struct timespec modified = status->st_mtimespec;
#else
  struct timespec modified = status->st_mtim;
#endif
  mode_t mode = status->st_mode;
  heff seconds = heff_int_mul(heff_int(modified.tv_sec), HEFF_INT(1000000000), HEFF_FIRST);
  return HEFF_MAKE(0, HEFF_TAG(S_ISREG(mode) ? 0 : S_ISDIR(mode) ? 1 : S_ISLNK(mode) ? 2 : 3), heff_int(status->st_size),
                   heff_int_add(seconds, HEFF_INT(modified.tv_nsec), HEFF_FIRST), HEFF_INT(mode & 07777));
}

// Closing can be the first to tell of a write that failed. Gives the first errno, or 0.
static int close_after(int code, int descriptor) {
  return close(descriptor) == 0 || errno == EINTR || code ? code : errno;
}

// ---- Whole files

HEFF_OPERATION(filesystem, ReadFile)(heff path) {
  path_buffer name;
  int descriptor = spell(name, path) ? open(name, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return refused(path);
  heff_reader reader = {0};
  ssize_t count;
  do count = heff_read_ahead(&reader, descriptor);
  while (count > 0);
  heff result = count < 0 ? refused(path) : heff_right(heff_take_ahead(&reader, SIZE_MAX));
  heff_drop(reader.ahead);
  close(descriptor);
  return result;
}

HEFF_OPERATION(filesystem, WriteFile)(heff path, heff text) {
  path_buffer name;
  int descriptor = spell(name, path) ? open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
  if (descriptor < 0) return refused(path);
  errno = close_after(heff_write_all(descriptor, heff_bytes(text), heff_length(text)), descriptor);
  return errno ? refused(path) : heff_right(HEFF_UNIT);
}

HEFF_OPERATION(filesystem, PathStatus)(heff path, heff follow) {
  path_buffer name;
  struct stat status;
  if (!spell(name, path) || fstatat(AT_FDCWD, name, &status, follow ? 0 : AT_SYMLINK_NOFOLLOW)) return refused(path);
  return heff_right(status_value(&status));
}

HEFF_OPERATION(filesystem, SetMode)(heff path, heff mode) {
  path_buffer name;
  return spell(name, path) && chmod(name, heff_low_bits(mode) & 07777) == 0 ? heff_right(HEFF_UNIT) : refused(path);
}

HEFF_OPERATION(filesystem, RealPath)(heff path) {
  path_buffer name, real;
  return spell(name, path) && realpath(name, real) ? heff_right(heff_text(real)) : refused(path);
}

HEFF_OPERATION(filesystem, ReadLink)(heff path) {
  path_buffer name, target;
  ssize_t length = spell(name, path) ? readlink(name, target, sizeof target) : -1;
  return length < 0 ? refused(path) : heff_right(heff_string(target, (size_t)length));
}

static int rename_exclusively(const char *from, const char *to) {
#ifdef __APPLE__
  return renamex_np(from, to, RENAME_EXCL);
#else
  enum { NO_REPLACE = 1 };
  if (syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return -1;
  // The file system cannot do that. A link refuses a target too, and so does making a directory to rename over.
  if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0) return unlink(from);
  if (errno != EPERM || mkdir(to, 0700) != 0) return -1;
  if (rename(from, to) == 0) return 0;
  int code = errno;
  rmdir(to);
  errno = code;
  return -1;
#endif
}

static heff rename_with(int (*function)(const char *, const char *), heff from, heff to) {
  path_buffer source, target;
  if (spell(source, from) && spell(target, to) && function(source, target) == 0) return heff_right(HEFF_UNIT);
  heff error = file_error(errno, from);
  HEFF_FIELD(error, 4) = heff_just(heff_dup(to));
  return heff_left(error);
}

HEFF_OPERATION(filesystem, Move)(heff from, heff to) { return rename_with(rename_exclusively, from, to); }
HEFF_OPERATION(filesystem, Replace)(heff from, heff to) { return rename_with(rename, from, to); }

static heff path_under(heff directory, heff name) {
  size_t length = heff_length(directory);
  heff path = heff_dup(directory);
  if (length > 0 && heff_bytes(path)[length - 1] != '/') path = heff_string_push(path, HEFF_INT('/'));
  return heff_string_append(path, name);
}

static heff make_temporary(heff prefix, bool is_directory) {
  const char *root = getenv("TMPDIR");
  heff directory = heff_text(root && *root ? root : "/tmp");
  heff pattern = heff_string_extend(path_under(directory, prefix), "XXXXXX", 6);
  path_buffer name;
  int descriptor = -1;
  bool made = spell(name, pattern) && (is_directory ? !!mkdtemp(name) : (descriptor = mkostemp(name, O_CLOEXEC)) >= 0);
  heff result = made ? heff_right(heff_text(name)) : refused(pattern);
  if (descriptor >= 0) close(descriptor);
  heff_drop(directory);
  heff_drop(pattern);
  return result;
}

HEFF_OPERATION(filesystem, TemporaryDirectory)(heff prefix) { return make_temporary(prefix, true); }
HEFF_OPERATION(filesystem, TemporaryFile)(heff prefix) { return make_temporary(prefix, false); }

// ---- Directories

HEFF_OPERATION(filesystem, MakeDirectory)(heff path) {
  path_buffer name;
  if (!spell(name, path)) return refused(path);
  size_t length = heff_length(path);
  for (size_t end = length > 0; end <= length; end++) {
    if (end < length && name[end] != '/') continue;
    name[end] = 0;
    struct stat status;
    int code = mkdir(name, 0777) == 0 ? 0 : errno;
    if (code && (stat(name, &status) != 0 || !S_ISDIR(status.st_mode))) {
      heff part = heff_text(name), error = file_error(code == EEXIST && end < length ? ENOTDIR : code, part);
      heff_drop(part);
      return heff_left(error);
    }
    name[end] = '/';
  }
  return heff_right(HEFF_UNIT);
}

static int compare_names(const void *a, const void *b) { return (int)heff_string_compare(*(heff *)a, *(heff *)b); }

// The sorted names in an open directory, as an array, or 0 with errno set.
static heff names_in(int descriptor) {
  int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  DIR *directory = own < 0 ? NULL : fdopendir(own);
  if (!directory) {
    if (own >= 0) errno = close_after(errno, own);
    return 0;
  }
  heff names = heff_array_new(0);
  for (struct dirent *entry; errno = 0, (entry = readdir(directory));) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    names = heff_array_push(names, heff_text(entry->d_name), HEFF_ARRAY);
  }
  int code = errno;
  closedir(directory);
  qsort(HEFF_ITEMS(names), heff_size(names), sizeof(heff), compare_names);
  if (code) heff_drop(names);
  errno = code;
  return code ? 0 : names;
}

HEFF_OPERATION(filesystem, ReadDirectory)(heff path) {
  path_buffer name;
  int descriptor = spell(name, path) ? open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (descriptor < 0) return refused(path);
  heff names = names_in(descriptor), list = HEFF_NIL;
  errno = close_after(errno, descriptor);
  if (!names) return refused(path);
  for (size_t index = heff_size(names); index-- > 0;) list = heff_cons(heff_dup(HEFF_ITEMS(names)[index]), list);
  heff_drop(names);
  return heff_right(list);
}

// A place in a tree. It is reached from its open parent, so no link that appears on the way can lead elsewhere.
typedef struct {
  int parent;
  const char *name;
  // As the program would spell it.
  heff path;
} tree_entry;

typedef heff (*entry_visitor)(const tree_entry *entry, void *context);

static heff visit_entries(const tree_entry *directory, int flags, entry_visitor visit, void *context) {
  int descriptor = openat(directory->parent, directory->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
  heff names = descriptor < 0 ? 0 : names_in(descriptor), error = names ? 0 : file_error(errno, directory->path);
  for (size_t index = 0; !error && names && index < heff_size(names); index++) {
    char *name = heff_c_string(HEFF_ITEMS(names)[index]);
    tree_entry entry = {descriptor, name, path_under(directory->path, HEFF_ITEMS(names)[index])};
    error = visit(&entry, context);
    heff_drop(entry.path);
    free(name);
  }
  heff_drop(names);
  if (descriptor >= 0) close(descriptor);
  return error;
}

static heff visit_root(heff path, entry_visitor visit, void *context) {
  path_buffer name;
  return spell(name, path) ? unless_error(visit(&(tree_entry){AT_FDCWD, name, path}, context)) : refused(path);
}

static heff remove_entry(const tree_entry *entry, void *context) {
  struct stat status;
  if (fstatat(entry->parent, entry->name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    return errno == ENOENT || errno == ENOTDIR ? 0 : file_error(errno, entry->path);
  }
  bool is_directory = S_ISDIR(status.st_mode);
  if (is_directory) {
    if ((status.st_mode & S_IRWXU) != S_IRWXU) fchmodat(entry->parent, entry->name, status.st_mode | S_IRWXU, 0);
    heff error = visit_entries(entry, O_NOFOLLOW, remove_entry, context);
    if (error) return error;
  }
  if (unlinkat(entry->parent, entry->name, is_directory ? AT_REMOVEDIR : 0) == 0 || errno == ENOENT) return 0;
  return file_error(errno, entry->path);
}

HEFF_OPERATION(filesystem, Remove)(heff path) {
  // The system refuses these only once they have been emptied. An empty string is the current directory as a path.
  size_t end = heff_length(path), start = end;
  while (start > 0 && heff_bytes(path)[start - 1] == '.') start--;
  if (end > 0 && end - start <= 2 && (start == 0 || heff_bytes(path)[start - 1] == '/')) {
    return heff_left(file_error(EINVAL, path));
  }
  return visit_root(path, remove_entry, NULL);
}

static heff set_writable(const tree_entry *entry, void *writable) {
  struct stat status;
  if (fstatat(entry->parent, entry->name, &status, AT_SYMLINK_NOFOLLOW) != 0) return file_error(errno, entry->path);
  if (S_ISLNK(status.st_mode)) return 0;
  mode_t mode = *(bool *)writable ? status.st_mode | 0200 : status.st_mode & ~0222;
  if (fchmodat(entry->parent, entry->name, mode & 07777, 0) != 0) return file_error(errno, entry->path);
  return S_ISDIR(mode) ? visit_entries(entry, O_NOFOLLOW, set_writable, writable) : 0;
}

HEFF_OPERATION(filesystem, ReadOnly)(heff path) { return visit_root(path, set_writable, &(bool){false}); }
HEFF_OPERATION(filesystem, Writable)(heff path) { return visit_root(path, set_writable, &(bool){true}); }

// A directory that is being copied, and its copy.
typedef struct copying {
  const struct copying *outer;
  struct stat source, target;
  tree_entry copy;
  int descriptor;
} copying;

static heff copy_file(const tree_entry *from, const tree_entry *to, mode_t mode) {
  int source = openat(from->parent, from->name, O_RDONLY | O_CLOEXEC);
  if (source < 0) return file_error(errno, from->path);
  int target = openat(to->parent, to->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  int code = target < 0 ? errno : 0;
  heff_reader reader = {0};
  ssize_t count = 0;
  while (!code && (count = heff_read_ahead(&reader, source)) > 0) {
    code = heff_write_all(target, heff_bytes(reader.ahead), reader.used = (size_t)count);
  }
  heff error = count < 0 ? file_error(errno, from->path) : 0;
  if (target >= 0) code = close_after(code || fchmod(target, mode) == 0 ? code : errno, target);
  heff_drop(reader.ahead);
  close(source);
  return error || !code ? error : file_error(code, to->path);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static heff copy_inner(const tree_entry *entry, void *directory);

static heff copy_entry(const tree_entry *from, const tree_entry *to, const copying *outer) {
  copying own = {.outer = outer, .copy = *to};
  if (fstatat(from->parent, from->name, &own.source, 0) != 0) return file_error(errno, from->path);
  mode_t mode = own.source.st_mode & 07777;
  if (S_ISREG(own.source.st_mode)) return copy_file(from, to, mode);
  if (!S_ISDIR(own.source.st_mode)) return file_error(ENOTSUP, from->path);
  for (; outer; outer = outer->outer) {
    if (is_same_file(&own.source, &outer->source)) return file_error(ELOOP, from->path);
    if (is_same_file(&own.source, &outer->target)) return file_error(EINVAL, from->path);
  }
  if (mkdirat(to->parent, to->name, 0700) != 0) return file_error(errno, to->path);
  own.descriptor = openat(to->parent, to->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (own.descriptor < 0) return file_error(errno, to->path);
  fstat(own.descriptor, &own.target);
  heff error = visit_entries(from, 0, copy_inner, &own);
  if (!error && fchmod(own.descriptor, mode) != 0) error = file_error(errno, to->path);
  close(own.descriptor);
  return error;
}

static heff copy_inner(const tree_entry *entry, void *directory) {
  const copying *outer = directory;
  heff name = heff_text(entry->name);
  tree_entry copy = {outer->descriptor, entry->name, path_under(outer->copy.path, name)};
  heff error = copy_entry(entry, &copy, outer);
  heff_drop(copy.path);
  heff_drop(name);
  return error;
}

HEFF_OPERATION(filesystem, Copy)(heff from, heff to) {
  path_buffer source, target;
  if (!spell(source, from)) return refused(from);
  if (!spell(target, to)) return refused(to);
  return unless_error(copy_entry(&(tree_entry){AT_FDCWD, source, from}, &(tree_entry){AT_FDCWD, target, to}, NULL));
}

// ---- Open files

typedef struct {
  // It is -1 once the file is closed, which the system answers with EBADF.
  int descriptor;
  // The standard stream that it is or is a copy of, or -1.
  int stream;
  heff path;
  // Its lock guards the whole file. Standard input has the reader that std.io has.
  heff_reader *reader, own_reader;
} open_file;

static int close_file(open_file *file) {
  int code = file->descriptor < 0 || file->descriptor == file->stream ? 0 : close_after(0, file->descriptor);
  file->descriptor = -1;
  heff_drop(file->own_reader.ahead);
  file->own_reader.ahead = 0;
  return code;
}

static void finalize_file(void *data) {
  open_file *file = data;
  close_file(file);
  heff_drop(file->path);
  pthread_mutex_destroy(&file->own_reader.lock);
}

static heff new_file(int descriptor, int stream, heff path) {
  heff host = heff_host(sizeof(open_file), finalize_file);
  open_file *file = heff_host_data(host);
  heff_share(path);
  *file = (open_file){descriptor, stream, path, stream == STDIN_FILENO ? &heff_input : &file->own_reader, {.ahead = 0}};
  pthread_mutex_init(&file->own_reader.lock, NULL);
  return host;
}

static open_file *lock_file(heff host) {
  open_file *file = heff_host_data(host);
  pthread_mutex_lock(&file->reader->lock);
  return file;
}

// Gives the value, or the error if there is a code.
static heff unlock_file(open_file *file, int code, heff value) {
  pthread_mutex_unlock(&file->reader->lock);
  return code ? heff_left(file_error(code, file->path)) : heff_right(value);
}

HEFF_OPERATION(filesystem, OpenPath)(heff path, heff access, heff create, heff truncate, heff exclusive, heff mode) {
  static const int accesses[] = {O_RDONLY, O_WRONLY, O_WRONLY | O_APPEND, O_RDWR, O_RDWR | O_APPEND};
  if (heff_index(access) > 4) return heff_left(file_error(EINVAL, path));
  int flags = accesses[heff_index(access)] | (create ? O_CREAT : 0) | (truncate ? O_TRUNC : 0) | (exclusive ? O_EXCL : 0);
  path_buffer name;
  int descriptor = spell(name, path) ? open(name, flags | O_CLOEXEC, (mode_t)(heff_low_bits(mode) & 07777)) : -1;
  return descriptor < 0 ? refused(path) : heff_right(new_file(descriptor, -1, heff_dup(path)));
}

static heff standard_file(heff number, bool is_copy) {
  static const char *const names[] = {"<stdin>", "<stdout>", "<stderr>"};
  if (heff_index(number) > 2) return heff_fail("the standard streams are 0, 1 and 2");
  int stream = (int)heff_index(number);
  return new_file(is_copy ? fcntl(stream, F_DUPFD_CLOEXEC, 3) : stream, stream, heff_text(names[stream]));
}

HEFF_OPERATION(filesystem, Standard)(heff number) { return standard_file(number, false); }
HEFF_OPERATION(filesystem, StandardPort)(heff number) { return standard_file(number, true); }

HEFF_OPERATION(filesystem, ReadChunk)(heff host, heff most) {
  open_file *file = lock_file(host);
  if (file->descriptor < 0) return unlock_file(file, EBADF, 0);
  if (heff_ahead(file->reader) == 0 && heff_read_ahead(file->reader, file->descriptor) < 0) {
    return unlock_file(file, errno, 0);
  }
  return unlock_file(file, 0, heff_take_ahead(file->reader, heff_clamp(most) > 1 ? (size_t)heff_clamp(most) : 1));
}

HEFF_OPERATION(filesystem, ReadLine)(heff host) {
  open_file *file = lock_file(host);
  if (file->descriptor < 0) return unlock_file(file, EBADF, 0);
  heff_reader *reader = file->reader;
  for (size_t searched = 0;;) {
    if (searched < heff_ahead(reader)) {
      const char *start = heff_bytes(reader->ahead) + reader->used;
      const char *end = memchr(start + searched, '\n', heff_ahead(reader) - searched);
      if (end) {
        reader->used += (size_t)(end - start) + 1;
        if (end > start && end[-1] == '\r') end--;
        return unlock_file(file, 0, heff_just(heff_string(start, (size_t)(end - start))));
      }
      searched = heff_ahead(reader);
    }
    ssize_t count = heff_read_ahead(reader, file->descriptor);
    if (count < 0) return unlock_file(file, errno, 0);
    if (count == 0) return unlock_file(file, 0, searched ? heff_just(heff_take_ahead(reader, searched)) : HEFF_NOTHING);
  }
}

// Moves from where the program has read to, and forgets what was read beyond that.
static off_t seek_file(open_file *file, off_t offset, int origin) {
  size_t ahead = heff_ahead(file->reader);
  off_t position = lseek(file->descriptor, origin == SEEK_CUR ? offset - (off_t)ahead : offset, origin);
  if (position >= 0) file->reader->used += ahead;
  return position;
}

static heff write_to_file(heff host, heff bytes) {
  open_file *file = lock_file(host);
  if (file->stream > STDIN_FILENO) heff_flush();
  if (heff_ahead(file->reader) > 0) seek_file(file, 0, SEEK_CUR);
  int code = file->descriptor < 0 ? EBADF : heff_write_all(file->descriptor, heff_bytes(bytes), heff_length(bytes));
  return unlock_file(file, code, HEFF_UNIT);
}

HEFF_OPERATION(filesystem, WriteBytes)(heff host, heff bytes) { return write_to_file(host, bytes); }
HEFF_OPERATION(filesystem, WriteString)(heff host, heff text) { return write_to_file(host, text); }

HEFF_OPERATION(filesystem, Seek)(heff host, heff origin, heff offset) {
  static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
  open_file *file = lock_file(host);
  if (heff_index(origin) > 2 || heff_is_object(offset)) return unlock_file(file, EINVAL, 0);
  off_t position = seek_file(file, heff_clamp(offset), origins[heff_index(origin)]);
  return position < 0 ? unlock_file(file, errno, 0) : unlock_file(file, 0, heff_int(position));
}

HEFF_OPERATION(filesystem, FileStatus)(heff host) {
  open_file *file = lock_file(host);
  struct stat status;
  return fstat(file->descriptor, &status) ? unlock_file(file, errno, 0) : unlock_file(file, 0, status_value(&status));
}

HEFF_OPERATION(filesystem, CloseFile)(heff host) {
  open_file *file = lock_file(host);
  return unlock_file(file, close_file(file), HEFF_UNIT);
}
