/* Every item arrives once, whole and in order: for each size, from each thread and on each team. */
#include "common.h"

struct stream {
    shmemx_mailbox_t box;
    size_t bytes;
    long next[MOST_PES], limit;
};

static unsigned char byte_of(int sender, long number, size_t index) {
    return (unsigned char)(sender * 59 + number * 7 + (number >> 8) + index * 13);
}

static void check_stream(const void *items, size_t count, void *arg) {
    struct stream *stream = arg;
    const unsigned char *item = items;
    size_t alignment = stream->bytes & -stream->bytes;
    int sender = shmemx_mailbox_sender(stream->box);
    CHECK(count > 0 && (uintptr_t)items % (alignment < 4096 ? alignment : 4096) == 0);
    for (; count > 0; count--, item += stream->bytes, stream->next[sender]++)
        for (size_t index = 0; index < stream->bytes; index++)
            CHECK(item[index] == byte_of(sender, stream->next[sender], index));
    /* What a PE sends after a finish is not handled within that finish. */
    CHECK(stream->next[sender] <= stream->limit);
}

static void sizes(void) {
    static const size_t all[] = {1, 2, 3, 4, 7, 8, 12, 16, 24, 33, 64, 65, 1000, 4096, 40000, 65536};
    enum { RUN = 5 };
    static unsigned char items[RUN << 16];
    for (size_t which = 0; which < COUNT(all); which++) {
        struct stream stream = {.bytes = all[which]};
        long runs = (stream.bytes < 8 ? 20000 : 200000) * (n_pes < 4 ? 2 : 1) / stream.bytes / RUN + 2, number = 0;
        DESCRIBE("with items of %zu bytes on PE %d", stream.bytes, me);
        stream.box = open_box(stream.bytes, check_stream, &stream);
        for (int round = 0; round < 3; round++) {
            stream.limit += (round == 1 ? 1 : runs) * RUN;
            for (; number < stream.limit; number += RUN) {
                for (size_t index = 0; index < RUN * stream.bytes; index++)
                    items[index] = byte_of(me, number + index / stream.bytes, index % stream.bytes);
                for (int pe = 0; pe < n_pes; pe++) {
                    int single = (number + pe) % (RUN + 1);
                    for (int index = 0; index < single; index++)
                        shmemx_mailbox_send(stream.box, items + index * stream.bytes, pe);
                    shmemx_mailbox_send_many(stream.box, items + single * stream.bytes, RUN - single, pe);
                }
            }
            if (round < 2) shmemx_mailbox_finish(&stream.box, 1);
            else shmemx_mailbox_destroy(stream.box);
            for (int pe = 0; pe < n_pes; pe++) CHECK(stream.next[pe] == stream.limit);
        }
    }
}

enum { THREADS = 3, PER_THREAD = 30000 };
struct numbered {
    int thread, number;
};
static shmemx_mailbox_t shared_box;
static int next_number[MOST_PES][THREADS], inside;

static void check_numbers(const void *items, size_t count, void *arg) {
    const struct numbered *item = items;
    int *next = next_number[shmemx_mailbox_sender(shared_box)];
    (void)arg;
    CHECK(__atomic_fetch_add(&inside, 1, __ATOMIC_RELAXED) == 0);
    for (; count > 0; count--, item++) CHECK(item->number == next[item->thread]++);
    CHECK(shmemx_mailbox_poll(shared_box) == 0);
    __atomic_fetch_sub(&inside, 1, __ATOMIC_RELAXED);
}

static void *send_numbers(void *thread) {
    for (int number = 0; number < PER_THREAD; number++) {
        struct numbered item = {(int)(intptr_t)thread, number};
        for (int pe = 0; pe < n_pes; pe++) shmemx_mailbox_send(shared_box, &item, pe);
        /* This takes items from buffers that the other threads are filling. */
        if (item.thread == 1 && number % 5000 == 0) shmemx_mailbox_flush(shared_box);
    }
    return NULL;
}

static void threads(void) {
    pthread_t all[THREADS];
    shared_box = open_box(sizeof(struct numbered), check_numbers, NULL);
    for (intptr_t thread = 0; thread < THREADS; thread++)
        CHECK(pthread_create(&all[thread], NULL, send_numbers, (void *)thread) == 0);
    for (int thread = 0; thread < THREADS; thread++) CHECK(pthread_join(all[thread], NULL) == 0);
    shmemx_mailbox_destroy(shared_box);
    for (int pe = 0; pe < n_pes; pe++)
        for (int thread = 0; thread < THREADS; thread++) CHECK(next_number[pe][thread] == PER_THREAD);
}

static long polled;

static void *poll_for_all(void *box) {
    while (__atomic_load_n(&polled, __ATOMIC_RELAXED) < PER_THREAD)
        __atomic_fetch_add(&polled, shmemx_mailbox_poll(box), __ATOMIC_RELAXED);
    return NULL;
}

