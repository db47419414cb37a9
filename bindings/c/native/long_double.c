/* What Rust cannot do with a long double: arithmetic, and passing it by value. */
#include <pshmem.h>

typedef struct {
    _Alignas(16) uint64_t words[2];
} bytes_t;

typedef union {
    long double value;
    bytes_t bytes;
} either_t;

_Static_assert(sizeof(long double) == sizeof(bytes_t), "LongDouble in operators.rs has 16 bytes");

#define COMBINE(operator, result) \
    void tally_long_double_##operator(long double *out, const long double *left, const long double *right, \
                                      size_t count) { \
        for (size_t i = 0; i < count; i++) { \
            long double a = left[i], b = right[i]; \
            out[i] = (result); \
        } \
    }
COMBINE(max, a < b || a != a ? b : a)
COMBINE(min, b < a || a != a ? b : a)
COMBINE(sum, a + b)
COMBINE(prod, a * b)

void tally_shmem_longdouble_p(long double *dest, bytes_t value, int pe);
void tally_shmem_ctx_longdouble_p(shmem_ctx_t ctx, long double *dest, bytes_t value, int pe);
bytes_t tally_shmem_longdouble_g(const long double *source, int pe);
bytes_t tally_shmem_ctx_longdouble_g(shmem_ctx_t ctx, const long double *source, int pe);

static bytes_t bytes_of(long double value) { return (either_t){.value = value}.bytes; }

static long double value_of(bytes_t bytes) { return (either_t){.bytes = bytes}.value; }

void pshmem_longdouble_p(long double *dest, long double value, int pe) {
    tally_shmem_longdouble_p(dest, bytes_of(value), pe);
}

void pshmem_ctx_longdouble_p(shmem_ctx_t ctx, long double *dest, long double value, int pe) {
    tally_shmem_ctx_longdouble_p(ctx, dest, bytes_of(value), pe);
}

long double pshmem_longdouble_g(const long double *source, int pe) {
    return value_of(tally_shmem_longdouble_g(source, pe));
}

long double pshmem_ctx_longdouble_g(shmem_ctx_t ctx, const long double *source, int pe) {
    return value_of(tally_shmem_ctx_longdouble_g(ctx, source, pe));
}

#define OVERRIDABLE(name) __typeof__(p##name) name __attribute__((weak, alias("p" #name)))
OVERRIDABLE(shmem_longdouble_p);
OVERRIDABLE(shmem_ctx_longdouble_p);
OVERRIDABLE(shmem_longdouble_g);
OVERRIDABLE(shmem_ctx_longdouble_g);
