/* All-to-all-v as a C program uses it. */
#include <shmemx.h>

#include "../check.h"

enum { MOST_PES = 40, DEST_BYTES = 1 << 20, UNTOUCHED = 0xee, FOR_EVER = -1 };
static int me, n_pes;
static unsigned char *heap_dest, *source, global_dest[DEST_BYTES];
static size_t sent[MOST_PES], received[MOST_PES];
static const char *argument;

/* One call's blocks have up to `longest` bytes, and some have none. */
static size_t block_bytes(size_t longest, int from, int to) { return longest * ((from + 2 * to + longest) % 4) / 3; }

static unsigned char byte_of(size_t longest, int from, int to, size_t index) {
    return (longest + 31 * from + 7 * to + index) % 199;
}

/* Fills the source, wipes dest, and returns the bytes that this PE will get. */
static size_t prepare(unsigned char *dest, size_t longest) {
    size_t used = 0, needed = 0;
    for (int pe = 0; pe < n_pes; pe++) {
        sent[pe] = block_bytes(longest, me, pe), received[pe] = SIZE_MAX;
        for (size_t index = 0; index < sent[pe]; index++) source[used++] = byte_of(longest, me, pe, index);
        needed += block_bytes(longest, pe, me);
    }
    memset(dest, UNTOUCHED, needed + 1);
    return needed;
}

static void verify(const unsigned char *dest, size_t longest, int has_failed) {
    DESCRIBE("with blocks of up to %zu bytes on PE %d", longest, me);
    for (int pe = 0; pe < n_pes; pe++) {
        CHECK(received[pe] == block_bytes(longest, pe, me));
        for (size_t index = 0; index < received[pe]; index++)
            CHECK(*dest++ == (has_failed ? UNTOUCHED : byte_of(longest, pe, me, index)));
    }
    CHECK(*dest == UNTOUCHED);
}

static int blocking(unsigned char *dest, size_t dest_bytes) {
    return shmemx_alltoallvmem(SHMEM_TEAM_WORLD, dest, dest_bytes, received, source, sent);
}

static int nonblocking(unsigned char *dest, size_t dest_bytes) {
    shmemx_cntr_t done;
    CHECK(shmemx_cntr_create(&done) == 0);
    CHECK(shmemx_alltoallvmem_nb(SHMEM_TEAM_WORLD, dest, dest_bytes, received, source, sent, done) == 0);
    memset(sent, 0xff, sizeof sent);
    int status = shmemx_cntr_wait(done, 1, FOR_EVER);
    CHECK(shmemx_cntr_read(done) == (status == 0) && shmemx_cntr_read_errors(done) == (status != 0));
    shmemx_cntr_destroy(done);
    return status;
}

/* No barrier separates these calls, and each PE's dest is as small as it can be, or in one PE a byte smaller. */
static void back_to_back(void) {
    static const size_t longest[] = {0, 3, 64, 700, 5000, 40000, 200000};
    for (size_t call = 0; call < 6 * COUNT(longest); call++) {
        size_t bytes = longest[call % COUNT(longest)];
        if (bytes * n_pes >= DEST_BYTES) continue;
        unsigned char *dest = call % 5 ? heap_dest : global_dest;
        int cramped = call % n_pes, has_failed = 0;
        for (int pe = 0; pe < n_pes; pe++) has_failed |= call % 3 == 0 && block_bytes(bytes, pe, cramped) > 0;
        size_t dest_bytes = prepare(dest, bytes) - (has_failed && me == cramped);
        CHECK((call % 2 ? blocking : nonblocking)(dest, dest_bytes) == (has_failed ? SHMEMX_FAILED : 0));
        verify(dest, bytes, has_failed);
    }
    prepare(heap_dest, 703);
    CHECK(blocking(NULL, 0) == SHMEMX_FAILED);
    verify(heap_dest, 703, 1);
}

#define WHEN(name, ...) if (strcmp(argument, name) == 0) shmemx_alltoallvmem(SHMEM_TEAM_WORLD, __VA_ARGS__)

/* With two PEs. PE 1 sends a long block to PE 0. */
static void misuse(void) {
    size_t negative[2] = {1, -1};
    sent[0] = me * 100000;
    WHEN("private dest", source, 8, received, heap_dest, sent);
    WHEN("overlap", heap_dest, DEST_BYTES, received, heap_dest + 8, sent);
    WHEN("null source", heap_dest, DEST_BYTES, received, NULL, sent);
    WHEN("null sizes", heap_dest, DEST_BYTES, NULL, source, sent);
    WHEN("same sizes", heap_dest, DEST_BYTES, sent, source, sent);
    WHEN("sent sizes in dest", heap_dest, DEST_BYTES, received, source, (size_t *)heap_dest);
    WHEN("received sizes in dest", heap_dest, DEST_BYTES, (size_t *)heap_dest, source, sent);
    WHEN("received sizes in source", heap_dest, DEST_BYTES, (size_t *)source, source, sent);
    WHEN("negative size", heap_dest, DEST_BYTES, received, source, negative);
    WHEN("null dest on one", me ? NULL : heap_dest, me ? 0 : DEST_BYTES, received, source, sent);
    WHEN("different dests", heap_dest + 8 * me, DEST_BYTES - 8, received, source, sent);
    WHEN("past the block", heap_dest, DEST_BYTES + 8, received, source, sent);
    if (me == 1 && strcmp(argument, "alone") == 0) shmem_long_wait_until((long *)heap_dest, SHMEM_CMP_EQ, 1);
    WHEN("alone", heap_dest, DEST_BYTES, received, source, sent);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {SCENARIO(back_to_back), SCENARIO(misuse)};
    CHECK(argc >= 2);
    shmem_init();
    me = shmem_my_pe(), n_pes = shmem_n_pes(), argument = argv[2];
    heap_dest = shmem_calloc(DEST_BYTES, 1), source = malloc(DEST_BYTES);
    CHECK(n_pes <= MOST_PES && heap_dest && source && shmem_malloc(64));
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    free(source);
    shmem_finalize();
    return 0;
}
