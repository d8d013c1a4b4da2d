// Reports arithmetic that overflows in a type with 32 bits here and 64 on Linux.
//
// The compiler's checks call these handlers. Overflow in any other type is as it is on Linux, so it
// passes in silence.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct place {
    const char *file;
    uint32_t line;
    uint32_t column;
};

struct type {
    uint16_t kind;
    // The logarithm of its width, and then one bit that says whether it is signed.
    uint16_t shape;
    char name[];
};

// A checked operation. Only a conversion has a second type, which is that of its result.
struct check {
    struct place place;
    const struct type *type;
    const struct type *second;
};

static bool is_long(const struct type *type) {
    return type->shape >> 1 == 5 && strstr(type->name, "long'");
}

static void stop(const struct place *place, const struct type *type) {
    fflush(stdout);
    fprintf(stderr, "%s:%u: error: a value does not fit in %s, which has 32 bits here; use long long\n",
            place->file, place->line, type->name);
    abort();
}

// A hash function wraps an unsigned number on purpose, so that only gets a warning, and only once.
static void overflowed(const struct check *check) {
    static bool warned;
    const struct place *place = &check->place;
    if (!is_long(check->type)) {
        return;
    }
    if (check->type->shape & 1) {
        stop(place, check->type);
    }
    if (!warned && strncmp(place->file, "/usr/cc/", 8) != 0) {
        warned = true;
        fprintf(stderr, "%s:%u: warning: %s wrapped around at 32 bits, where Linux has 64; "
                        "if the number matters, compute it in long long\n",
                place->file, place->line, check->type->name);
    }
}

#define ON_OVERFLOW(operation) \
    void __ubsan_handle_##operation##_overflow(struct check *check, uintptr_t left, uintptr_t right) { \
        overflowed(check); \
    }

ON_OVERFLOW(add)
ON_OVERFLOW(sub)
ON_OVERFLOW(mul)
ON_OVERFLOW(divrem)

void __ubsan_handle_negate_overflow(struct check *check, uintptr_t value) {
    overflowed(check);
}

void __ubsan_handle_shift_out_of_bounds(struct check *check, uintptr_t value, uintptr_t count) {
    if (is_long(check->type)) {
        stop(&check->place, check->type);
    }
}

void __ubsan_handle_implicit_conversion(struct check *check, uintptr_t from, uintptr_t to) {
    if (is_long(check->second) && strncmp(check->place.file, "/usr/cc/", 8) != 0) {
        stop(&check->place, check->second);
    }
}
