/* One process of a job without a launcher: member FILE PE N_PES SCENARIO... PE 0 passes its ID on through FILE, and starts
 * a new job for each scenario. With "-" for FILE it calls shmem_init. A failure to start ends it with that status. */
#include <shmemx.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "../check.h"

static int me, n_pes;
static long global, counted;
#ifdef OTHER_PROGRAM
char ballast[1 << 20] = {1};
#endif

#ifdef SLOW_CALLS
/* It hides the C library's, so that PE 0 is the last to reach its own server. */
int connect(int socket, const struct sockaddr *address, socklen_t bytes) {
    if (me == 0) usleep(500000);
    return syscall(SYS_connect, socket, address, bytes);
}
#endif

static void ring(void) {
    long *word = shmem_calloc(2, sizeof *word);
    CHECK(shmem_my_pe() == me && shmem_n_pes() == n_pes);
    shmem_long_p(word, me + 1, (me + 1) % n_pes);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, word + 1, word, 1);
    CHECK(word[0] == (me + n_pes - 1) % n_pes + 1 && word[1] == n_pes * (n_pes + 1) / 2);
    printf("PE %d of %d on %d\n", me, n_pes, shmemx_n_nodes());
}

static void globals(void) {
    shmem_long_p(&global, me + 1, (me + 1) % n_pes);
    shmem_long_atomic_inc(&counted, 0);
    shmem_barrier_all();
    CHECK(global == (me + n_pes - 1) % n_pes + 1 && shmem_long_g(&counted, 0) == n_pes);
}

/* Says whether Tally has handled a signal, and whether it has remapped the globals. */
static void intrusions(void) {
    struct sigaction user, crash;
    CHECK(sigaction(SIGUSR1, NULL, &user) == 0 && sigaction(SIGSEGV, NULL, &crash) == 0);
    int handlers = (user.sa_handler != SIG_DFL) + (crash.sa_handler != SIG_DFL);
    printf("%d handlers, globals %s\n", handlers, shmem_ptr(&global, (me + 1) % n_pes) ? "remapped" : "in place");
}

static void wait_for_ever(void) {
    puts("ready");
    fflush(stdout);
    shmem_long_wait_until(&global, SHMEM_CMP_EQ, -1);
}

static void last_exits(void) {
    shmem_barrier_all();
    if (me == n_pes - 1) shmem_global_exit(7);
    wait_for_ever();
}

static int join(const char *file, int job) {
    shmemx_uniqueid_t id;
    char name[4096], unfinished[4100];
    snprintf(name, sizeof name, "%s%d", file, job);
    snprintf(unfinished, sizeof unfinished, "%s~", name);
    FILE *stream;
    if (me == 0 && access(name, F_OK) != 0) {
        CHECK(shmemx_get_uniqueid(&id) == 0 && (stream = fopen(unfinished, "w")) && fwrite(&id, sizeof id, 1, stream) == 1);
        CHECK(fclose(stream) == 0 && rename(unfinished, name) == 0);
    } else {
        while (!(stream = fopen(name, "r"))) usleep(1000);
        CHECK(fread(&id, sizeof id, 1, stream) == 1 && fclose(stream) == 0);
    }
    return shmemx_init_uniqueid(&id, me, n_pes);
}

int main(int argc, char **argv) {
    const struct scenario scenarios[] = {
        SCENARIO(ring), SCENARIO(globals), SCENARIO(intrusions), SCENARIO(wait_for_ever), SCENARIO(last_exits),
    };
    CHECK(argc >= 5);
    me = atoi(argv[2]), n_pes = atoi(argv[3]);
    for (int job = 0; 4 + job < argc; job++) {
        int status = strcmp(argv[1], "-") == 0 ? (shmem_init(), 0) : join(argv[1], job);
        if (status != 0) return status;
        run_scenario(scenarios, COUNT(scenarios), argv[4 + job]);
        shmem_finalize();
    }
    return 0;
}
