/* The routines that kernels call. Each argument names a scenario. */
#include "../check.h"

#include <shmemg.h>

extern "C" {
#include "driver.h"
}

/* A failed expectation leaves its line for the host to report. */
__device__ int failed_line;
#define EXPECT(condition) ((condition) ? (void)0 : (void)(failed_line = __LINE__))

static int me, n_pes;

static void finish_kernels(void) {
    int line;
    void *address;
    CHECK(cudaDeviceSynchronize() == cudaSuccess && cudaGetSymbolAddress(&address, failed_line) == cudaSuccess);
    CHECK(cudaMemcpy(&line, address, sizeof line, cudaMemcpyDeviceToHost) == cudaSuccess);
    DESCRIBE("in line %d on PE %d", line, me);
    CHECK(line == 0);
    shmem_barrier_all();
}

template <class T> static T *zeroed(size_t count) { return (T *)shmemg_calloc(count, sizeof(T)); }

#define INLINE static inline __attribute__((always_inline)) SHMEMG_DEVICE
INLINE int right() { return (shmemg_my_pe() + 1) % shmemg_n_pes(); }
INLINE int left() { return (shmemg_my_pe() + shmemg_n_pes() - 1) % shmemg_n_pes(); }
INLINE unsigned char byte_of(int pe, int round, size_t index) { return 31 * pe + 7 * round + index % 251 + 1; }

enum { LONGEST = 1500, ROOM = 1536, ROUNDS = 15 };

/* One group of threads sends to the right in each of the ways there are, at many lengths and alignments. The receiver
 * checks the data as soon as it may, and that the bytes around it are untouched. The sender spoils its source as soon as
 * it may. Other groups of the block do the same in buffers of their own. */
