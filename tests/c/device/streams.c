/* What only CUDA has: streams, private device memory, and a choice of devices. Each argument names a scenario. */
#include <pthread.h>
#include <stdatomic.h>

#include "buffers.h"
#include "driver.h"

static CUdeviceptr address(const void *pointer) { return (uintptr_t)pointer; }

static CUstream new_stream(void) {
    CUstream stream;
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static shmemx_cntr_t new_counter(void) {
    shmemx_cntr_t counter;
    CHECK(shmemx_cntr_create(&counter) == 0);
    return counter;
}

/* Reads with the driver, so that the library cannot hide its own mistake. */
static int is_all(const void *device, unsigned char value, size_t bytes) {
    unsigned char *copy = malloc(bytes);
    CU(cuMemcpyDtoH(copy, address(device), bytes));
    int is_so = copy[0] == value && memcmp(copy, copy + 1, bytes - 1) == 0;
    free(copy);
    return is_so;
}

/* Every call returns while the stream is held, and then the stream does all of it with no further call. */
static void order(void) {
    enum { ROUNDS = 6, BYTES = 200000 };
    char *outgoing = shmemg_calloc(1, BYTES), *incoming = shmemg_calloc(1, BYTES), *kept = shmemg_calloc(ROUNDS, BYTES);
    uint64_t *signals[] = {shmemg_calloc(1, sizeof(uint64_t)), shmem_calloc(1, sizeof(uint64_t))};
    shmemx_cntr_t go = new_counter(), done = new_counter(), puts = new_counter();
    CUstream stream = new_stream();
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, puts);
    shmemx_cntr_wait_on_stream(go, 1, -1, stream);
    for (int round = 0; round < ROUNDS; round++) {
        size_t bytes = round % 3 ? BYTES : 8;
        uint64_t *signal = signals[round % 2];
        CU(cuMemsetD8Async(address(outgoing), 10 * me + round + 1, bytes, stream));
        shmemx_putmem_signal_on_stream(incoming, outgoing, bytes, signal, 1, SHMEM_SIGNAL_ADD, right, stream);
        CU(cuMemsetD8Async(address(outgoing), 0, bytes, stream));
        shmemx_signal_wait_until_on_stream(signal, SHMEM_CMP_EQ, round / 2 + 1, stream);
        CU(cuMemcpyAsync(address(kept + round * BYTES), address(incoming), bytes, stream));
        shmemx_barrier_all_on_stream(stream);
    }
    shmemx_cntr_add_on_stream(done, 5, stream);
    shmem_barrier_all();
    CHECK(cuStreamQuery(stream) == CUDA_ERROR_NOT_READY && shmemx_cntr_read(puts) == 0 && shmemx_cntr_read(done) == 0);
    shmem_barrier_all();
    shmemx_cntr_add(go, 1);
    CU(cuStreamSynchronize(stream));
    CHECK(shmemx_cntr_wait(done, 5, -1) == 0 && shmemx_cntr_read(puts) == ROUNDS);
    for (int round = 0; round < ROUNDS; round++)
        CHECK(is_all(kept + round * BYTES, 10 * left + round + 1, round % 3 ? BYTES : 8));
    shmemx_ctx_bind_cntr(SHMEM_CTX_DEFAULT, SHMEMX_CNTR_PUT, SHMEMX_CNTR_INVALID);
    CU(cuStreamDestroy(stream));
}

enum { THREADS = 4, ECHO_BYTES = 1000 };
static char *echoes, *private_memory;
static CUcontext context;

/* A put, a quiet and a get bring a value back into private device memory, on each kind of stream. */
static void *echo(void *argument) {
    long thread = (long)argument;
    CU(cuCtxSetCurrent(context));
    CUstream stream = thread == 0 ? NULL : thread == 1 ? new_stream() : CU_STREAM_PER_THREAD;
    char *there = echoes + thread * ECHO_BYTES, *here = private_memory + 2 * thread * ECHO_BYTES;
    for (int round = 1; round <= 5; round++) {
        CU(cuMemsetD8Async(address(here), 10 * thread + round, ECHO_BYTES, stream));
        shmemx_putmem_on_stream(there, here, ECHO_BYTES, right, stream);
        shmemx_putmem_on_stream(NULL, NULL, 0, right, stream);
        shmemx_quiet_on_stream(stream);
        shmemx_getmem_on_stream(here + ECHO_BYTES, there, ECHO_BYTES, right, stream);
        CU(cuStreamSynchronize(stream));
        CHECK(is_all(here + ECHO_BYTES, 10 * thread + round, ECHO_BYTES));
    }
    return NULL;
}

