/* A pool of teams from random nested splits, each beside a plain list of its members. */

struct group {
    shmem_team_t team;
    int size, rank, pes[MAX_PES];
};

enum { POOL = 20 };
static struct group pool[POOL];

/* Members start, start + stride, ... of `parent`; empty unless this PE is one of them. */
static struct group subgroup(const struct group *parent, int start, int stride, int size) {
    struct group group = {SHMEM_TEAM_INVALID, size, -1, {0}};
    for (int i = 0; i < size; i++)
        if ((group.pes[i] = parent->pes[start + i * stride]) == me) group.rank = i;
    if (group.rank < 0) group.size = 0;
    return group;
}

static void check_team(const struct group *group) {
    CHECK((group->team == SHMEM_TEAM_INVALID) == (group->size == 0));
    CHECK(shmem_team_my_pe(group->team) == group->rank);
    CHECK(shmem_team_n_pes(group->team) == (group->size ? group->size : -1));
    for (int pe = 0; pe < n_pes; pe++) {
        int rank = group->size - 1;
        while (rank >= 0 && group->pes[rank] != pe) rank--;
        CHECK(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, group->team) == rank);
        CHECK(shmem_team_translate_pe(group->team, rank, SHMEM_TEAM_WORLD) == (rank < 0 ? -1 : pe));
        CHECK(shmem_team_ptr(group->team, heap_buffers, rank) == (rank < 0 ? NULL : shmem_ptr(heap_buffers, pe)));
    }

    static int inbox;
    shmem_ctx_t context = SHMEM_CTX_DEFAULT;
    shmem_team_t owner = SHMEM_TEAM_WORLD;
    CHECK((shmem_team_create_ctx(group->team, 0, &context) == 0) == (group->size > 0));
    CHECK((shmem_ctx_get_team(context, &owner) == 0) == (group->size > 0) && owner == group->team);
    if (group->size > 0) {
        shmem_ctx_int_p(context, &inbox, me, (group->rank + 1) % group->size);
        shmem_ctx_quiet(context);
        CHECK(shmem_team_sync(group->team) == 0);
        CHECK(inbox == group->pes[(group->rank + group->size - 1) % group->size]);
    }
    /* The rest go with their team. */
    if (draw() % 2) shmem_ctx_destroy(context);
    shmem_barrier_all();
}

static struct group split_strided(const struct group *parent, uint64_t choice) {
    int span = parent->size ? parent->size : 1, stride = (int)(mix(choice) % 5) - 2;
    int edge = (int)(mix(choice + 1) % ((span + 2) / 3)), start = stride < 0 ? span - 1 - edge : edge;
    int size = stride == 0 ? 1 : (span - 1 - edge) / abs(stride) + 1;
    struct group child = subgroup(parent, start, stride, parent->size ? size : 0);
    shmem_team_config_t config = {3}, stored = {0};
    int failed = shmem_team_split_strided(parent->team, start, stride, size, &config, SHMEM_TEAM_NUM_CONTEXTS, &child.team);
    CHECK(!failed == (parent->size > 0));
    CHECK(!shmem_team_get_config(child.team, SHMEM_TEAM_NUM_CONTEXTS, &stored) == (child.size > 0));
    CHECK(stored.num_contexts == (child.size ? 3 : 0));
    return child;
}

static void split_2d(const struct group *parent, int range, struct group *row, struct group *column) {
    int width = range < parent->size ? range : parent->size;
    *row = *column = *parent;
    if (parent->size > 0) {
        int x = parent->rank % width, first = parent->rank - x, rest = parent->size - first;
        *row = subgroup(parent, first, 1, rest < width ? rest : width);
        *column = subgroup(parent, x, width, (parent->size - x + width - 1) / width);
    }
    CHECK(!shmem_team_split_2d(parent->team, range, NULL, 0, &row->team, NULL, 0, &column->team) == (parent->size > 0));
}

static void make_teams(void) {
    struct group *world = &pool[0], *shared = &pool[1];
    world->team = SHMEM_TEAM_WORLD, shared->team = SHMEM_TEAM_SHARED;
    for (int pe = 0; pe < n_pes; pe++) {
        if (pe == me) world->rank = world->size, shared->rank = shared->size;
        world->pes[world->size++] = pe;
        CHECK((shmem_ptr(heap_buffers, pe) != NULL) == (shmemx_node_of(pe) == shmemx_node_of(me)));
        if (shmem_ptr(heap_buffers, pe)) shared->pes[shared->size++] = pe;
    }
    pool[2] = subgroup(world, n_pes - 1, -1, n_pes);
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes, NULL, 0, &pool[2].team) == 0);
    CHECK(shmem_team_create_ctx(pool[2].team, 0, &backwards) == 0);

    for (int made = 3; made < POOL; made++) {
        const struct group *parent = &pool[draw() % (made < 10 ? 3 : made)];
        DESCRIBE("(team %d)", made);
        if (made + 1 < POOL && draw() % 3 == 0) {
            split_2d(parent, 1 + draw() % 4, &pool[made], &pool[made + 1]);
            made++;
        } else {
            pool[made] = split_strided(parent, draw());
        }
    }
}

static void teams(void) {
    for (int i = 0; i < POOL; i++) {
        DESCRIBE("(team %d)", i);
        check_team(&pool[i]);
    }
    const int impossible[][3] = {{-1, 1, 1}, {n_pes, 1, 1}, {0, 1, n_pes + 1}, {0, 1, 0}, {0, -1, 2}, {0, 0, 2}};
    for (size_t i = 0; i < COUNT(impossible); i++) {
        const int *triplet = impossible[i];
        shmem_team_t team = SHMEM_TEAM_WORLD;
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, triplet[0], triplet[1], triplet[2], NULL, 0, &team) != 0);
        CHECK(team == SHMEM_TEAM_INVALID);
    }
    CHECK(shmem_team_get_config(SHMEM_TEAM_WORLD, 0, NULL) == 0);
}

/* Parents go first, and their children must go on working. */
static void destroy_teams(void) {
    for (int i = 2; i < POOL; i++) {
        if (pool[i].size > 0) CHECK(shmem_sync(pool[i].team) == 0);
        shmem_team_destroy(pool[i].team);
    }
}
