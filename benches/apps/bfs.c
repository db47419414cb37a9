/* Breadth-first search, level by level, in a random directed graph with `size` vertices on each PE. An item is an edge. */
#include "app.h"

enum { MOST_EDGES = 32, UNSEEN = -1 };

/* This PE's vertices in compressed rows, and their levels. `queue` lists them in the order in which they were found. */
static long *first_edge, queued;
static struct place *edges;
static int *levels, *expected_levels, level;
static uint32_t *queue;

static int degree(long vertex) { return 1 + random_bits(0, vertex) % (MOST_EDGES - 1); }
static struct place neighbour(long vertex, int edge) { return random_place(1, vertex * MOST_EDGES + edge); }

static void visit(uint32_t vertex) {
    if (levels[vertex] != UNSEEN) return;
    levels[vertex] = level;
    queue[queued++] = vertex;
}

static void visit_all(const void *items, size_t n, void *unused) {
    const uint32_t *vertices = items;
    (void)unused;
    for (size_t i = 0; i < n; i++) visit(vertices[i]);
}

#ifdef EXTENDED
static shmemx_mailbox_t box;

static void open_inbox(void) { box = new_mailbox(sizeof(uint32_t), visit_all); }
static void close_inbox(void) { shmemx_mailbox_destroy(box); }
static void send_vertex(struct place vertex) { shmemx_mailbox_send(box, &vertex.index, vertex.pe); }
static void end_level(void) { shmemx_mailbox_finish(&box, 1); }
#else
/* Vertices are batched for each PE. A batch reserves its place in that PE's inbox with an atomic. */
enum { BATCH = 4096 };
static struct batch {
    long count;
    uint32_t vertices[BATCH];
} *batches;
static uint32_t *inbox;
static long *inbox_used, inbox_room;

static void open_inbox(void) {
    inbox_room = size * MOST_EDGES;
    batches = private_array(n_pes, sizeof *batches);
    inbox = symmetric_array(inbox_room, sizeof *inbox);
    inbox_used = symmetric_array(1, sizeof *inbox_used);
}

static void close_inbox(void) { free(batches); }

static void flush(int pe) {
    struct batch *batch = &batches[pe];
    if (batch->count == 0) return;
    long start = shmem_long_atomic_fetch_add(inbox_used, batch->count, pe);
    verify(start + batch->count <= inbox_room, "a level fits in the inbox");
    shmem_put32(inbox + start, batch->vertices, batch->count, pe);
    batch->count = 0;
}

static void send_vertex(struct place vertex) {
    struct batch *batch = &batches[vertex.pe];
    batch->vertices[batch->count++] = vertex.index;
    if (batch->count == BATCH) flush(vertex.pe);
}

/* The sum that follows a level keeps the next one's batches away until the inbox is empty. */
static void end_level(void) {
    for (int pe = 0; pe < n_pes; pe++) flush(pe);
    shmem_barrier_all();
    visit_all(inbox, *inbox_used, NULL);
    *inbox_used = 0;
}
#endif

/* Searches from the first vertex of PE 0, and returns the edges that this PE has followed. */
static long search(void) {
    long followed = 0, next = 0;
    level = 0, queued = 0;
    if (me == 0) visit(0);
    do {
        level++;
        for (long end = queued; next < end; next++)
            for (long edge = first_edge[queue[next]]; edge < first_edge[queue[next] + 1]; edge++, followed++) {
                if ((int)edges[edge].pe == me) visit(edges[edge].index);
                else send_vertex(edges[edge]);
            }
        end_level();
    } while (sum_over_pes(queued - next) > 0);
    return followed;
}

/* The levels of all PEs' vertices, by a search that does not communicate. */
static int *search_alone(void) {
    int *found = filled(malloc(size * n_pes * sizeof *found), UNSEEN, size * n_pes * sizeof *found);
    long *order = private_array(size * n_pes, sizeof *order);
    found[0] = 0;
    for (long next = 0, count = 1; next < count; next++)
        for (int edge = 0; edge < degree(order[next]); edge++) {
            struct place place = neighbour(order[next], edge);
            long vertex = place.pe * size + place.index;
            if (found[vertex] == UNSEEN) found[vertex] = found[order[next]] + 1, order[count++] = vertex;
        }
    free(order);
    return found;
}

static long trial(long searches) {
    long followed = 0;
    while (searches--) {
        memset(levels, UNSEEN, size * sizeof *levels);
        start_clock();
        followed += search();
        stop_clock();
        verify(memcmp(levels, expected_levels + me * size, size * sizeof *levels) == 0, "each vertex has its level");
    }
    return sum_over_pes(followed);
}

int main(int argc, char **argv) {
    begin(argc, argv, 1 << 15, 2);
    first_edge = private_array(size + 1, sizeof *first_edge);
    edges = private_array(size * MOST_EDGES, sizeof *edges);
    levels = private_array(size, sizeof *levels), queue = private_array(size, sizeof *queue);
    for (long index = 0, used = 0; index < size; first_edge[++index] = used)
        for (int edge = 0; edge < degree(me * size + index); edge++) edges[used++] = neighbour(me * size + index, edge);
    expected_levels = search_alone();
    open_inbox();
    measure("bfs", trial, 1 << 12);
    close_inbox();
    leave_job();
}
