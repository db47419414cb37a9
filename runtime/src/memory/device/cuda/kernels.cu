// The runtime's kernels. `make generate-kernels` compiles them to kernels.ptx, with clang and no CUDA headers.

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device, always_inline)) inline
#define FOR_EACH_IN_GRID(index, count) \
    _Pragma("nounroll") for (u64 index = first_index(); index < count; index += grid_threads())

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// The numbers of memory/reduction.rs.
enum Element { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, COMPLEX_F32, COMPLEX_F64 };
enum Operator { SUM, PROD, MIN, MAX, AND, OR, XOR };

enum Atomic { FETCH, SWAP, ADD, FETCH_AND, FETCH_OR, FETCH_XOR, COMPARE_SWAP };

DEVICE u64 first_index() {
    return u64(u32(__nvvm_read_ptx_sreg_ctaid_x())) * u32(__nvvm_read_ptx_sreg_ntid_x()) + u32(__nvvm_read_ptx_sreg_tid_x());
}

DEVICE u64 grid_threads() {
    return u64(u32(__nvvm_read_ptx_sreg_nctaid_x())) * u32(__nvvm_read_ptx_sreg_ntid_x());
}

#define UPDATE(instruction, R) \
    asm volatile("atom.acq_rel.sys." instruction " %0, [%1], %2;" : "=" R(old) : "l"(word), R(operand) : "memory")
#define DEFINE_ATOMIC(T, BITS, R) \
    DEVICE T atomic(T *word, u32 op, T operand, T expected) { \
        T old; \
        if (op == FETCH) \
            asm volatile("fence.acq_rel.sys; ld.acquire.sys.b" BITS " %0, [%1];" : "=" R(old) : "l"(word) : "memory"); \
        else if (op == SWAP) UPDATE("exch.b" BITS, R); \
        else if (op == ADD) UPDATE("add.u" BITS, R); \
        else if (op == FETCH_AND) UPDATE("and.b" BITS, R); \
        else if (op == FETCH_OR) UPDATE("or.b" BITS, R); \
        else if (op == FETCH_XOR) UPDATE("xor.b" BITS, R); \
        else \
            asm volatile("atom.acq_rel.sys.cas.b" BITS " %0, [%1], %2, %3;" \
                         : "=" R(old) : "l"(word), R(expected), R(operand) : "memory"); \
        return old; \
    }
DEFINE_ATOMIC(u32, "32", "r")
DEFINE_ATOMIC(u64, "64", "l")

// Runs on one thread. `old` may be null, and gets a word of four bytes extended with zeros.
KERNEL tally_atomic(void *word, u32 width, u32 op, u64 operand, u64 expected, u64 *old) {
    u64 value = width == 4 ? atomic((u32 *)word, op, operand, expected) : atomic((u64 *)word, op, operand, expected);
    if (old)
        asm volatile("st.release.sys.b64 [%0], %1;" ::"l"(old), "l"(value) : "memory");
}

// Each format converts its bits to the type in which it is computed, and back. Every NaN becomes the host's.
struct Half {
    using Bits = u16;
    DEVICE float value(u16 bits) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    DEVICE u16 bits(float value) {
        u16 bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return value != value ? 0x7e00 : bits;
    }
};

struct Bfloat {
    using Bits = u16;
    DEVICE float value(u16 bits) { return __builtin_bit_cast(float, u32(bits) << 16); }
    DEVICE u16 bits(float value) {
        u32 wide = __builtin_bit_cast(u32, value);
        return value != value ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    }
};

template <typename T, typename B, B NAN_BITS> struct Native {
    using Bits = B;
    DEVICE T value(B bits) { return __builtin_bit_cast(T, bits); }
    DEVICE B bits(T value) { return value != value ? NAN_BITS : __builtin_bit_cast(B, value); }
};
using Float = Native<float, u32, 0x7fc00000>;
using Double = Native<double, u64, 0x7ff8000000000000>;

