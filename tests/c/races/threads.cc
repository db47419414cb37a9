// Threads that are ordered in the rarer ways, none of which is a race. With an argument, there is one within the C++ library.
#include <shmem.h>
#include <threads.h>
#include <unistd.h>

#include <cassert>
#include <numeric>
#include <thread>

static long table[8], copies[8];
static volatile long sink;

template <typename Work> static void on_two_threads(Work work) {
    std::thread first(work), second(work);
    first.join(), second.join();
}

struct Fetched {
    long value;
    Fetched() { shmem_long_get(&value, table, 1, 0); }
};

static void static_variable() {
    static Fetched fetched;
    sink = fetched.value;
}

static void once() {
    static once_flag flag = ONCE_FLAG_INIT;
    static long value;
    call_once(&flag, [] { shmem_long_get(&value, table, 1, 0); });
    sink = value;
}

// Nothing that the detector sees orders these threads, but each gets the stack of the one before.
static void detached_threads() {
    for (int turn = 0; turn < 3; turn++) {
        std::thread([] { sink = Fetched().value; }).detach();
        usleep(30000);
    }
}

struct Farewell {
    ~Farewell() { shmem_long_get(&copies[1], table, 1, 0); }
};

// What a thread's destructors do comes before its join.
static void destructors() {
    tss_t key;
    tss_create(&key, [](void *) { shmem_long_get(&copies[2], table, 1, 0); });
    std::thread([&] {
        thread_local Farewell farewell;
        tss_set(key, &farewell);
    }).join();
    sink = copies[1] + copies[2];
}

static void ordered_loop() {
#pragma omp parallel for ordered(1) num_threads(2) schedule(static, 1)
    for (int index = 1; index < 8; index++) {
#pragma omp ordered depend(sink : index - 1)
        sink = copies[index - 1];
        shmem_long_get(&copies[index], table, 1, 0);
#pragma omp ordered depend(source)
    }
}

static void wide_atomics() {
    static unsigned __int128 word;
    on_two_threads([] { __sync_fetch_and_add(&word, (unsigned __int128)1 << 64 | 1); });
    assert(word == ((unsigned __int128)2 << 64 | 2));
}

int main(int argc, char **) {
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    on_two_threads(static_variable), on_two_threads(once), detached_threads(), destructors(), ordered_loop(), wide_atomics();
    if (argc > 1) {
        shmem_long_p(&copies[3], 1, 0);
        sink = std::accumulate(copies, copies + 8, 0L);
    }
    shmem_finalize();
}