/* Each item counts in the poll of one thread only. */
static void polling_threads(void) {
    pthread_t other;
    long count = 0;
    shmemx_mailbox_t box = open_box(1, count_items, &count);
    for (int number = 0; me == 0 && n_pes > 1 && number < PER_THREAD; number++) {
        shmemx_mailbox_send(box, "x", 1);
        if (number % 16 == 15 || number == PER_THREAD - 1) shmemx_mailbox_flush(box);
    }
    if (me == 1) {
        CHECK(pthread_create(&other, NULL, poll_for_all, box) == 0);
        poll_for_all(box);
        CHECK(pthread_join(other, NULL) == 0 && polled == PER_THREAD && count == PER_THREAD);
    }
    shmemx_mailbox_destroy(box);
}

static shmemx_mailbox_t in_team, to_world;

/* An item is its sender's number in the team. */
static void pass_to_world(const void *items, size_t count, void *arg) {
    (void)arg;
    for (size_t index = 0; index < count; index++) CHECK(((const int *)items)[index] == shmemx_mailbox_sender(in_team));
    shmemx_mailbox_send_many(to_world, items, count, 0);
}

/* The odd and the even PEs each have a team, in falling order. Only the even ones have a further mailbox before it. */
static void teams(void) {
    shmem_team_t own = SHMEM_TEAM_INVALID, team;
    shmemx_mailbox_t further = SHMEMX_MAILBOX_INVALID;
    long total = 0, unused = 0;
    for (int last = n_pes - 1; last >= 0 && last >= n_pes - 2; last--) {
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, last, -2, last / 2 + 1, NULL, 0, &team) == 0);
        if (team != SHMEM_TEAM_INVALID) own = team;
    }
    if (me % 2 == 0) further = open_on(own, 100, count_items, &unused);
    to_world = open_box(sizeof(int), count_items, &total);
    in_team = open_on(own, sizeof(int), pass_to_world, NULL);
    int rank = shmem_team_my_pe(own);
    for (int index = 0; index < 50000; index++) shmemx_mailbox_send(in_team, &rank, index % shmem_team_n_pes(own));
    shmemx_mailbox_finish((shmemx_mailbox_t[]){in_team, to_world}, 2);
    CHECK(total == (me == 0 ? 50000L * n_pes : 0) && unused == 0);
    shmemx_mailbox_destroy(further);
    shmemx_mailbox_destroy(in_team);
    shmemx_mailbox_destroy(to_world);
    shmem_team_destroy(own);
}

/* A token goes round with no finish, and each PE's count of handled items triggers a signal. */
static void polling(void) {
    enum { LAPS = 6 };
    static uint64_t triggered;
    long seen = 0;
    shmemx_cntr_t handled;
    shmemx_mailbox_t box = open_box(1, count_items, &seen);
    CHECK(shmemx_cntr_create(&handled) == 0 && shmemx_mailbox_bind_cntr(box, handled) == 0);
    shmemx_uint64_atomic_add_triggered(SHMEM_CTX_DEFAULT, &triggered, 1, 0, handled, LAPS);
    for (long lap = 0; lap < LAPS; lap++) {
        if (me > 0)
            while (seen == lap) shmemx_mailbox_poll(box);
        shmemx_mailbox_send(box, "x", (me + 1) % n_pes);
        /* Without a flush, the item leaves when this PE polls or waits. */
        if (lap % 2) shmemx_mailbox_flush(box);
        if (me == 0)
            while (shmemx_mailbox_poll(box) == 0) continue;
        CHECK(seen == lap + 1 && shmemx_cntr_read(handled) == (uint64_t)seen);
    }
    if (me == 0) shmem_uint64_wait_until(&triggered, SHMEM_CMP_EQ, n_pes);
    shmemx_mailbox_destroy(box);
    shmemx_cntr_destroy(handled);
}

static long table[100], answers[MOST_PES][100];

static void get_and_put(const void *items, size_t count, void *box) {
    for (const int *index = items; count > 0; count--, index++) {
        long value = shmem_long_g(&table[*index], (me + 1) % n_pes);
        shmem_long_p(&answers[me][*index], value, shmemx_mailbox_sender(*(shmemx_mailbox_t *)box));
    }
}

/* Finish completes the handlers' puts. */
static void transfers(void) {
    for (int index = 0; index < 100; index++) table[index] = 1000 * me + index + 1;
    shmemx_mailbox_t box = open_box(sizeof(int), get_and_put, &box);
    for (int index = 0; index < 100; index++) shmemx_mailbox_send(box, &index, index % n_pes);
    shmemx_mailbox_finish(&box, 1);
    for (int index = 0; index < 100; index++)
        CHECK(answers[index % n_pes][index] == 1000 * ((index + 1) % n_pes) + index + 1);
    shmemx_mailbox_destroy(box);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        SCENARIO(sizes), SCENARIO(threads), SCENARIO(polling_threads), SCENARIO(teams), SCENARIO(polling), SCENARIO(transfers),
    };
    (void)argc;
    return run_all(scenarios, COUNT(scenarios), argv);
}
