/* Heap calls that the standard forbids. In those that differ between PEs, the PE that the second argument names is odd. */
#include <shmem.h>

#include "../check.h"

static int is_odd;

static void sizes(void) { shmem_malloc(is_odd ? 24 : 8); }
static void growing_size(void) { shmem_malloc(is_odd ? 1 << 25 : 8); }
static void zeroed_sizes(void) { shmem_calloc(is_odd ? 3 : 1, 8); }
static void alignments(void) { shmem_align(is_odd ? 256 : 128, 8); }
static void no_size(void) { shmem_malloc(is_odd ? 0 : 8); }
static void new_sizes(void) { shmem_realloc(shmem_malloc(8), is_odd ? 500 : 100); }

static void blocks(void) {
    void *first = shmem_malloc(8), *second = shmem_malloc(8);
    shmem_free(is_odd ? second : first);
}

static void bad_alignment(void) {
    CHECK(shmem_align(24, 8) == NULL);
    CHECK(shmem_align(128, 8) != NULL);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(sizes), SCENARIO(growing_size), SCENARIO(zeroed_sizes), SCENARIO(alignments),
        SCENARIO(no_size), SCENARIO(new_sizes), SCENARIO(blocks), SCENARIO(bad_alignment),
    };
    CHECK(argc == 3);
    shmem_init();
    is_odd = shmem_my_pe() == atoi(argv[2]);
    shmem_malloc(8);
    run_scenario(scenarios, COUNT(scenarios), argv[1]);
    if (!is_odd) puts("returned");
    fflush(stdout);
    shmem_finalize();
    return 0;
}