#define DEFINE_TRANSFERS(GROUP, width) \
    __global__ void send##GROUP(unsigned char *memory, uint64_t *flags) { \
        unsigned thread = threadIdx.y * blockDim.x + threadIdx.x, group = thread / (width), rank = thread % (width); \
        unsigned rest = blockDim.x * blockDim.y - group * (width), size = rest < (width) ? rest : (width); \
        uint64_t *flag = flags + group; \
        for (int round = 0, pe = shmemg_my_pe(); round < ROUNDS; round++) { \
            size_t bytes = round == 7 ? 0 : LONGEST - 97 * round, skew = round % 2 ? 16 : 1 << round / 2 % 4; \
            unsigned char *base = memory + (group * ROUNDS + round) * 3 * ROOM; \
            unsigned char *in = base + skew, *out = base + ROOM, *back = base + 2 * ROOM; \
            for (size_t at = rank; at < bytes; at += size) out[at] = byte_of(pe, round, at); \
            if (round % 5 == 0) shmemg_putmem_signal##GROUP(in, out, bytes, flag, 1, SHMEM_SIGNAL_ADD, right()); \
            if (round % 5 == 1) shmemg_putmem_signal_nbi##GROUP(in, out, bytes, flag, round + 1, SHMEM_SIGNAL_SET, right()); \
            if (round % 5 >= 3) shmemg_putmem##GROUP(in, out, bytes, right()); \
            if (round % 5 == 2) shmemg_putmem_nbi##GROUP(in, out, bytes, right()); \
            if (round % 5 == 1 || round % 5 == 2) shmemg_quiet##GROUP(); \
            if (round % 5 >= 3) shmemg_fence##GROUP(); \
            if (round % 5 == 4 && rank == size - 1) shmemg_uint64_atomic_inc(flag, right()); \
            else if (round % 5 >= 2 && rank == size - 1) shmemg_uint64_p(flag, round + 1, right()); \
            for (size_t at = rank; at < bytes; at += size) out[at] = 0; \
            if (round % 2) EXPECT(shmemg_signal_wait_until##GROUP(flag, SHMEM_CMP_GT, round) > (uint64_t)round); \
            else while (!shmemg_uint64_test##GROUP(flag, SHMEM_CMP_GE, round + 1)) {} \
            for (size_t at = bytes - rank - 1; at < bytes; at -= size) EXPECT(in[at] == byte_of(left(), round, at)); \
            EXPECT(in[-1] == 0 && in[bytes] == 0); \
            shmemg_quiet##GROUP(); \
            if (round % 2) shmemg_getmem##GROUP(back, in, bytes, right()); \
            else shmemg_getmem_nbi##GROUP(back, in, bytes, right()), shmemg_quiet##GROUP(); \
            for (size_t at = bytes - rank - 1; at < bytes; at -= size) EXPECT(back[at] == byte_of(pe, round, at)); \
        } \
    }
DEFINE_TRANSFERS(, 1)
DEFINE_TRANSFERS(_htg, 32)
DEFINE_TRANSFERS(_tg, 1024)

static void transfers(void) {
    send<<<1, 2>>>(zeroed<unsigned char>(2 * ROUNDS * 3 * ROOM), zeroed<uint64_t>(2));
    finish_kernels();
    send_htg<<<1, dim3(15, 3)>>>(zeroed<unsigned char>(2 * ROUNDS * 3 * ROOM), zeroed<uint64_t>(2));
    finish_kernels();
    send_tg<<<1, dim3(10, 7)>>>(zeroed<unsigned char>(ROUNDS * 3 * ROOM), zeroed<uint64_t>(1));
    finish_kernels();
}

struct words {
    signed char tiny[3];
    short small;
    float single;
    double whole;
    int count;
    unsigned long bits;
    long total, tickets;
};

__global__ void use_words(words *at, int pe, int pes, int is_mapped) {
    EXPECT(shmemg_my_pe() == pe && shmemg_n_pes() == pes);
    EXPECT(shmemg_ptr(at, pe) == at && !shmemg_ptr(&failed_line, pe) && !shmemg_ptr(at, pes) && !shmemg_ptr(at, -1));
    int to = right();
    shmemg_schar_p(&at->tiny[1], -5, to);
    shmemg_float_p(&at->single, 1.5f, to);
    shmemg_double_atomic_set(&at->whole, -2.25, to);
    shmemg_fence();
    shmemg_short_p(&at->small, -300, to);
    shmemg_short_wait_until(&at->small, SHMEM_CMP_LT, 0);
    EXPECT(at->tiny[0] == 0 && at->tiny[1] == -5 && at->tiny[2] == 0 && at->single == 1.5f && at->whole == -2.25);
    EXPECT(shmemg_short_test(&at->small, SHMEM_CMP_EQ, -300) && !shmemg_short_test(&at->small, SHMEM_CMP_NE, -300));
    EXPECT(shmemg_short_test(&at->small, SHMEM_CMP_LE, -300) && !shmemg_short_test(&at->small, SHMEM_CMP_GT, 0));
    shmemg_quiet();
    EXPECT(shmemg_schar_g(&at->tiny[1], to) == -5 && shmemg_double_g(&at->whole, to) == -2.25);
    EXPECT(shmemg_float_atomic_fetch(&at->single, to) == 1.5f);
    words *there = (words *)shmemg_ptr(at, to);
    EXPECT(is_mapped ? there && there->small == -300 : !there);

    EXPECT(shmemg_int_atomic_swap(&at->count, -7, to) == 0 && shmemg_int_atomic_compare_swap(&at->count, 1, 2, to) == -7);
    EXPECT(shmemg_int_atomic_compare_swap(&at->count, -7, -1, to) == -7 && shmemg_int_atomic_fetch_inc(&at->count, to) == -1);
    EXPECT(shmemg_int_atomic_fetch_add(&at->count, 3, to) == 0 && shmemg_int_atomic_fetch(&at->count, to) == 3);
    EXPECT(shmemg_ulong_atomic_fetch_or(&at->bits, 12ul << 40, to) == 0);
    EXPECT(shmemg_ulong_atomic_fetch_xor(&at->bits, 6ul << 40, to) == 12ul << 40);
    shmemg_ulong_atomic_and(&at->bits, 3ul << 40, to);
    shmemg_fence();
    unsigned long fetched;
    shmemg_ulong_atomic_compare_swap_nbi(&fetched, &at->bits, 2ul << 40, 1, to);
    shmemg_quiet();
    EXPECT(fetched == 2ul << 40 && shmemg_ulong_g(&at->bits, to) == 1);
}

__global__ void take_tickets(words *at) {
    shmemg_long_atomic_add(&at->total, shmemg_long_atomic_fetch_inc(&at->tickets, 0), 0);
    shmemg_quiet();
}

/* The host's atomics and those of every PE's kernels share one word. */
static void atomics(void) {
    words *at = zeroed<words>(1);
    use_words<<<1, 1>>>(at, me, n_pes, shmem_ptr(at, (me + 1) % n_pes) != NULL);
    finish_kernels();
    take_tickets<<<3, 10>>>(at);
    for (int turn = 0; turn < 10; turn++) shmem_long_atomic_add(&at->total, shmem_long_atomic_fetch_inc(&at->tickets, 0), 0);
    finish_kernels();
    CHECK(shmem_long_g(&at->total, 0) == 40L * n_pes * (40 * n_pes - 1) / 2);
}

__global__ void greet(shmem_ctx_t ctx, int *greeting, int pe) {
    shmemg_ctx_int_p(ctx, greeting, shmemg_my_pe() + 1, pe);
    shmemg_ctx_quiet(SHMEM_CTX_INVALID);
}

/* A context numbers its PEs as its team does, and its end completes its operations. Those that have ended leave room. */
static void contexts(void) {
    shmem_team_t reversed, of_context;
    shmem_ctx_t ctx, all[300];
    int *greeting = zeroed<int>(1), made = 0;
    while (made < 300 && shmem_ctx_create(SHMEM_DEVICE_CTX, &all[made]) == 0) made++;
    CHECK(made == 256 && all[made] == SHMEM_CTX_INVALID);
    while (made > 2) shmem_ctx_destroy(all[--made]);
    CHECK(shmem_team_split_strided(SHMEM_DEVICE_TEAM_WORLD, n_pes - 1, -1, n_pes, NULL, 0, &reversed) == 0);
    CHECK(shmem_team_create_ctx(reversed, SHMEM_DEVICE_CTX | SHMEM_CTX_PRIVATE, &ctx) == 0);
    CHECK(shmem_ctx_get_team(ctx, &of_context) == 0 && of_context == reversed);
    greet<<<1, 1>>>(ctx, greeting, me);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    shmem_ctx_destroy(ctx);
    shmem_sync_all();
    CHECK(shmem_int_g(greeting, me) == n_pes - me);
}

enum { BLOCKS = 5, THREADS = 500 };

__global__ void flood(int *numbers) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    shmemg_int_p(numbers + index, index + shmemg_my_pe(), right());
    shmemg_quiet_tg();
}

