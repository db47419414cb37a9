/* Patterns that fill every buffer, and mistakes. */
#include "common.h"

static shmemx_mailbox_t boxes[3];
static long handled;

struct big {
    long number, padding[63];
};

/* Makes each request 64 times as large, and passes it to the next PE. */
static void enlarge(const void *items, size_t count, void *arg) {
    (void)arg;
    for (const long *number = items; count > 0; count--, number++) {
        struct big item = {.number = *number};
        shmemx_mailbox_send(boxes[1], &item, (me + 1) % n_pes);
    }
}

static void forward(const void *items, size_t count, void *arg) {
    (void)arg;
    shmemx_mailbox_send_many(boxes[2], items, count, 0);
}

static void consume_slowly(const void *items, size_t count, void *arg) {
    (void)arg;
    for (const struct big *item = items; count > 0; count--, item++) handled += item->number;
    usleep(50);
}

/* The handlers make 100 MB, and all of it goes to one slow PE. The test allows a PE to hold a part of that. */
static void chain(void) {
    long requests = 200000 / n_pes;
    boxes[1] = open_box(sizeof(struct big), forward, NULL);
    boxes[0] = open_box(sizeof(long), enlarge, NULL);
    boxes[2] = open_box(sizeof(struct big), consume_slowly, NULL);
    for (long number = 0; number < requests; number++) shmemx_mailbox_send(boxes[0], &number, number % n_pes);
    shmemx_mailbox_finish(boxes, 3);
    CHECK(handled == (me == 0 ? n_pes * requests * (requests - 1) / 2 : 0));
    for (int index = 0; index < 3; index++) shmemx_mailbox_destroy(boxes[index]);
}

static void answer_at_length(const void *items, size_t count, void *arg) {
    static const char reply[65536];
    (void)items, (void)arg;
    CHECK(count * sizeof reply <= 4 << 20);
    /* The pause lets the receiver keep up, which must not make the batches grow. */
    for (; count > 0; count--, usleep(1)) shmemx_mailbox_send(boxes[1], reply, shmemx_mailbox_sender(boxes[0]));
}

/* One buffer of requests asks for 200 MB. */
static void long_replies(void) {
    static const char requests[3000];
    boxes[0] = open_box(1, answer_at_length, NULL);
    boxes[1] = open_box(65536, count_items, &handled);
    if (me == 0) shmemx_mailbox_send_many(boxes[0], requests, sizeof requests, n_pes - 1);
    shmemx_mailbox_finish(boxes, 2);
    CHECK(handled == (me == 0 ? (long)sizeof requests : 0));
}

static void branch(const void *items, size_t count, void *next) {
    for (const struct big *item = items; count > 0; count--, item++) {
        struct big child = {.number = item->number - 1};
        handled++;
        for (int which = 0; which < 4 && item->number > 0; which++)
            shmemx_mailbox_send(*(shmemx_mailbox_t *)next, &child, (me + which + handled) % n_pes);
    }
}

/* A tree of items through one mailbox, and then through two that feed each other. Every PE's queues overflow at once. */
static void circles(void) {
    struct big root = {.number = 7};
    for (int count = 1; count <= 2; count++) {
        handled = 0;
        for (int index = 0; index < count; index++)
            boxes[index] = open_box(sizeof root, branch, &boxes[(index + 1) % count]);
        shmemx_mailbox_send(boxes[0], &root, me);
        shmemx_mailbox_finish(boxes, count);
        CHECK(sum_of(handled) == n_pes * 21845L);
        for (int index = 0; index < count; index++) shmemx_mailbox_destroy(boxes[index]);
    }
}

