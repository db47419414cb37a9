/* Times transfers of device memory beside what the CUDA driver alone takes, and prints the ratios. It needs two PEs: on
 * one node for the mapped path, or on two for the network. The argument is the large size in MiB, by default 64. */
#include <shmemg.h>

#include "../../tests/c/device/driver.h"
#include "timing.h"

#define LEAST_NS 20000000L

static size_t bytes;
/* `peer_dest` is PE 1's `dest` as PE 0 has it mapped. */
static char *source, *dest, *peer_dest, *host_source, *host_dest, *pinned;
static CUstream stream;
static long *agreed_ns;

#define ON_PE_0(name, ...) \
    static void name(long n) { \
        for (long i = 0; shmem_my_pe() == 0 && i < n; i++) { \
            __VA_ARGS__; \
        } \
    }

static void copy_and_wait(void *to, const void *from, size_t count) {
    CU(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, count, stream));
    CU(cuStreamSynchronize(stream));
}

ON_PE_0(large_put, shmem_putmem(dest, source, bytes, 1), shmem_quiet())
/* A copy between devices may return early. */
ON_PE_0(large_copy, CU(cuMemcpyDtoD((CUdeviceptr)peer_dest, (CUdeviceptr)source, bytes)),
        CU(cuStreamSynchronize(CU_STREAM_LEGACY)))
ON_PE_0(small_put, shmem_putmem(dest, source, 8, 1), shmem_quiet())
ON_PE_0(small_copy, copy_and_wait(peer_dest, source, 8))
ON_PE_0(download, copy_and_wait(pinned, source, bytes))
ON_PE_0(upload, copy_and_wait(dest, pinned, bytes))
ON_PE_0(host_put, shmem_putmem(host_dest, host_source, bytes, 1), shmem_quiet())

static double row(const char *name, void (*run)(long)) {
    double microseconds = median_ns_per_call(run, LEAST_NS, agreed_ns) / 1000;
    if (shmem_my_pe() == 0) printf("  %-40s %12.2f us\n", name, microseconds);
    return microseconds;
}

static void heading(size_t count, const char *path) {
    if (shmem_my_pe() == 0) printf("%zu bytes, %s\n", count, path);
}

static void ratio(double tally, double reference) {
    if (shmem_my_pe() == 0) printf("  %-40s %12.3f\n", "ratio", tally / reference);
}

static void insist(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "PE %d: %s\n", shmem_my_pe(), otherwise);
    shmem_global_exit(1);
}

static void measure_mapped(void) {
    peer_dest = shmem_ptr(dest, 1);
    insist(peer_dest, "the PEs cannot map each other's device heaps; SHMEM_DEBUG=1 says why");
    heading(bytes, "on a node");
    double put = row("put and quiet", large_put);
    ratio(put, row("cuMemcpyDtoD and its wait", large_copy));
    heading(8, "on a node");
    put = row("put and quiet", small_put);
    ratio(put, row("cuMemcpyAsync and its wait", small_copy));
}

static double greater(double left, double right) { return left > right ? left : right; }

static void measure_staged(void) {
    host_source = symmetric(bytes), host_dest = symmetric(bytes);
    heading(bytes, "between nodes, against the slowest leg");
    double put = row("put and quiet", large_put);
    double slowest = row("leg: copy to pinned memory", download);
    slowest = greater(slowest, row("leg: put and quiet between hosts", host_put));
    slowest = greater(slowest, row("leg: copy from pinned memory", upload));
    ratio(put, slowest);
}

int main(int argc, char **argv) {
    int provided;
    shmem_init_thread(SHMEM_THREAD_SINGLE | SHMEM_DEVICE_HOST_INIT, &provided);
    /* PE 0 has printed the cause by now. */
    shmem_barrier_all();
    insist(provided & SHMEM_DEVICE_HOST_INIT, "there is no usable GPU");
    long mebibytes = argc > 1 ? atol(argv[1]) : 64;
    insist(shmem_n_pes() == 2 && mebibytes > 0 && mebibytes <= MIB, "usage: oshrun -np 2 device [MIB]");
    bytes = mebibytes * MIB;
    source = shmemg_malloc(bytes), dest = shmemg_calloc(1, bytes);
    insist(source && dest, "the GPU has no room for the buffers");
    agreed_ns = symmetric(sizeof *agreed_ns);
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CU(cuMemHostAlloc((void **)&pinned, bytes, 0));

    /* A time means nothing unless the put works. */
    for (size_t index = 0; index < bytes; index++) pinned[index] = (char)(index % 127 + 1);
    copy_and_wait(source, pinned, bytes);
    large_put(1);
    shmem_barrier_all();
    copy_and_wait(pinned, dest, bytes);
    for (size_t index = 0; shmem_my_pe() == 1 && index < bytes; index++)
        insist(pinned[index] == (char)(index % 127 + 1), "wrong data arrived");

    if (shmem_team_n_pes(SHMEM_TEAM_SHARED) == 2)
        measure_mapped();
    else
        measure_staged();
    shmem_finalize();
    return 0;
}
