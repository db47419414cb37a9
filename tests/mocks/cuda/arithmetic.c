/* The instructions that use only registers. */
#include "ptx.h"

#include <math.h>

#define LACKS(instruction) \
    (note("violation: the stand-in lacks the instruction in line %d of a module", instruction->line), abort(), 0)

/* A double holds any narrower value, and the result of one operation on two of them rounds as if it were exact. */
static double real_of(uint64_t bits, unsigned width) {
    union { uint64_t bits; _Float16 half; float single; double whole; } value = {bits};
    return width == 16 ? value.half : width == 32 ? value.single : value.whole;
}

/* A GPU's NaN is not the host's. */
static uint64_t bits_of(double real, unsigned width) {
    union { uint64_t bits; _Float16 half; float single; double whole; } value = {0};
    if (isnan(real))
        return width == 64 ? 0xfff8000000000000 : truncated(~0ull, width - 1);
    if (width == 16)
        value.half = real;
    else if (width == 32)
        value.single = real;
    else
        value.whole = real;
    return value.bits;
}

static bool compare(const struct instruction *instruction, bool is_less, bool is_equal, bool is_unordered) {
    uint64_t on_less = BIT(ne) | BIT(lt) | BIT(le) | BIT(neu) | BIT(ltu) | BIT(leu) | BIT(num);
    uint64_t on_equal = BIT(eq) | BIT(le) | BIT(ge) | BIT(equ) | BIT(leu) | BIT(geu) | BIT(num);
    uint64_t on_greater = BIT(ne) | BIT(gt) | BIT(ge) | BIT(neu) | BIT(gtu) | BIT(geu) | BIT(num);
    uint64_t on_unordered = BIT(equ) | BIT(neu) | BIT(ltu) | BIT(leu) | BIT(gtu) | BIT(geu) | BIT(nan);
    if (instruction->count != 3 || instruction->modifiers & (BIT(lo) | BIT(hi)))
        return LACKS(instruction);
    return instruction->modifiers & (is_unordered ? on_unordered : is_less ? on_less : is_equal ? on_equal : on_greater);
}

static uint64_t on_reals(const struct instruction *instruction, uint64_t first, uint64_t second, uint64_t third) {
    unsigned width = instruction->type.bits;
    double a = real_of(first, width), b = real_of(second, width), c = real_of(third, width);
    switch (instruction->operation) {
    case OP_add: return bits_of(a + b, width);
    case OP_sub: return bits_of(a - b, width);
    case OP_mul: return bits_of(a * b, width);
    case OP_div: return bits_of(a / b, width);
    case OP_fma: return bits_of(width == 32 ? fmaf(a, b, c) : fma(a, b, c), width);
    case OP_neg: return bits_of(-a, width);
    case OP_abs: return bits_of(fabs(a), width);
    case OP_min: return bits_of(fmin(a, b), width);
    case OP_max: return bits_of(fmax(a, b), width);
    case OP_setp: return compare(instruction, a < b, a == b, isunordered(a, b));
    default: return LACKS(instruction);
    }
}

