/* How a kernel reaches other PEs: with loads and stores where their heaps are mapped, and otherwise through a queue that
 * the library serves. Include <shmemg.h>, not this file; nothing here is for programs to use.
 *
 * A call with a bad argument also takes the queue, where the library ends the job with a message. Programs hold these
 * layouts and numbers, which are those of runtime/src/device/kernel_queue. */

#define TALLY_DEVICE static inline __attribute__((__always_inline__)) SHMEMG_DEVICE

namespace tally_kernel {

enum request_kind { PUT, GET, PUT_VALUE, GET_VALUE, PUT_SIGNAL, POST_ATOMIC, FETCH_ATOMIC, FENCE, QUIET, BAD_COMPARISON };
enum atomic_op { FETCH, SWAP, ADD, AND, OR, XOR, COMPARE_SWAP };

struct request {
    uint8_t kind, is_awaited;
    int16_t op; /* an atomic_op, or a signal's sig_op */
    int32_t pe;
    uint64_t context, remote;
    uint64_t local; /* or what a compare-and-swap expects */
    uint64_t bytes, signal;
    uint64_t value; /* an operand, and then the result */
};

/* In the queue's nth lap, `step` is 3n while the slot is free, 3n + 1 once it is filled, and 3n + 2 once an awaited
 * request is done. Whoever reads the slot last frees it. */
struct slot {
    uint64_t step;
    request body;
};

struct context {
    uint64_t handle;
    int32_t first_pe, stride, n_pes, unused;
};

struct counts {
    uint64_t tickets; /* the requests so far */
    uint64_t quieted; /* how many of them are known to be complete */
};

struct state {
    int32_t my_pe, n_pes;
    uint64_t heap, heap_bytes;
    const uint64_t *heaps;   /* where each PE's is mapped, plus 1 if atomics work there; or 0 */
    const context *contexts; /* ends with a handle of 0 */
    counts *queue_counts;    /* in device memory, since atomics on host memory need not work */
    slot *slots;             /* in pinned host memory */
    uint32_t slots_log2;
    uint32_t has_split_paths; /* some PE is reached both by stores and through the queue */
};

} // namespace tally_kernel

/* Each module has its own, which the library fills in. A module that is loaded by hand is searched for this name. */
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__)
static TALLY_CUDA(constant) tally_kernel::state tally_kernel_state_v1;
#else
extern "C" {
TALLY_CUDA(constant) tally_kernel::state tally_kernel_state_v1;
}
#endif

namespace tally_kernel {

#if defined(CUDART_VERSION)
static void *find_state() {
    void *address = 0;
    if (cudaGetSymbolAddress(&address, tally_kernel_state_v1) == cudaSuccess) return address;
    cudaGetLastError();
    return 0;
}

/* With nvcc, an initialiser runs after CUDA's runtime has learnt of the module, which a constructor function does not. */
__attribute__((__unused__)) static bool is_registered = (shmemx_kernels_register(find_state), true);
__attribute__((__destructor__)) static void unregister_unit() { shmemx_kernels_unregister(find_state); }
#endif

TALLY_DEVICE void compiler_barrier() { asm volatile("" ::: "memory"); }
TALLY_DEVICE void system_fence() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }

/* A word of 1, 2, 4 or 8 bytes travels in the low end of a uint64_t. */
template <class T> TALLY_DEVICE uint64_t bits_of(T value) {
    union { uint64_t bits; T value; } both = {0};
    both.value = value;
    return both.bits;
}

template <class T> TALLY_DEVICE T value_of(uint64_t bits) {
    union { uint64_t bits; T value; } both = {bits};
    return both.value;
}

#define TALLY_AT_WIDTH(bytes, ACCESS) \
    if (bytes == 8) ACCESS("64"); else if (bytes == 4) ACCESS("32"); else if (bytes == 2) ACCESS("16"); else ACCESS("8")
#define TALLY_LOAD(bits) asm volatile("ld.relaxed.sys.u" bits " %0, [%1];" : "=l"(value) : "l"(address) : "memory")
#define TALLY_ACQUIRE(bits) asm volatile("ld.acquire.sys.u" bits " %0, [%1];" : "=l"(value) : "l"(address) : "memory")
#define TALLY_STORE(bits) asm volatile("st.relaxed.sys.u" bits " [%0], %1;" ::"l"(address), "l"(value) : "memory")

TALLY_DEVICE uint64_t load(uint64_t address, size_t bytes) {
    uint64_t value;
    TALLY_AT_WIDTH(bytes, TALLY_LOAD);
    return value;
}

TALLY_DEVICE uint64_t acquire(uint64_t address, size_t bytes) {
    uint64_t value;
    TALLY_AT_WIDTH(bytes, TALLY_ACQUIRE);
    return value;
}

TALLY_DEVICE void store(uint64_t address, size_t bytes, uint64_t value) { TALLY_AT_WIDTH(bytes, TALLY_STORE); }