/* PE 0 sends 4 MB to the last PE, while all others wait for it in each way that runs no handler. */
static void waiting(void) {
    static long flag;
    static struct big items[8000];
    long count = 0;
    shmemx_mailbox_t box = open_box(sizeof *items, count_items, &count);
    for (int way = 1; way <= 3; way++) {
        if (me == 0) {
            shmemx_mailbox_send_many(box, items, COUNT(items), n_pes - 1);
            for (int pe = 1; pe < n_pes; pe++) shmem_long_p(&flag, way, pe);
            shmem_quiet();
        }
        if (way == 1) shmem_barrier_all();
        if (way == 2 && me > 0) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, way);
        while (way == 3 && me > 0 && !shmem_long_test(&flag, SHMEM_CMP_EQ, way)) continue;
        CHECK(count == 0 || me == 0);
        shmemx_mailbox_finish(&box, 1);
        CHECK(count == (me == n_pes - 1 ? (long)COUNT(items) : 0));
        count = 0;
    }
    shmemx_mailbox_destroy(box);
}

/* Creating fails on all members, and their room comes back. */
static void refusals(void) {
    static shmemx_mailbox_t many[2000];
    int count = 0, status;
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_WORLD, 0, count_items, &handled, many) == SHMEMX_INVALID);
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_WORLD, 65537, count_items, &handled, many) == SHMEMX_INVALID);
    CHECK(shmemx_mailbox_create(SHMEM_TEAM_INVALID, 8, count_items, &handled, many) == SHMEMX_INVALID);
    while ((status = shmemx_mailbox_create(SHMEM_TEAM_WORLD, 65536, count_items, &handled, &many[count])) == 0)
        CHECK(++count < (int)COUNT(many));
    CHECK(status == SHMEMX_FAILED && many[count] == SHMEMX_MAILBOX_INVALID && count >= 32);
    shmemx_mailbox_destroy(many[0]);
    open_box(65536, count_items, &handled);
}

static void send_one(shmemx_handler_t handler, int pe) {
    boxes[0] = open_box(1, handler, &handled);
    shmemx_mailbox_send(boxes[0], "x", 0);
    shmemx_mailbox_send(boxes[0], "x", pe);
}

static void call_barrier(const void *items, size_t count, void *arg) {
    count_items(items, count, arg);
    shmem_barrier_all();
}

static void collective_in_handler(void) {
    send_one(call_barrier, 0);
    shmemx_mailbox_finish(boxes, 1);
}

static void bad_pe(void) { send_one(count_items, n_pes); }
static void unfinished(void) { send_one(count_items, 1); }
static void different_sizes(void) { open_box(8 + me, count_items, &handled); }

static void different_mailboxes(void) {
    for (int index = 0; index < 2; index++) boxes[index] = open_box(8, count_items, &handled);
    shmemx_mailbox_finish(&boxes[me], 1);
}

static void omitted_mailbox(void) {
    shmem_team_t team;
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &team) == 0);
    boxes[0] = open_box(1, count_items, &handled);
    boxes[1] = open_on(team, 1, count_items, &handled);
    if (me == 0) shmemx_mailbox_send(boxes[1], "x", 1);
    shmemx_mailbox_finish(boxes, me == 0 ? 2 : 1);
}

static void used_after_destroy(void) {
    send_one(count_items, 1);
    shmemx_mailbox_destroy(boxes[0]);
    shmemx_mailbox_send(boxes[0], "x", 0);
}

static void used_after_finalize(void) {
    send_one(count_items, 1);
    shmemx_mailbox_finish(boxes, 1);
    shmem_finalize();
    shmemx_mailbox_send(boxes[0], "x", 0);
}

/* PE 0 waits for an item in a way that runs no handler. */
static void stuck(void) {
    static long never;
    send_one(count_items, 0);
    if (me == 0) shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
    shmemx_mailbox_finish(boxes, 1);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        SCENARIO(chain),      SCENARIO(circles),         SCENARIO(waiting),
        SCENARIO(refusals),   SCENARIO(bad_pe),          SCENARIO(collective_in_handler),
        SCENARIO(unfinished), SCENARIO(different_sizes), SCENARIO(different_mailboxes),
        SCENARIO(stuck),      SCENARIO(used_after_destroy), SCENARIO(used_after_finalize),
        SCENARIO(long_replies), SCENARIO(omitted_mailbox),
    };
    (void)argc;
    return run_all(scenarios, COUNT(scenarios), argv);
}