/* More threads put at once than the queue has slots. */
static void full_queue(void) {
    int *numbers = zeroed<int>(BLOCKS * THREADS), copy[BLOCKS * THREADS];
    flood<<<BLOCKS, THREADS>>>(numbers);
    finish_kernels();
    shmem_getmem(copy, numbers, sizeof copy, (me + 1) % n_pes);
    for (int index = 0; index < BLOCKS * THREADS; index++) CHECK(copy[index] == index + me);
}

extern "C" __global__ void send_block(char *dest, const char *source, size_t bytes, uint64_t *flag) {
    shmemg_putmem_signal_nbi_tg(dest, source, bytes, flag, 1, SHMEM_SIGNAL_ADD, right());
}

/* A second copy of this program's module, which the driver loads, sends a long block from private device memory. */
static void loaded_module(void) {
    static char ptx[4 << 20];
    size_t bytes = 300000;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr source;
    CHECK(fread(ptx, 1, sizeof ptx - 1, fopen(getenv("TEST_PTX"), "r")) > 0);
    CU(cuModuleLoadData(&module, ptx));
    CU(cuModuleGetFunction(&kernel, module, "send_block"));
    CU(cuMemAlloc(&source, bytes));
    CU(cuMemsetD8(source, 9, bytes));
    CHECK(shmemx_cumodule_init(module) == 0);
    char *dest = zeroed<char>(bytes);
    uint64_t *flag = zeroed<uint64_t>(1);
    void *arguments[] = {&dest, &source, &bytes, &flag};
    CU(cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL));
    shmem_signal_wait_until(flag, SHMEM_CMP_EQ, 1);
    CHECK(shmem_char_g(dest, me) == 9 && shmem_char_g(dest + bytes - 1, me) == 9);
    finish_kernels();
}

