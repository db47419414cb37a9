/* Lets calls pass what other libraries accept: pointers to volatile data to waits, tests and locks, and in C++
 * pointers to std::complex to reductions. Include <shmem.h>, not this file.
 *
 * Each routine keeps the type that the standard gives it, so that programs can take its address and tools can define
 * it. Calls are widened in the way that each compiler allows:
 *
 *   C++     A function-like macro sends the call to tally_call_NAME, which is the same symbol with one more overload.
 *   clang   A function-like macro turns off the warning about the qualifier for the length of the call.
 *   gcc     The parameter is a transparent union, which is compatible with the plain pointer.
 *
 * TALLY_EXACT_PROTOTYPES turns all of this off. */

#if defined(TALLY_EXACT_PROTOTYPES) || !defined(__GNUC__)

#elif defined(__cplusplus)
#if __cplusplus >= 201103L
#define TALLY_CALL_MACROS
#define TALLY_CALL(function, ...) tally_call_##function(__VA_ARGS__)

extern "C++" {
/* A pointer to a complex number of C, or to a class with the same layout. It spares programs <complex>. */
template <class Native> class tally_complex_pointer {
    Native *pointer;

    static char part(const tally_complexd_t *, const double *);
    static char part(const tally_complexf_t *, const float *);

public:
    tally_complex_pointer(Native *native) : pointer(native) {}
    template <class Complex, class = decltype(static_cast<Complex *>(nullptr)->imag()),
              class = decltype(part(static_cast<Native *>(nullptr), static_cast<typename Complex::value_type *>(nullptr))),
              class = char[sizeof(Complex) == sizeof(Native) ? 1 : -1]>
    tally_complex_pointer(Complex *numbers) : pointer(reinterpret_cast<Native *>(numbers)) {}
    operator Native *() const { return pointer; }
};
}
#endif

#elif defined(__clang__)
#if defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L
#define TALLY_CALL_MACROS
#define TALLY_CALL(function, ...) \
    _Pragma("clang diagnostic push") \
    _Pragma("clang diagnostic ignored \"-Wincompatible-pointer-types-discards-qualifiers\"") \
    function(__VA_ARGS__) _Pragma("clang diagnostic pop")
#endif

#elif __GNUC__ >= 5 && !defined(__EDG__)
#pragma GCC system_header
#define TALLY_WATCHED_UNIONS
#define TALLY_WATCHED(UNION, TYPE) UNION
/* A pointer that matches no member is an error, so there is one for each that gcc only warns of and that works. */
#define TALLY_FAMILY(NAME, TYPE, ALIKE, OTHER) \
    typedef union __attribute__((__transparent_union__)) { \
        TYPE *tally_plain; \
        const TYPE *tally_constant; \
        const volatile ALIKE *tally_signed; \
        const volatile OTHER *tally_other_signed; \
        const volatile unsigned ALIKE *tally_unsigned; \
        const volatile unsigned OTHER *tally_other_unsigned; \
        const volatile _Atomic TYPE *tally_atomic; \
        TYPE (*tally_array)[]; \
    } tally_watched_##NAME##_t;
TALLY_EACH_WATCHED(TALLY_FAMILY)
#undef TALLY_FAMILY
#endif

#ifndef TALLY_WATCHED
#define TALLY_WATCHED(UNION, TYPE) TYPE *
#endif
#if !defined(TALLY_CALL) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define TALLY_CALL(function, ...) function(__VA_ARGS__)
#endif