TALLY_DEVICE void release(uint64_t *address, uint64_t value) {
    asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
}

#define TALLY_ATOM(order, name, R) \
    asm volatile("atom." order ".sys." name " %0, [%1], %2;" : "=" R(old) : "l"(address), R(value) : "memory")
#define TALLY_DEFINE_ATOM(function, order, T, bits, R) \
    TALLY_DEVICE T function(int op, uint64_t address, T value, T expected) { \
        T old; \
        if (op == SWAP) TALLY_ATOM(order, "exch.b" bits, R); \
        else if (op == ADD) TALLY_ATOM(order, "add.u" bits, R); \
        else if (op == AND) TALLY_ATOM(order, "and.b" bits, R); \
        else if (op == OR) TALLY_ATOM(order, "or.b" bits, R); \
        else if (op == XOR) TALLY_ATOM(order, "xor.b" bits, R); \
        else asm volatile("atom." order ".sys.cas.b" bits " %0, [%1], %2, %3;" \
                          : "=" R(old) : "l"(address), R(expected), R(value) : "memory"); \
        return old; \
    }
TALLY_DEFINE_ATOM(update32, "relaxed", uint32_t, "32", "r")
TALLY_DEFINE_ATOM(update64, "relaxed", uint64_t, "64", "l")
TALLY_DEFINE_ATOM(acquire_update32, "acquire", uint32_t, "32", "r")
TALLY_DEFINE_ATOM(acquire_update64, "acquire", uint64_t, "64", "l")

#undef TALLY_AT_WIDTH
#undef TALLY_LOAD
#undef TALLY_ACQUIRE
#undef TALLY_STORE
#undef TALLY_ATOM
#undef TALLY_DEFINE_ATOM

/* Each look crosses the bus, and thousands of threads may be waiting. */
TALLY_DEVICE void await_step(slot *at, uint64_t step) {
    for (unsigned pause = 128; acquire((uint64_t)&at->step, 8) != step; pause += pause < 8192 ? pause / 4 : 0)
        asm volatile("nanosleep.u32 %0;" ::"r"(pause));
}

/* Returns the result of an awaited request. The library serves requests in the order of their tickets. */
TALLY_DEVICE uint64_t submit(const request &body) {
    const state &job = tally_kernel_state_v1;
    if (!job.slots) asm volatile("trap;");
    uint64_t ticket = update64(ADD, (uint64_t)&job.queue_counts->tickets, 1, 0), lap = ticket >> job.slots_log2;
    slot *at = job.slots + (ticket - (lap << job.slots_log2));
    await_step(at, 3 * lap);
    at->body = body;
    release(&at->step, 3 * lap + 1);
    if (!body.is_awaited) return 0;
    await_step(at, 3 * lap + 2);
    uint64_t result = load((uint64_t)&at->body.value, 8);
    release(&at->step, 3 * lap + 3);
    if (body.kind == QUIET)
        asm volatile("red.release.gpu.max.u64 [%0], %1;" ::"l"(&job.queue_counts->quieted), "l"(ticket + 1) : "memory");
    return result;
}

TALLY_DEVICE request request_for(int kind, bool is_awaited, shmem_ctx_t ctx, int pe, const void *remote, size_t bytes) {
    return request{(uint8_t)kind, is_awaited, 0, pe, (uint64_t)ctx, (uint64_t)remote, 0, bytes, 0, 0};
}

/* The entry of `heaps` for a PE of a context, or 0 if there is no such PE. */
TALLY_DEVICE uint64_t heap_of(shmem_ctx_t ctx, int pe) {
    const state &job = tally_kernel_state_v1;
    if (ctx == SHMEM_DEVICE_CTX_DEFAULT) return (unsigned)pe < (unsigned)job.n_pes ? job.heaps[pe] : 0;
    for (const context *each = job.contexts; each && each->handle; each++)
        if (each->handle == (uint64_t)ctx)
            return (unsigned)pe < (unsigned)each->n_pes ? job.heaps[each->first_pe + pe * each->stride] : 0;
    return 0;
}

/* Where symmetric bytes lie in a heap that `heap_of` has given, or 0. */
TALLY_DEVICE uint64_t mapped(uint64_t heap, const void *address, size_t bytes) {
    uint64_t offset = (uint64_t)address - tally_kernel_state_v1.heap, limit = tally_kernel_state_v1.heap_bytes;
    return heap && offset < limit && bytes <= limit - offset ? heap / 2 * 2 + offset : 0;
}

TALLY_DEVICE uint64_t mapped_word(uint64_t heap, const void *address, size_t bytes) {
    return (uint64_t)address % bytes ? 0 : mapped(heap, address, bytes);
}

TALLY_DEVICE uint64_t mapped_atomic(uint64_t heap, const void *address, size_t bytes) {
    return heap % 2 ? mapped_word(heap, address, bytes) : 0;
}

} // namespace tally_kernel
