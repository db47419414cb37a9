/* Reads tally_mapping_v1 as the inlined routines do, and compares each field with what the library's functions say.
   Compile with -O2. The inlined routines alone would pass by calling the library if the fields all read as zero. */
#include <shmemx.h>

#include "../check.h"

static long global;

static void check_segment(int is_global, long *word, shmem_ctx_t ctx) {
    const struct tally_own *own = tally_mapping_v1.own;
    const struct tally_segment *segment = &own->segments[is_global];
    const struct tally_context *contexts[] = {tally_mapping_v1.default_context, ctx};
    uintptr_t address = (uintptr_t)word;
    CHECK(address - segment->start < segment->bytes && segment->word_end == segment->start + segment->bytes - 7);
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        char *mapped = shmem_ptr(word, pe);
        CHECK(!!mapped == (shmemx_node_of(pe) == shmemx_node_of(shmem_my_pe())));
        for (int is_atomic = 0; is_atomic < 2; is_atomic++)
            CHECK(own->distances[is_atomic][is_global][pe] == (mapped ? (uintptr_t)mapped - address + 1 : 0));
        for (size_t i = 0; i < COUNT(contexts); i++) {
            const struct tally_route *route = &contexts[i]->routes[pe];
            char *base = is_global ? route->globals : route->heap;
            CHECK(contexts[i]->mapped_pes == (uint32_t)shmem_n_pes() && contexts[i]->atomic_pes == contexts[i]->mapped_pes);
            CHECK(mapped ? base + (address - segment->start) == mapped : !base);
        }
    }
}

int main(void) {
    shmem_ctx_t ctx;
    shmemx_cntr_t counter;
    CHECK(!tally_mapping_v1.own->segments[0].word_end && !tally_mapping_v1.own->segments[1].word_end);
    shmem_init();
    CHECK(!shmem_ctx_create(0, &ctx) && !shmemx_cntr_create(&counter));
    check_segment(0, shmem_malloc(sizeof(long)), ctx);
    check_segment(1, &global, ctx);
    CHECK(!tally_mapping_v1.default_context->is_tracked || shmemx_n_nodes() > 1);
    int left = (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes();
    shmem_long_p(&global, 1, left);
    CHECK(tally_mapping_v1.default_context->is_tracked || shmem_ptr(&global, left));
    /* The library must see every operation of a kind that has a counter. Only 64-bit atomics read `atomic_pes`. */
    for (long kind = SHMEMX_CNTR_PUT; kind <= SHMEMX_CNTR_AMO; kind *= 2) {
        CHECK(!shmem_ctx_create(0, &ctx) && !shmemx_ctx_bind_cntr(ctx, kind, counter));
        CHECK(!ctx->mapped_pes && (kind != SHMEMX_CNTR_AMO || !ctx->atomic_pes));
    }
    shmem_finalize();
    return 0;
}
