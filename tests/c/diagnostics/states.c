/* Programs for the hang report and the profile. */
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long flag, words[2];

/* The last PE waits for a flag that only its user can set, by making a file; the rest wait for it. */
static void stuck(int me, int last, const char *release) {
    if (me == last) {
        puts("waiting");
        fflush(stdout);
        if (release) while (access(release, F_OK)) usleep(10000);
        else shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 42);
    }
    shmem_barrier_all();
}

/* The last PE stops, progress thread and all, with a put to it outstanding. */
static void stopped(int me, int last) {
    shmem_barrier_all();
    if (me == last) usleep(100000), raise(SIGSTOP);
    while (me == 0) {
        shmem_long_p(&flag, 1, last);
        shmem_quiet();
    }
    pause();
}

/* Each PE sends 100 words and one large block to its right, and reads a word from PE 0. PE 1 is late. */
static void traffic(int me, int pes) {
    enum { LARGE = 1 << 18 };
    char *block = shmem_malloc(LARGE), *source = calloc(1, LARGE);
    for (int i = 0; i < 100; i++) shmem_long_p(words, i, (me + 1) % pes);
    shmem_putmem(block, source, LARGE, (me + 1) % pes);
    shmem_long_g(words + 1, 0);
    if (me == 1) usleep(200000);
    shmem_barrier_all();
    free(source);
}

int main(int argc, char **argv) {
    shmem_init();
    int me = shmem_my_pe(), pes = shmem_n_pes();
    if (!strcmp(argv[1], "stuck")) stuck(me, pes - 1, argc > 2 ? argv[2] : NULL);
    if (!strcmp(argv[1], "stopped")) stopped(me, pes - 1);
    if (!strncmp(argv[1], "traffic", 7)) traffic(me, pes);
    if (strcmp(argv[1], "traffic-without-finalize")) shmem_finalize();
    return 0;
}
