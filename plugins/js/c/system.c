// The operating system as the engine sees it: a clock in UTC, and random bytes. Each function here
// keeps one that would import WASI preview 1 out of the link.

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#define FROM_HOST(name) __attribute__((import_module("env"), import_name(#name))) name

int64_t FROM_HOST(host_microseconds)(void);
void FROM_HOST(host_random)(void *bytes, size_t length);

int gettimeofday(struct timeval *now, void *zone) {
  int64_t microseconds = host_microseconds();
  *now = (struct timeval){microseconds / 1000000, microseconds % 1000000};
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  int64_t microseconds = host_microseconds();
  *now = (struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000};
  return 0;
}

// The engine reads only the offset from UTC.
struct tm *localtime_r(const time_t *seconds, struct tm *date) {
  return memset(date, 0, sizeof *date);
}

int getentropy(void *bytes, size_t length) {
  host_random(bytes, length);
  return 0;
}

_Noreturn void abort(void) { __builtin_trap(); }

// Only the engine's debugging prints. These are the functions that musl's streams end in.

size_t __stdio_write(FILE *stream, const unsigned char *bytes, size_t length) { return length; }
size_t __stdout_write(FILE *stream, const unsigned char *bytes, size_t length) { return length; }
off_t __stdio_seek(FILE *stream, off_t offset, int whence) { return -1; }
int __stdio_close(FILE *stream) { return 0; }