static void start(void) {
    int provided, requested = SHMEM_THREAD_SINGLE | SHMEM_DEVICE_KERNEL_INIT;
    CHECK(shmem_init_thread(requested, &provided) == 0 && provided & SHMEM_DEVICE_KERNEL_INIT);
    me = shmem_my_pe(), n_pes = shmem_n_pes();
}

__global__ void pass_token(long *token) {
    for (long lap = 1; lap <= 5; lap++) {
        if (shmemg_my_pe() != 0) shmemg_long_wait_until(token, SHMEM_CMP_EQ, lap);
        shmemg_long_p(token, lap, right());
        if (shmemg_my_pe() == 0) shmemg_long_wait_until(token, SHMEM_CMP_EQ, lap);
    }
}

/* Finalize serves the kernels that still run, and the same module then works in a second job. */
static void restart(void) {
    pass_token<<<1, 1>>>(zeroed<long>(1));
    shmem_finalize();
    start();
}

__global__ void wait_for_ever(long *word) { shmemg_long_wait_until(word, SHMEM_CMP_NE, 0); }

/* An exit without finalize waits for no kernel. */
static void leave(void) {
    wait_for_ever<<<1, 1>>>(zeroed<long>(1));
    exit(0);
}

__global__ void make_mistake(int which, shmem_ctx_t ctx, long *word) {
    long on_stack[2] = {which, which};
    if (which == 0) shmemg_long_p(word, 1, shmemg_n_pes());
    if (which == 1) shmemg_int_p(&failed_line, 1, 0);
    if (which == 2) shmemg_long_atomic_inc((long *)((char *)word + 4), 0);
    if (which == 3) shmemg_putmem_signal(word, word + 1, 8, (uint64_t *)word + 2, 1, 65536, right());
    if (which == 4) shmemg_long_wait_until(word, 99, 0);
    if (which == 5) shmemg_ctx_long_p(ctx, word, 1, 0);
    if (which == 6) shmemg_getmem(NULL, word, 8, 0);
    if (which == 7) shmemg_putmem(word, on_stack, sizeof on_stack, right());
}

static void mistake(void) {
    shmem_ctx_t for_host;
    CHECK(shmem_ctx_create(0, &for_host) == 0);
    make_mistake<<<1, 1>>>(atoi(getenv("TEST_MISTAKE")), for_host, zeroed<long>(3));
}

int main(int count, char **arguments) {
    const struct scenario scenarios[] = {SCENARIO(transfers),     SCENARIO(atomics), SCENARIO(contexts), SCENARIO(full_queue),
                                         SCENARIO(loaded_module), SCENARIO(restart), SCENARIO(leave),    SCENARIO(mistake)};
    start();
    for (int index = 1; index < count; index++) run_scenario(scenarios, COUNT(scenarios), arguments[index]);
    shmem_finalize();
}
