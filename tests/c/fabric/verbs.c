/* What a job of two PEs asks of libibverbs. Link with -rdynamic: the program takes the place of dlvsym, by which the
 * runtime finds the library's functions, and so sees registrations, requests and completions. */
#define _GNU_SOURCE
#include "../check.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>

enum { BYTES = 128 << 10, LARGE = 4 << 20, MOST_CONTEXTS = 64 };

static struct ibv_context *(*real_open)(struct ibv_device *);
static struct ibv_mr *(*real_register)(struct ibv_pd *, void *, size_t, int);
static struct ibv_context_ops real;

static atomic_int registrations, hides_completions, has_arrived;
/* The bytes that each open device was asked to write. */
static struct {
    struct ibv_context *_Atomic context;
    atomic_size_t bytes;
} written[MOST_CONTEXTS];

static int post_send(struct ibv_qp *pair, struct ibv_send_wr *first, struct ibv_send_wr **refused) {
    int index = 0;
    struct ibv_context *owner = NULL;
    while (!atomic_compare_exchange_strong(&written[index].context, &owner, pair->context) && owner != pair->context)
        index++, owner = NULL;
    for (struct ibv_send_wr *work = first; work; work = work->next)
        if (work->opcode == IBV_WR_RDMA_WRITE || work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
            written[index].bytes += work->sg_list->length;
    return real.post_send(pair, first, refused);
}

static int poll_cq(struct ibv_cq *queue, int most, struct ibv_wc *completions) {
    return hides_completions ? 0 : real.poll_cq(queue, most, completions);
}

static struct ibv_context *open_device(struct ibv_device *device) {
    struct ibv_context *context = real_open(device);
    real = context->ops;
    context->ops.post_send = post_send;
    context->ops.poll_cq = poll_cq;
    return context;
}

static struct ibv_mr *register_memory(struct ibv_pd *domain, void *start, size_t bytes, int access) {
    registrations++;
    return real_register(domain, start, bytes, access);
}

void *dlvsym(void *library, const char *name, const char *version) {
    __typeof__(&dlvsym) find = dlsym(RTLD_NEXT, "dlvsym");
    void *function = find(library, name, version);
    if (strcmp(name, "ibv_open_device") == 0) return real_open = function, open_device;
    if (strcmp(name, "ibv_reg_mr") == 0) return real_register = function, register_memory;
    return function;
}

static size_t all_written(void) {
    size_t bytes = 0;
    for (int index = 0; index < MOST_CONTEXTS; index++) bytes += written[index].bytes;
    return bytes;
}

static void note_arrival(int signal) { has_arrived = signal; }

static void check_filled(const char *bytes, size_t count, char value) {
    CHECK(bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

/* PE 0 sees no completion until PE 1 has both data and flag, so it cannot have waited for the data's. */
static void ordering(void) {
    char *target = shmem_malloc(BYTES), *sources[] = {shmem_malloc(BYTES), malloc(BYTES)};
    uint64_t *flag = shmem_calloc(1, sizeof *flag);
    int *process = shmem_malloc(sizeof *process);
    *process = getpid();
    signal(SIGUSR1, note_arrival);
    shmem_barrier_all();
    int sender = shmem_int_g(process, 0);
    for (int round = 1; round <= 4; round++) {
        char *source = sources[round > 2];
        DESCRIBE("in round %d", round);
        memset(source, 0, BYTES);
        /* The first transfer asks for the target's key, which takes a round trip. */
        if (shmem_my_pe() == 0) shmem_putmem(target, source, BYTES, 1);
        shmem_barrier_all();
        if (shmem_my_pe() == 0) {
            size_t before = all_written();
            memset(source, round, BYTES);
            shmem_quiet();
            has_arrived = 0;
            hides_completions = 1;
            if (round % 2) {
                shmem_putmem_nbi(target, source, BYTES, 1);
                shmem_fence();
                shmem_uint64_p(flag, round, 1);
            } else {
                shmem_putmem_signal_nbi(target, source, BYTES, flag, round, SHMEM_SIGNAL_SET, 1);
            }
            while (!has_arrived) usleep(1000);
            hides_completions = 0;
            CHECK(all_written() - before >= BYTES);
        } else {
            shmem_uint64_wait_until(flag, SHMEM_CMP_EQ, round);
            check_filled(target, BYTES, round);
            CHECK(kill(sender, SIGUSR1) == 0);
        }
        shmem_barrier_all();
    }
}

/* Slots are registered as the load first needs them, which a few times is enough for. */
static void private_buffers(void) {
    enum { ROUNDS = 12 };
    char *target = shmem_malloc(BYTES);
    if (shmem_my_pe() == 1) return;
    shmem_putmem(target, target, BYTES, 1);
    shmem_quiet();
    int before = registrations;
    size_t bytes_before = all_written();
    for (int round = 1; round <= ROUNDS; round++) {
        char *source = malloc(BYTES), *fetched = malloc(BYTES);
        memset(source, round, BYTES);
        shmem_putmem(target, source, BYTES, 1);
        shmem_quiet();
        shmem_getmem(fetched, target, BYTES, 1);
        check_filled(fetched, BYTES, round);
    }
    DESCRIBE("after %d registrations", registrations - before);
    CHECK(registrations - before < ROUNDS / 2 && all_written() - bytes_before >= ROUNDS * BYTES);
}

/* Two adapters each carry a fair part of one put, and its signal follows both parts. */
static void striping(void) {
    char *target = shmem_malloc(LARGE), *source = shmem_malloc(LARGE);
    uint64_t *flag = shmem_calloc(1, sizeof *flag);
    if (shmem_my_pe() == 1) {
        shmem_signal_wait_until(flag, SHMEM_CMP_EQ, 1);
        check_filled(target, LARGE, 7);
        return;
    }
    memset(source, 7, LARGE);
    shmem_putmem_signal(target, source, LARGE, flag, 1, SHMEM_SIGNAL_SET, 1);
    shmem_quiet();
    DESCRIBE("with %zu and %zu bytes", (size_t)written[0].bytes, (size_t)written[1].bytes);
    CHECK(written[0].bytes >= LARGE / 4 && written[1].bytes >= LARGE / 4);
    CHECK(strcmp(written[0].context->device->name, written[1].context->device->name) != 0);
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {SCENARIO(ordering), SCENARIO(private_buffers), SCENARIO(striping)};
    shmem_init();
    for (int index = 1; index < count; index++) {
        run_scenario(scenarios, COUNT(scenarios), arguments[index]);
        shmem_barrier_all();
    }
    shmem_finalize();
}