static bool is_less(struct type type, uint64_t a, uint64_t b) {
    return type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t product(const struct instruction *instruction, uint64_t a, uint64_t b) {
    if (!HAS(instruction, hi))
        return a * b;
    bool is_signed = instruction->type.kind == 's';
    return (is_signed ? (unsigned __int128)((__int128)(int64_t)a * (int64_t)b) : (unsigned __int128)a * b) >> instruction->type.bits;
}

static uint64_t on_integers(const struct instruction *instruction, uint64_t first, uint64_t second, uint64_t third) {
    struct type type = instruction->type;
    uint64_t a = extended(first, type), b = extended(second, type);
    bool is_signed = type.kind == 's';
    uint32_t shift = second;
    switch (instruction->operation) {
    case OP_add: return a + b;
    case OP_sub: return a - b;
    case OP_mul: return product(instruction, a, b);
    case OP_mad: return product(instruction, a, b) + third;
    case OP_div: return !b ? ~0ull : is_signed ? (uint64_t)((__int128)(int64_t)a / (int64_t)b) : a / b;
    case OP_rem: return !b ? ~0ull : is_signed ? (uint64_t)((__int128)(int64_t)a % (int64_t)b) : a % b;
    case OP_neg: return -a;
    case OP_abs: return (int64_t)a < 0 ? -a : a;
    case OP_min: return is_less(type, a, b) ? a : b;
    case OP_max: return is_less(type, a, b) ? b : a;
    case OP_and: return a & b;
    case OP_or: return a | b;
    case OP_xor: return a ^ b;
    case OP_not: return ~a;
    case OP_shl: return shift < 64 ? a << shift : 0;
    case OP_shr: return is_signed ? (uint64_t)((int64_t)a >> MIN(shift, 63)) : shift < 64 ? a >> shift : 0;
    case OP_shf: return HAS(instruction, l) ? (b << 32 | a) << third % 32 >> 32 : (b << 32 | a) >> third % 32;
    case OP_bfe: return extended(a >> shift, (struct type){type.kind, MIN((uint8_t)third, type.bits - shift)});
    case OP_popc: return __builtin_popcountll(a);
    case OP_clz: return a ? __builtin_clzll(a) - (64 - type.bits) : type.bits;
    case OP_setp: return compare(instruction, is_less(type, a, b), a == b, false);
    default: return LACKS(instruction);
    }
}

static uint64_t convert(const struct instruction *instruction, uint64_t value) {
    struct type to = instruction->type, from = instruction->source_type;
    if (from.kind != 'f') {
        value = extended(value, from);
        return to.kind != 'f' ? extended(value, to) : bits_of(from.kind == 's' ? (double)(int64_t)value : (double)value, to.bits);
    }
    double real = real_of(value, from.bits);
    real = HAS(instruction, rzi) ? trunc(real) : real;
    return to.kind == 'f' ? bits_of(real, to.bits) : to.kind == 's' ? (uint64_t)(int64_t)real : (uint64_t)real;
}

/* A move with braces packs several registers into one, or unpacks one. */
static void move_parts(const struct instruction *instruction, uint64_t *registers) {
    const uint16_t *operands = instruction->operands;
    unsigned parts = instruction->braced, bits = instruction->type.bits / parts;
    uint64_t whole = instruction->starts_braced ? registers[operands[parts]] : 0;
    for (unsigned part = 0; part < parts; part++)
        if (instruction->starts_braced)
            registers[operands[part]] = truncated(whole >> part * bits, bits);
        else
            whole |= truncated(registers[operands[1 + part]], bits) << part * bits;
    if (!instruction->starts_braced)
        registers[operands[0]] = whole;
}

/* The bits of a register above its width mean nothing, so each instruction extends its operands itself. */
void compute(const struct instruction *instruction, uint64_t *registers) {
    const uint16_t *operands = instruction->operands;
    uint64_t a = registers[operands[1]], b = registers[operands[2]], c = registers[operands[3]];
    uint64_t *result = &registers[operands[0]];
    if (instruction->braced)
        return move_parts(instruction, registers);
    switch (instruction->operation) {
    case OP_mov:
    case OP_cvta: *result = a; break;
    case OP_selp: *result = c & 1 ? a : b; break;
    case OP_bfi: *result = b ^ (truncated(a ^ b >> (uint8_t)c, (uint8_t)registers[operands[4]]) << (uint8_t)c); break;
    case OP_cvt: *result = convert(instruction, a); break;
    default: *result = instruction->type.kind == 'f' ? on_reals(instruction, a, b, c) : on_integers(instruction, a, b, c);
    }
}

uint64_t atomic_result(const struct instruction *instruction, uint64_t old, uint64_t first, uint64_t second) {
    if (HAS(instruction, cas))
        return old == truncated(first, instruction->type.bits) ? second : old;
    if (HAS(instruction, exch))
        return first;
    struct instruction plain = *instruction;
    plain.operation = HAS(instruction, add) ? OP_add : HAS(instruction, and) ? OP_and : HAS(instruction, or) ? OP_or
                      : HAS(instruction, xor) ? OP_xor : HAS(instruction, min) ? OP_min : OP_max;
    return plain.type.kind == 'f' ? on_reals(&plain, old, first, 0) : on_integers(&plain, old, first, 0);
}
