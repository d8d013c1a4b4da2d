// Throwing and catching, by the Itanium C++ ABI on Wasm exceptions.
//
// The compiler's C++ library was built without exceptions, so it lacks all of this. There is one
// thread, and the engine does the unwinding.

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <stdexcept>
#include <typeinfo>

// The Wasm tag that every C++ exception has. Its one value is the exception's Header.
asm(".globl __cpp_exception\n"
    ".tagtype __cpp_exception i32\n"
    "__cpp_exception:\n");

namespace {

using Destructor = void *(*)(void *);

// What is kept in front of a thrown object.
struct alignas(16) Header {
    const std::type_info *type;
    Destructor destroy;
    // How many throws and exception_ptrs hold it.
    unsigned references;
    // The object, as the handler that matched it wants it.
    void *adjusted;
};

// A handler that is running.
struct Handler {
    Header *exception;
    Handler *outer;
};

// The virtual functions that the library gives every type_info, in their order.
struct TypeMatcher : std::type_info {
    virtual void unused1() const = 0;
    virtual void unused2() const = 0;
    virtual bool can_catch(const std::type_info *thrown, void *&adjusted) const = 0;
};

Handler *innermost;
unsigned uncaught;
// The exception that was thrown last, until it is caught.
Header *latest;

Header *header_of(void *object) {
    return static_cast<Header *>(object) - 1;
}

[[noreturn]] void raise(Header *exception) {
    exception->references++;
    exception->adjusted = exception + 1;
    uncaught++;
    latest = exception;
    __builtin_wasm_throw(0, exception);
    __builtin_unreachable();
}

// Whether a handler for this type takes the exception. No type takes any.
bool matches(const std::type_info *wanted, Header *exception) {
    void *adjusted = exception + 1;
    if (wanted && !static_cast<const TypeMatcher *>(wanted)->can_catch(exception->type, adjusted)) {
        return false;
    }
    exception->adjusted = adjusted;
    return true;
}

intptr_t read_leb128(const uint8_t *&at, bool is_signed) {
    uintptr_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *at++;
        value |= uintptr_t(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && (byte & 0x40) && shift < 32 ? value | ~uintptr_t(0) << shift : value;
}

// The number of the first type that a landing pad catches the exception as, or 0. `table` is the
// function's language-specific data: a header, each pad's first action, the actions, and the types.
intptr_t select_handler(const uint8_t *table, uintptr_t pad, Header *exception) {
    const uint8_t omitted = 0xff;
    const uint8_t *at = table + 1;
    if (*at++ == omitted) {
        return 0;
    }
    intptr_t distance = read_leb128(at, false);
    const uint8_t *end_of_types = at + distance;
    at++;
    intptr_t length = read_leb128(at, false);
    const uint8_t *actions = at + length;

    intptr_t first = 0;
    for (uintptr_t index = 0; index <= pad; index++) {
        read_leb128(at, false);
        first = read_leb128(at, false);
    }
    for (const uint8_t *action = first ? actions + first - 1 : nullptr; action;) {
        intptr_t number = read_leb128(action, true);
        if (number > 0) {
            const std::type_info *wanted;
            std::memcpy(&wanted, end_of_types - number * sizeof wanted, sizeof wanted);
            if (matches(wanted, exception)) {
                return number;
            }
        }
        at = action;
        intptr_t step = read_leb128(at, true);
        action = step ? action + step : nullptr;
    }
    return 0;
}

// Says what was not caught. A simple name such as St12out_of_range is written as in the source.
[[noreturn]] void report_and_abort() {
    Header *exception = latest ? latest : innermost ? innermost->exception : nullptr;
    if (!exception) {
        std::fputs("terminate called without an active exception\n", stderr);
        std::abort();
    }
    const char *name = exception->type->name();
    bool is_standard = std::strncmp(name, "St", 2) == 0;
    name += is_standard ? 2 : 0;
    name += std::strspn(name, "0123456789");
    std::fprintf(stderr, "terminate called after throwing an instance of '%s%s'\n",
                 is_standard ? "std::" : "", name);
    if (matches(&typeid(std::exception), exception)) {
        std::fprintf(stderr, "  what():  %s\n", static_cast<std::exception *>(exception->adjusted)->what());
    }
    std::abort();
}

[[gnu::constructor(101)]] void install_reporter() {
    std::set_terminate(report_and_abort);
}

}  // namespace

extern "C" {

// How a landing pad asks which of its handlers to run.
struct {
    uintptr_t pad;
    const uint8_t *table;
    intptr_t selector;
} __wasm_lpad_context;

int _Unwind_CallPersonality(void *exception) {
    auto &context = __wasm_lpad_context;
    context.selector = select_handler(context.table, context.pad, static_cast<Header *>(exception));
    return 0;
}

void *__cxa_allocate_exception(size_t size) noexcept {
    void *room = std::calloc(1, sizeof(Header) + size);
    if (!room) {
        std::terminate();
    }
    return static_cast<Header *>(room) + 1;
}

void __cxa_free_exception(void *object) noexcept {
    std::free(header_of(object));
}

void __cxa_increment_exception_refcount(void *object) noexcept {
    if (object) {
        header_of(object)->references++;
    }
}

void __cxa_decrement_exception_refcount(void *object) noexcept {
    if (object && --header_of(object)->references == 0) {
        if (Destructor destroy = header_of(object)->destroy) {
            destroy(object);
        }
        __cxa_free_exception(object);
    }
}

__cxxabiv1::__cxa_exception *__cxa_init_primary_exception(void *object, std::type_info *type,
                                                          Destructor destroy) noexcept {
    header_of(object)->type = type;
    header_of(object)->destroy = destroy;
    return reinterpret_cast<__cxxabiv1::__cxa_exception *>(header_of(object));
}

void __cxa_throw(void *object, std::type_info *type, Destructor destroy) {
    __cxa_init_primary_exception(object, type, destroy);
    raise(header_of(object));
}

void *__cxa_get_exception_ptr(void *exception) noexcept {
    return static_cast<Header *>(exception)->adjusted;
}

// The handler takes over the reference that the throw held.
void *__cxa_begin_catch(void *exception) noexcept {
    auto *handler = static_cast<Handler *>(std::malloc(sizeof(Handler)));
    if (!handler) {
        std::abort();
    }
    *handler = {static_cast<Header *>(exception), innermost};
    innermost = handler;
    uncaught--;
    latest = nullptr;
    return handler->exception->adjusted;
}

void __cxa_end_catch() {
    Handler ended = *innermost;
    std::free(innermost);
    innermost = ended.outer;
    __cxa_decrement_exception_refcount(ended.exception + 1);
}

void __cxa_rethrow() {
    if (!innermost) {
        std::terminate();
    }
    raise(innermost->exception);
}

void *__cxa_current_primary_exception() noexcept {
    void *object = innermost ? innermost->exception + 1 : nullptr;
    __cxa_increment_exception_refcount(object);
    return object;
}

void __cxa_rethrow_primary_exception(void *object) {
    if (object) {
        raise(header_of(object));
    }
}

unsigned __cxa_uncaught_exceptions() noexcept {
    return uncaught;
}

void __cxa_bad_cast() {
    throw std::bad_cast();
}

void __cxa_bad_typeid() {
    throw std::bad_typeid();
}

void __cxa_throw_bad_array_new_length() {
    throw std::bad_array_new_length();
}

// Where the library would throw, it calls this with "NAME was thrown in -fno-exceptions mode".
// This throws what it meant to. It goes by its mangled name, since it is declared as noexcept.
void _ZNSt3__222__libcpp_verbose_abortEPKcz(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    auto is = [&](const char *name) { return std::strncmp(format, name, std::strlen(name)) == 0; };
    if (is("invalid_argument was")) throw std::invalid_argument(va_arg(arguments, const char *));
    if (is("length_error was")) throw std::length_error(va_arg(arguments, const char *));
    if (is("out_of_range was")) throw std::out_of_range(va_arg(arguments, const char *));
    if (is("overflow_error was")) throw std::overflow_error(va_arg(arguments, const char *));
    if (is("runtime_error was")) throw std::runtime_error(va_arg(arguments, const char *));
    if (is("bad_alloc was")) throw std::bad_alloc();
    if (is("bad_array_new_length was")) throw std::bad_array_new_length();
    if (is("bad_cast was")) throw std::bad_cast();
    std::vfprintf(stderr, format, arguments);
    std::fputc('\n', stderr);
    std::abort();
}

int __real___main_void();

// The linker puts this around main. An exception that leaves it ends in std::terminate.
int __wrap___main_void() noexcept {
    return __real___main_void();
}

}  // extern "C"
