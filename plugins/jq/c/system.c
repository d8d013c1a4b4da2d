// The operating system as jq sees it: one thread, and no files or time zone. The command has a clock
// and an environment, and the tool has neither.
// The rest of what replaces a part of the C library is in ../src/libjq.

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

#include "jq.h"
#include "jv_alloc.h"

// Ends a call of the tool with an error that names a builtin, and that the filter cannot catch.
void leave_out(const char *builtin);
uint64_t microseconds_now(void);
char **given_variables(void);

int gettimeofday(struct timeval *now, void *zone) {
  leave_out("now");
  uint64_t microseconds = microseconds_now();
  *now = (struct timeval){microseconds / 1000000, microseconds % 1000000};
  return 0;
}

time_t time(time_t *now) {
  leave_out("now");
  return microseconds_now() / 1000000;
}

struct tm *localtime_r(const time_t *seconds, struct tm *date) {
  leave_out("local time");
  return gmtime_r(seconds, date);
}

time_t mktime(struct tm *date) {
  leave_out("local time");
  return timegm(date);
}

char ***environment(void) {
  static char *none[] = {NULL};
  static char **variables;
  leave_out("env");
  variables = given_variables() ? given_variables() : none;
  return &variables;
}

// The seed of jq's hash tables. No result depends on it.
uint32_t arc4random(void) { return 0; }

// No module is ever found.

int stat(const char *path, struct stat *found) {
  errno = ENOENT;
  return -1;
}

jv jv_load_file(const char *path, int raw) { return jv_invalid(); }
jv get_home(void) { return jv_invalid(); }
jv expand_path(jv path) { return path; }
jv jq_realpath(jv path) { return path; }

// Results and errors reach the plugin as values, so the standard streams are closed. These are the
// functions that musl's streams end in.

size_t __stdio_read(FILE *stream, unsigned char *bytes, size_t length) { return 0; }
size_t __stdio_write(FILE *stream, const unsigned char *bytes, size_t length) { return 0; }
size_t __stdout_write(FILE *stream, const unsigned char *bytes, size_t length) { return 0; }
off_t __stdio_seek(FILE *stream, off_t offset, int whence) { return -1; }
int __stdio_close(FILE *stream) { return 0; }
int isatty(int stream) { return 0; }

// jq exits only where it cannot go on.
_Noreturn void exit(int status) { abort(); }

// With one thread, a key is a place in one table.

static void *thread_values[8];
static pthread_key_t thread_keys;

int pthread_key_create(pthread_key_t *key, void (*destroy)(void *)) {
  *key = thread_keys++;
  return *key < sizeof thread_values / sizeof *thread_values ? 0 : EAGAIN;
}

void *pthread_getspecific(pthread_key_t key) { return thread_values[key]; }

int pthread_setspecific(pthread_key_t key, const void *value) {
  thread_values[key] = (void *)value;
  return 0;
}

int pthread_once(pthread_once_t *done, void (*start)(void)) {
  if (!*done) {
    *done = 1;
    start();
  }
  return 0;
}

int atexit(void (*finish)(void)) { return 0; }

const void *_jq_memmem(const void *text, size_t length, const void *part, size_t part_length) {
  return memmem(text, length, part, part_length);
}

// Assignment to an index. jq counts an array's bytes in a size_t, which has only 32 bits here, so
// an array that would overflow it asks for more memory than there is.
jv checked_array_set(jv array, int index, jv value) {
  int jq_refuses = index > INT_MAX >> 2;
  if (!jq_refuses && index > (int)(SIZE_MAX / sizeof(jv) / 2)) {
    jv_mem_alloc(SIZE_MAX);
  }
  return jv_array_set(array, index, value);
}

typedef int (*comparison)(const void *, const void *);

static void merge_sort(char *items, size_t count, size_t size, comparison compare, char *spare) {
  if (count < 2) {
    return;
  }
  char *middle = items + count / 2 * size;
  char *end = items + count * size;
  merge_sort(items, count / 2, size, compare, spare);
  merge_sort(middle, count - count / 2, size, compare, spare);

  char *left = items, *right = middle, *merged = spare;
  for (; left < middle; merged += size) {
    char **next = right == end || compare(left, right) <= 0 ? &left : &right;
    memcpy(merged, *next, size);
    *next += size;
  }
  memcpy(items, spare, merged - spare);
}

// A merge sort, as on Linux. jq's order is not total where there is a NaN, so the method shows.
void qsort(void *items, size_t count, size_t size, comparison compare) {
  char *spare = jv_mem_alloc(count * size);
  merge_sort(items, count, size, compare, spare);
  free(spare);
}
