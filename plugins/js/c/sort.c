// Array.prototype.sort, by V8's method. The method shows where a comparison is not consistent, as
// the common `a > b ? 1 : -1` is not for equal items. Below 64 items the calls are exactly V8's.

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  size_t size;
  int (*compare)(const void *, const void *, void *);
  void *context;
  char *spare;
} Sorting;

static bool precedes(Sorting *s, char *later, char *earlier) {
  return s->compare(later, earlier, s->context) < 0;
}

// Puts the longest ordered start in rising order, and returns its length.
static size_t first_run(Sorting *s, char *items, size_t count) {
  bool falls = precedes(s, items + s->size, items);
  size_t run = 2;
  while (run < count && precedes(s, items + run * s->size, items + (run - 1) * s->size) == falls) {
    run++;
  }
  char *high = items + (run - 1) * s->size;
  for (char *low = items; falls && low < high; low += s->size, high -= s->size) {
    memcpy(s->spare, low, s->size);
    memcpy(low, high, s->size);
    memcpy(high, s->spare, s->size);
  }
  return run;
}

static void insertion_sort(Sorting *s, char *items, size_t count) {
  for (size_t sorted = first_run(s, items, count); sorted < count; sorted++) {
    char *item = items + sorted * s->size;
    size_t low = 0;
    size_t high = sorted;
    while (low < high) {
      size_t middle = (low + high) / 2;
      if (precedes(s, item, items + middle * s->size)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    char *place = items + low * s->size;
    memcpy(s->spare, item, s->size);
    memmove(place + s->size, place, item - place);
    memcpy(place, s->spare, s->size);
  }
}

static void merge_sort(Sorting *s, char *items, size_t count) {
  if (count < 64) {
    return insertion_sort(s, items, count);
  }
  char *right = items + count / 2 * s->size;
  char *end = items + count * s->size;
  merge_sort(s, items, count / 2);
  merge_sort(s, right, count - count / 2);

  char *left = memcpy(s->spare, items, right - items);
  for (char *merged = items; merged < right; merged += s->size) {
    char **next = right < end && precedes(s, right, left) ? &right : &left;
    memcpy(merged, *next, s->size);
    *next += s->size;
  }
}

void sort_as_v8(void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *, void *), void *context) {
  if (count < 2) {
    return;
  }
  Sorting sorting = {size, compare, context, malloc(count / 2 * size)};
  if (!sorting.spare) {
    // The host reports a trap after a refusal of memory as out of memory.
    __builtin_trap();
  }
  merge_sort(&sorting, items, count);
  free(sorting.spare);
}