static void threads(void) {
    pthread_t others[THREADS];
    CUdeviceptr own;
    CU(cuCtxGetCurrent(&context));
    CU(cuMemAlloc(&own, 2 * THREADS * ECHO_BYTES));
    private_memory = (char *)own, echoes = shmemg_malloc(THREADS * ECHO_BYTES);
    for (long thread = 0; thread < THREADS; thread++)
        CHECK(pthread_create(&others[thread], NULL, echo, (void *)thread) == 0);
    for (long thread = 0; thread < THREADS; thread++) CHECK(pthread_join(others[thread], NULL) == 0);
    shmemg_free(echoes);
}

/* One stream waits for what another has yet to be given, and a stream's counter triggers an addition. */
static void two_streams(void) {
    static uint64_t word;
    CUstream first = new_stream(), second = new_stream();
    shmemx_cntr_t link = new_counter();
    uint64_t *signal = shmemg_calloc(1, sizeof *signal);
    shmemx_signal_wait_until_on_stream(signal, SHMEM_CMP_EQ, 3, first);
    shmemx_cntr_add_on_stream(link, 1, first);
    shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &word, 9, right, link, 1);
    shmemx_putmem_signal_on_stream(NULL, NULL, 0, signal, 3, SHMEM_SIGNAL_SET, right, second);
    shmem_uint64_wait_until(&word, SHMEM_CMP_EQ, 9);
    shmem_barrier_all();
}

static atomic_int has_slept;
static void sleep_on_stream(void *unused) { (void)unused, usleep(100000), has_slept = 1; }

/* Finalize waits for the operations that a stream has not reached. */
static void finalize_first(void) {
    static long source, dest;
    CUstream stream = new_stream();
    source = me + 1;
    CU(cuLaunchHostFunc(stream, sleep_on_stream, NULL));
    shmemx_putmem_on_stream(&dest, &source, sizeof dest, right, stream);
    shmem_finalize();
    CHECK(has_slept && dest == left + 1);
    CU(cuStreamSynchronize(stream));
    exit(0);
}

static void which_device(void) {
    CUdevice device;
    CU(cuCtxGetDevice(&device));
    printf("%d:%d\n", me, device);
}

static void mapped_pointer(void) {
    char *block = shmemg_calloc(1, 100), *theirs = shmem_ptr(block, right);
    CHECK((theirs != NULL) == (shmemx_node_of(right) == shmemx_node_of(me)));
    if (theirs) CU(cuMemsetD8(address(theirs), 7, 100));
    CU(cuCtxSynchronize());
    shmem_barrier_all();
    CHECK(is_all(block, shmemx_node_of(left) == shmemx_node_of(me) ? 7 : 0, 100));
}

static void private_dest(void) {
    CUdeviceptr own;
    CU(cuMemAlloc(&own, 8));
    shmem_long_p((long *)own, 1, right);
}

static void capture(void) {
    CUstream stream = new_stream();
    CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    shmemx_quiet_on_stream(stream);
}

static void time_out(void) { shmemx_cntr_wait_on_stream(new_counter(), 4, 20, NULL); }
static void never_released(void) { shmemx_cntr_wait_on_stream(new_counter(), 1, -1, NULL); }
static void bad_pe(void) { shmemx_putmem_on_stream(shmemg_malloc(8), &me, 4, n_pes, NULL); }

/* If DEVICE is set, each PE makes that one current before init. */
int main(int count, char **arguments) {
    const struct scenario scenarios[] = {
        SCENARIO(order),          SCENARIO(threads),      SCENARIO(two_streams), SCENARIO(finalize_first),
        SCENARIO(which_device),   SCENARIO(private_dest), SCENARIO(capture),     SCENARIO(time_out),
        SCENARIO(never_released), SCENARIO(bad_pe),       SCENARIO(mapped_pointer)};
    if (getenv("DEVICE")) use_device(atoi(getenv("DEVICE")));
    start(SHMEM_DEVICE_HOST_INIT);
    for (int index = 1; index < count; index++) run_scenario(scenarios, COUNT(scenarios), arguments[index]);
    shmem_finalize();
}