template <typename F> DEVICE void combine_reals(void *out, const void *left, const void *right, u64 count, u32 op) {
    using Bits = typename F::Bits;
    FOR_EACH_IN_GRID(index, count) {
        Bits first = ((const Bits *)left)[index], second = ((const Bits *)right)[index];
        auto a = F::value(first), b = F::value(second);
        Bits chosen = (op == MIN ? b < a : b > a) || a != a ? second : first;
        ((Bits *)out)[index] = op <= PROD ? F::bits(op == SUM ? a + b : a * b) : chosen;
    }
}

template <typename F> DEVICE void combine_complex(void *out, const void *left, const void *right, u64 count, u32 op) {
    using Bits = typename F::Bits;
    FOR_EACH_IN_GRID(index, count) {
        const Bits *first = (const Bits *)left + 2 * index, *second = (const Bits *)right + 2 * index;
        auto a = F::value(first[0]), b = F::value(first[1]), c = F::value(second[0]), d = F::value(second[1]);
        ((Bits *)out)[2 * index] = F::bits(op == SUM ? a + c : a * c - b * d);
        ((Bits *)out)[2 * index + 1] = F::bits(op == SUM ? b + d : a * d + b * c);
    }
}

// Flipping the sign bit orders signed numbers as unsigned ones, so one loop serves both.
template <typename T>
DEVICE void combine_integers(void *out, const void *left, const void *right, u64 count, u32 op, bool is_signed) {
    T sign = T(is_signed) << (8 * sizeof(T) - 1);
    FOR_EACH_IN_GRID(index, count) {
        T a = ((const T *)left)[index], b = ((const T *)right)[index];
        T chosen = (T(b ^ sign) < T(a ^ sign)) == (op == MIN) ? b : a;
        T bitwise = op == AND ? a & b : op == OR ? a | b : a ^ b;
        ((T *)out)[index] = op == SUM ? T(a + b) : op == PROD ? T(u64(a) * b) : op <= MAX ? chosen : bitwise;
    }
}

// Sets `out[i] = left[i] op right[i]`, with the bits of collective/kernels.rs. `out` may be either input.
KERNEL tally_combine(void *out, const void *left, const void *right, u64 count, u32 element, u32 op) {
    bool is_signed = element % 2 == 0;
    switch (element) {
    case I8: case U8: return combine_integers<u8>(out, left, right, count, op, is_signed);
    case I16: case U16: return combine_integers<u16>(out, left, right, count, op, is_signed);
    case I32: case U32: return combine_integers<u32>(out, left, right, count, op, is_signed);
    case I64: case U64: return combine_integers<u64>(out, left, right, count, op, is_signed);
    case F16: return combine_reals<Half>(out, left, right, count, op);
    case BF16: return combine_reals<Bfloat>(out, left, right, count, op);
    case F32: return combine_reals<Float>(out, left, right, count, op);
    case F64: return combine_reals<Double>(out, left, right, count, op);
    case COMPLEX_F32: return combine_complex<Float>(out, left, right, count, op);
    case COMPLEX_F64: return combine_complex<Double>(out, left, right, count, op);
    default: __builtin_trap();
    }
}

// Copies `count` blocks of `block` bytes; the strides are in bytes. The unit is the widest that every address allows,
// so an aligned scalar never tears. Any grid will do, and one thread for each unit is the most that helps.
KERNEL tally_copy_blocks(void *dest, const void *source, u64 dest_stride, u64 source_stride, u64 block, u64 count) {
    u32 mixed = u64(dest) | u64(source) | block | (count > 1 ? dest_stride | source_stride : 0) | 16;
    u32 unit = mixed & -mixed;
    u64 units = block / unit;
    FOR_EACH_IN_GRID(index, units * count) {
        u64 row = index / units, offset = (index - row * units) * unit;
        char *to = (char *)dest + row * dest_stride + offset;
        const char *from = (const char *)source + row * source_stride + offset;
        // As two 64-bit halves, because PTX treats each element of a vector as an access of its own.
        using Pair = u64 __attribute__((ext_vector_type(2)));
        if (unit == 16) *(Pair *)to = *(const Pair *)from;
        else if (unit == 8) *(u64 *)to = *(const u64 *)from;
        else if (unit == 4) *(u32 *)to = *(const u32 *)from;
        else if (unit == 2) *(u16 *)to = *(const u16 *)from;
        else *to = *from;
    }
}
