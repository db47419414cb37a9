/* What a job costs when it does next to nothing. With no argument it only starts and ends; with a row's name,
 * idle_... or private_..., every PE prints its own figure; with typical_..., PE 0 prints the median of those. */
#include <shmem.h>
#include <unistd.h>

#include "rows.h"

/* Anonymous memory and page tables, in MiB. */
static double private_memory(void) {
    FILE *status = fopen("/proc/self/status", "r");
    require(status != NULL, "/proc/self/status");
    long total = 0, kib;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (sscanf(line, "RssAnon: %ld", &kib) == 1 || sscanf(line, "VmPTE: %ld", &kib) == 1) total += kib;
    fclose(status);
    return total / 1024.0;
}

/* The percentage of a core that the library's threads use while the program sleeps. */
static double idle_share(void) {
    long start = now_ns();
    clock_t used = clock();
    sleep(2);
    return 100.0 * (clock() - used) / CLOCKS_PER_SEC / ((now_ns() - start) / 1e9);
}

/* In KiB. The largest figure is a node leader's, which has spoken to every PE. */
static void print_median_memory(const char *row) {
    static long kib;
    kib = private_memory() * 1024;
    shmem_barrier_all();
    if (shmem_my_pe() != 0) return;
    int n_pes = shmem_n_pes();
    long all[n_pes];
    for (int pe = 0; pe < n_pes; pe++) all[pe] = shmem_long_g(&kib, pe);
    qsort(all, n_pes, sizeof *all, ascending);
    print_row(row, all[n_pes / 2]);
}

int main(int argc, char **argv) {
    shmem_init();
    if (argc == 2) {
        long *word = shmem_calloc(1, sizeof *word);
        require(word != NULL, "shmem_calloc");
        shmem_long_p(word, 1, (shmem_my_pe() + 1) % shmem_n_pes());
        shmem_barrier_all();
        if (strncmp(argv[1], "typical", 7) == 0)
            print_median_memory(argv[1]);
        else
            print_row(argv[1], strncmp(argv[1], "idle", 4) == 0 ? idle_share() : private_memory());
    }
    shmem_finalize();
    return 0;
}
