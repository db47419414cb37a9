/* An interpreter for the PTX that clang makes of Tally's kernels. It has no calls, so everything must be inlined.
 * Anything that it does not know is a violation when the module is loaded. */
#pragma once

#include "stand_in.h"

#define OPERATIONS(X) \
    X(mov) X(cvta) X(cvt) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(neg) X(abs) X(min) X(max) X(and) X(or) \
    X(xor) X(not) X(shl) X(shr) X(shf) X(bfe) X(bfi) X(popc) X(clz) X(setp) X(selp) X(ld) X(st) X(atom) X(red) X(fence) \
    X(membar) X(bra) X(ret) X(exit) X(trap) X(nanosleep) X(bar) X(barrier) X(shfl) X(vote)
#define MODIFIERS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(lo) X(hi) X(wide) \
    X(add) X(and) X(or) X(xor) X(exch) X(cas) X(min) X(max) X(volatile) X(relaxed) X(acquire) X(release) X(acq_rel) \
    X(sc) X(cta) X(gpu) X(gl) X(sys) X(global) X(shared) X(local) X(param) X(const) X(to) X(nc) X(v2) X(v4) X(rn) \
    X(rzi) X(uni) X(sync) X(aligned) X(warp) X(l) X(r) X(wrap) X(idx) X(up) X(down) X(bfly) X(all) X(any) X(ballot)
#define AS_OPERATION(name) OP_##name,
#define AS_MODIFIER(name) MOD_##name,
enum operation { OPERATIONS(AS_OPERATION) };
enum modifier { MODIFIERS(AS_MODIFIER) };
#define BIT(name) (1ull << MOD_##name)
#define HAS(instruction, name) ((instruction)->modifiers & BIT(name))

struct type {
    char kind; /* b, u, s, f or p */
    uint8_t bits;
};

/* Every operand is a register. Constants have registers of their own, and a label's holds an instruction's number. */
struct instruction {
    enum operation operation;
    uint64_t modifiers;
    struct type type, source_type;
    uint16_t guard, operands[8];
    bool is_negated;
    uint8_t count, braced; /* all operands, and how many of them are in braces */
    bool starts_braced;
    int64_t offset;
    int line;
};

/* These registers come first, and the last of them is always 1. */
enum { TID = 0, NTID = 3, CTAID = 6, NCTAID = 9, LANEID = 12, ALWAYS, FIRST_ORDINARY };
/* The addresses of the other state spaces, which are no process's. */
static const uint64_t PARAMETER_SPACE = 1ull << 60, SHARED_SPACE = 2ull << 60, LOCAL_SPACE = 3ull << 60;

struct symbol {
    char *name;
    uint64_t value;
    size_t bytes;
};

struct symbols {
    struct symbol *all;
    size_t count;
};

struct CUfunc_st {
    LIST_ENTRY(CUfunc_st) link;
    CUmodule module;
    char *name;
    struct symbols parameters, registers;
    size_t parameter_bytes, shared_bytes, local_bytes;
    struct instruction *code;
    size_t instructions;
};

struct CUmod_st {
    CUcontext context;
    bool is_loaded;
    struct symbols variables;
    size_t shared_bytes;
    LIST_HEAD(, CUfunc_st) kernels;
};

struct launch {
    CUfunction kernel;
    unsigned grid[3], block[3];
    _Alignas(16) char parameters[];
};

/* parse.c */
CUresult parse_module(CUmodule module, const char *text);
struct symbol *find_symbol(const struct symbols *symbols, const char *name);

/* arithmetic.c */
static inline uint64_t truncated(uint64_t value, unsigned bits) {
    return bits < 64 ? value & ((1ull << bits) - 1) : value;
}

/* Extends a value of this type to 64 bits. */
static inline uint64_t extended(uint64_t value, struct type type) {
    return type.kind == 's' ? (uint64_t)((int64_t)(value << (64 - type.bits)) >> (64 - type.bits)) : truncated(value, type.bits);
}

void compute(const struct instruction *instruction, uint64_t *registers);
uint64_t atomic_result(const struct instruction *instruction, uint64_t old, uint64_t first, uint64_t second);

/* threads.c */
enum { WARP = 32, HELD_STORES = 16, RECENT_RANGES = 64 };

struct thread {
    struct block *block;
    const struct instruction *next;
    uint64_t *registers;
    char *local;
    enum { RUNNING, AT_BARRIER, ENDED } state;
};

/* A store that no other block, and not the host, can see yet. */
struct store {
    char *place;
    uint64_t value;
    uint16_t bytes, thread;
    bool is_ordered; /* a barrier has passed it on to the block's other threads */
};

struct block {
    struct run *run;
    struct thread *threads;
    unsigned count, live;
    char *shared;
    struct store held[HELD_STORES];
    unsigned held_count;
};

struct run {
    struct launch *launch;
    CUcontext context;
    struct range *ranges[RECENT_RANGES];
    unsigned range_count;
    bool has_progressed;
};

void run_kernel(struct work *work, CUcontext context);

/* access.c */
void access_memory(struct thread *thread, const struct instruction *instruction);
void publish(struct thread *thread, const struct instruction *fence);
void publish_all(struct block *block);
void forget_ranges(struct run *run);
