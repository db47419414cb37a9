/* What the conformance checks share. The type lists are deliberately not those of the headers. */
#include <shmemx.h>

#include "../check.h"

#define OLD_INTEGERS(X) X(int, int) X(long, long) X(longlong, long long)
#define REALS(X) X(float, float) X(double, double)
#define COMPLEXES(X) X(complexf, float _Complex) X(complexd, double _Complex)
#define BITWISE_WORDS(X) \
    X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define WORDS(X) OLD_INTEGERS(X) BITWISE_WORDS(X) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define SMALL_BITWISE(X) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(int8, int8_t) X(int16, int16_t) \
    X(uint8, uint8_t) X(uint16, uint16_t)
#define STANDARD(X) \
    WORDS(X) SMALL_BITWISE(X) REALS(X) X(longdouble, long double) X(char, char) X(schar, signed char) X(short, short)

enum { MAX_PES = 16, MAX_ELEMENT = 16, BUFFER_BYTES = 1 << 20 };

static int me, n_pes, left, right;

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* Every PE draws the same sequence. */
static uint64_t random_state;
static uint64_t draw(void) { return mix(random_state += 0x9e3779b97f4a7c15); }

/* What `pe` holds at `index` in the case marked by `salt`; any PE can work it out. */
static int64_t datum(uint64_t salt, int pe, size_t index) { return (int64_t)mix(salt + ((uint64_t)pe << 40) + index); }

struct element {
    const char *name;
    size_t size;
    void (*store)(void *array, size_t index, int64_t value);
    int (*same)(const void *a, const void *b, size_t index);
};

#define ELEMENT_FROM(NAME, TYPE, conversion) \
    static void store_##NAME(void *array, size_t i, int64_t value) { ((TYPE *)array)[i] = (TYPE)(conversion); } \
    static int same_##NAME(const void *a, const void *b, size_t i) { \
        return ((const TYPE *)a)[i] == ((const TYPE *)b)[i]; \
    } \
    static const struct element element_##NAME = {#NAME, sizeof(TYPE), store_##NAME, same_##NAME};
#define REAL_ELEMENT(NAME, TYPE) ELEMENT_FROM(NAME, TYPE, value)
#define COMPLEX_ELEMENT(NAME, TYPE) ELEMENT_FROM(NAME, TYPE, with_imaginary_part(value))

static double _Complex with_imaginary_part(int64_t value) {
    double _Complex number = (double)value;
    __imag__ number = (double)(value % 2);
    return number;
}

STANDARD(REAL_ELEMENT)
COMPLEXES(COMPLEX_ELEMENT)
REAL_ELEMENT(int128, __int128)

static void fill(const struct element *type, void *array, size_t count, uint64_t salt, int pe) {
    for (size_t i = 0; i < count; i++) type->store(array, i, datum(salt, pe, i));
}

static void check_same(const struct element *type, const void *actual, const void *expected, size_t count) {
    for (size_t i = 0; i < count; i++) CHECK(type->same(actual, expected, i));
}

/* Symmetric buffers, two of globals and two on the heap, and private room for expected values. */
static __int128 global_buffers[2][BUFFER_BYTES / MAX_ELEMENT], expected[BUFFER_BYTES / MAX_ELEMENT];
static char *heap_buffers;

static void *some_buffer(int which) {
    return draw() % 2 ? (void *)global_buffers[which] : (void *)(heap_buffers + which * BUFFER_BYTES);
}

/* The four ways to spell a call. The context numbers PEs backwards, so ignoring it would show. */
enum { WITH_CONTEXT = 1, GENERIC = 2, FORMS = 4 };
static int form;
static shmem_ctx_t backwards;

static int number(int world_pe) { return form & WITH_CONTEXT ? n_pes - 1 - world_pe : world_pe; }

#define UNTYPED_CALL(routine, ...) \
    (form & WITH_CONTEXT ? shmem_ctx_##routine(backwards, __VA_ARGS__) : shmem_##routine(__VA_ARGS__))
#define GENERIC_CALL(routine, ...) \
    (form & WITH_CONTEXT ? shmem_##routine(backwards, __VA_ARGS__) : shmem_##routine(__VA_ARGS__))
#define CALL(NAME, routine, ...) \
    (form & GENERIC ? GENERIC_CALL(routine, __VA_ARGS__) : UNTYPED_CALL(NAME##_##routine, __VA_ARGS__))
#define PLAIN_CALL(NAME, routine, ...) \
    (form & GENERIC ? shmem_##routine(__VA_ARGS__) : shmem_##NAME##_##routine(__VA_ARGS__))

static void quiet(void) { form & WITH_CONTEXT ? shmem_ctx_quiet(backwards) : shmem_quiet(); }
static void fence(void) { form & WITH_CONTEXT ? shmem_ctx_fence(backwards) : shmem_fence(); }
