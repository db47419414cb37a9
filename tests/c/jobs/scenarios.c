/* Jobs that start, end and fail in every way. The first argument names the scenario. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <shmem.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int me, n_pes, next, previous;
static long mailbox, never_set, lock;

static int is(const char *word, const char *expected) { return strcmp(word, expected) == 0; }

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "PE %d found it untrue that %s\n", me, what);
        shmem_global_exit(99);
    }
}

static void start(void) {
    shmem_init();
    me = shmem_my_pe();
    n_pes = shmem_n_pes();
    next = (me + 1) % n_pes;
    previous = (me + n_pes - 1) % n_pes;
}

static void pass_round_the_ring(long base) {
    shmem_long_p(&mailbox, base + me, next);
    shmem_barrier_all();
    require(mailbox == base + previous, "the previous PE's value arrived");
    shmem_barrier_all();
}

static void say(const char *word) {
    printf("%s %d\n", word, me);
    fflush(stdout);
}

static void hello(void) {
    pass_round_the_ring(getenv("TEST_BASE") ? atol(getenv("TEST_BASE")) : 1);
    printf("PE %d of %d shares memory with %d\n", me, n_pes, shmem_team_n_pes(SHMEM_TEAM_SHARED));
}

/* Never returns, since `target` never does its part. */
static void depend_on(int target, const char *activity) {
    if (is(activity, "finalize")) shmem_finalize();
    for (;;) {
        if (is(activity, "barrier")) shmem_barrier_all();
        if (is(activity, "lock")) shmem_set_lock(&lock);
        if (is(activity, "wait")) shmem_long_wait_until(&never_set, SHMEM_CMP_NE, 0);
        if (is(activity, "put")) {
            shmem_long_p(&mailbox, 1, target);
            shmem_quiet();
        }
        /* Anything else stays out of the library. */
        usleep(1000);
    }
}

static void leave(const char *how) {
    if (is(how, "segv")) *(volatile int *)never_set = 1;
    if (is(how, "abort")) abort();
    if (is(how, "_exit")) _exit(0);
    if (is(how, "exit0")) exit(0);
    if (is(how, "exit3")) exit(3);
    if (is(how, "bad-pe")) shmem_long_p(&mailbox, 1, n_pes);
    if (is(how, "global0")) shmem_global_exit(0);
    if (is(how, "global7")) shmem_global_exit(7);
    if (is(how, "orphan") && fork() == 0) {
        /* Holds the PE's sockets open for longer than the job may take to end. A launcher waits for output. */
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        sleep(6);
        _exit(0);
    }
    if (is(how, "kill") || is(how, "orphan")) raise(SIGKILL);
    require(0, "the way to leave is known");
}

/* One PE leaves while the others depend on it, each with a line left in its buffer. */
static void lose(int victim, const char *how, const char *activity) {
    if (me == victim) shmem_set_lock(&lock);
    printf("buffered %d\n", me);
    shmem_barrier_all();
    if (me != victim) depend_on(victim, activity);
    fprintf(stderr, "leaving\n");
    leave(how);
}

/* PE 0 goes on using the others' memory after they have returned from main. */
static void outlast_the_others(unsigned milliseconds) {
    mailbox = me;
    shmem_barrier_all();
    if (me != 0) return;
    usleep(milliseconds * 1000);
    for (int pe = 0; pe < n_pes; pe++)
        require(shmem_long_atomic_fetch_inc(&mailbox, pe) == pe, "a PE that has returned still answers");
    say("outlasted");
}

static void use_children(void) {
    for (int crashes = 0; crashes < 2; crashes++) {
        pid_t child = fork();
        if (child == 0) crashes ? abort() : exit(3);
        int status;
        require(waitpid(child, &status, 0) == child, "the child can be waited for");
        require(crashes ? WTERMSIG(status) == SIGABRT : WEXITSTATUS(status) == 3, "the child ended its own way");
    }
    require(system("true") == 0, "system works");
    require(wait(NULL) == -1 && errno == ECHILD, "the library has no child of its own");
}

static void finish_raggedly(unsigned seed) {
    srand(seed * 1000 + me);
    pass_round_the_ring(seed);
    usleep(rand() % 5000);
    for (int count = rand() % 50; count > 0; count--) shmem_long_atomic_inc(&mailbox, rand() % n_pes);
}

static void use_memory(size_t mebibytes) {
    size_t bytes = mebibytes << 20;
    char *block = shmem_malloc(bytes);
    if (!block) return say("refused");
    memset(block, me, bytes / 2);
    shmem_putmem(block + bytes / 2, block, bytes / 2, next);
    shmem_barrier_all();
    require(block[bytes / 2] == previous && block[bytes - 1] == previous, "the block arrived");
    say("copied");
}

/* As container engines do. */
static void deny_cross_process_copies(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "the filter is installed");
}

#ifdef OTHER_EXECUTABLE
long only_in_the_other_executable[4096] = {1};
#endif

int main(int count, char **words) {
    if (count < 2) return 2;
    const char *scenario = words[1];
    int number = count > 2 ? atoi(words[2]) : 0;
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    if (getenv("TEST_DENY_COPIES")) deny_cross_process_copies();
    if (is(scenario, "late-finalize")) atexit(shmem_finalize);
    start();

    if (is(scenario, "hello")) {
        hello();
    } else if (is(scenario, "again")) {
        for (int round = 0; round < 2; round++) {
            pass_round_the_ring(round);
            shmem_finalize();
            start();
        }
        hello();
    } else if (is(scenario, "children")) {
        use_children();
        hello();
    } else if (is(scenario, "late-finalize")) {
        hello();
        return 0;
    } else if (is(scenario, "lose") && count == 5) {
        lose(number, words[3], words[4]);
    } else if (is(scenario, "return")) {
        outlast_the_others(number);
        return 0;
    } else if (is(scenario, "usage")) {
        if (me == 0) say("usage");
        return 64;
    } else if (is(scenario, "compute")) {
        if (me == n_pes - 1) sleep(number);
        hello();
    } else if (is(scenario, "forever") && count == 3) {
        pass_round_the_ring(1);
        say("ready");
        depend_on(next, words[2]);
    } else if (is(scenario, "ragged")) {
        finish_raggedly(number);
        if (number % 4 == 3) return 0;
    } else if (is(scenario, "memory")) {
        use_memory(number);
    } else {
        require(0, "the scenario is known");
    }
    shmem_finalize();
    return 0;
}
