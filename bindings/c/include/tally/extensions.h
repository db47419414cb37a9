/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */

/* The kinds of operation that a counter can count. A put with a signal is a put; a signal alone is an atomic. */
#define SHMEMX_CNTR_PUT 1L
#define SHMEMX_CNTR_GET 2L
#define SHMEMX_CNTR_AMO 4L

/* Nonzero results: the time ran out; a counted operation failed; an argument is out of range. */
#define SHMEMX_TIMED_OUT 1
#define SHMEMX_FAILED 2
#define SHMEMX_INVALID 3

/* Makes a counter that reads 0. Local. */
TALLY_API int shmemx_cntr_create(shmemx_cntr_t *cntr);

/* Makes a counter that reads a signal word of this PE. */
TALLY_API int shmemx_cntr_from_signal(uint64_t *sig_addr, shmemx_cntr_t *cntr);

/* Also cancels what is still waiting to be triggered by the counter. */
TALLY_API void shmemx_cntr_destroy(shmemx_cntr_t cntr);

/* Each later call of these kinds on ctx adds one to cntr once complete at its target. SHMEMX_CNTR_INVALID unbinds. */
TALLY_API int shmemx_ctx_bind_cntr(shmem_ctx_t ctx, long events, shmemx_cntr_t cntr);
TALLY_API uint64_t shmemx_cntr_read(shmemx_cntr_t cntr);
TALLY_API uint64_t shmemx_cntr_read_errors(shmemx_cntr_t cntr);
TALLY_API void shmemx_cntr_add(shmemx_cntr_t cntr, uint64_t value);

/* Returns 0 once the threshold is reached, SHMEMX_TIMED_OUT or SHMEMX_FAILED. A negative timeout waits for ever. */
TALLY_API int shmemx_cntr_wait(shmemx_cntr_t cntr, uint64_t threshold, int timeout_ms);

/* The same for any of count counters; on success, *index says which. */
TALLY_API int shmemx_cntr_wait_any(const shmemx_cntr_t *cntrs, const uint64_t *thresholds, size_t count, int timeout_ms, size_t *index);

/* Each of these leaves once, when cntr reaches threshold, whatever this PE is doing. The source is read then. */
TALLY_API int shmemx_putmem_triggered(shmem_ctx_t ctx, void *dest, const void *source, size_t nbytes, int pe, shmemx_cntr_t cntr, uint64_t threshold);
TALLY_API int shmemx_putmem_signal_triggered(shmem_ctx_t ctx, void *dest, const void *source, size_t nbytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe, shmemx_cntr_t cntr, uint64_t threshold);
TALLY_API int shmemx_uint64_atomic_add_triggered(shmem_ctx_t ctx, uint64_t *dest, uint64_t value, int pe, shmemx_cntr_t cntr, uint64_t threshold);
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int shmemx_##NAME##_atomic_add_triggered(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe, shmemx_cntr_t cntr, uint64_t threshold);
TALLY_EACH_FLOAT(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Cancels what waits for cntr to reach threshold or more, and returns how many operations that was. */
TALLY_API size_t shmemx_cntr_cancel_triggered(shmemx_cntr_t cntr, uint64_t threshold);

/* Collectives that return at once, advance while the caller computes, and add one to cntr when locally complete. */
TALLY_API int shmemx_team_sync_nb(shmem_team_t team, shmemx_cntr_t cntr);
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int shmemx_broadcast##NAME##_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems, int PE_root, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_alltoall##NAME##_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems, shmemx_cntr_t cntr);
TALLY_EACH_MEM(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int shmemx_##NAME##_and_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_or_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_xor_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr);
TALLY_EACH_R_BIT(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int shmemx_##NAME##_max_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_min_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr);
TALLY_EACH_ORD(TALLY_FAMILY)
#undef TALLY_FAMILY
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int shmemx_##NAME##_sum_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_prod_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr);
TALLY_EACH_SUM(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Reductions and scans of 16-bit floats. Each step is computed as a float, and rounded to nearest even. */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API int shmemx_##NAME##_max_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int shmemx_##NAME##_min_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int shmemx_##NAME##_sum_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int shmemx_##NAME##_prod_reduce(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce); \
    TALLY_API int shmemx_##NAME##_max_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_min_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_sum_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_prod_reduce_nb(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nreduce, shmemx_cntr_t cntr); \
    TALLY_API int shmemx_##NAME##_sum_inscan(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems); \
    TALLY_API int shmemx_##NAME##_sum_exscan(shmem_team_t team, TYPE *dest, const TYPE *source, size_t nelems);
TALLY_EACH_HALF(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Atomic minimum and maximum. On floats, -0.0 is less than 0.0, any number replaces a NaN, and a NaN replaces nothing. */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE shmemx_##NAME##_atomic_fetch_min(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE shmemx_ctx_##NAME##_atomic_fetch_min(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE shmemx_##NAME##_atomic_fetch_max(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE shmemx_ctx_##NAME##_atomic_fetch_max(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_##NAME##_atomic_min(TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_ctx_##NAME##_atomic_min(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_##NAME##_atomic_max(TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_ctx_##NAME##_atomic_max(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_##NAME##_atomic_fetch_min_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_ctx_##NAME##_atomic_fetch_min_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_##NAME##_atomic_fetch_max_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_ctx_##NAME##_atomic_fetch_max_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe);
TALLY_EACH_EXT(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Atomic addition of floats. Each sum is rounded, so a total may depend on the order in which its terms arrive. */
#define TALLY_FAMILY(NAME, TYPE) \
    TALLY_API TYPE shmemx_##NAME##_atomic_fetch_add(TYPE *dest, TYPE value, int pe); \
    TALLY_API TYPE shmemx_ctx_##NAME##_atomic_fetch_add(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_##NAME##_atomic_add(TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_ctx_##NAME##_atomic_add(shmem_ctx_t ctx, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_##NAME##_atomic_fetch_add_nbi(TYPE *fetch, TYPE *dest, TYPE value, int pe); \
    TALLY_API void shmemx_ctx_##NAME##_atomic_fetch_add_nbi(shmem_ctx_t ctx, TYPE *fetch, TYPE *dest, TYPE value, int pe);
TALLY_EACH_FLOAT(TALLY_FAMILY)
#undef TALLY_FAMILY

/* Makes a mailbox for items of 1 to 65,536 bytes. Collective; a failure is SHMEMX_INVALID or SHMEMX_FAILED on every member. */
TALLY_API int shmemx_mailbox_create(shmem_team_t team, size_t item_bytes, shmemx_handler_t handler, void *arg, shmemx_mailbox_t *box);

/* Finishes the mailbox, and frees it. Collective. */
TALLY_API void shmemx_mailbox_destroy(shmemx_mailbox_t box);

/* Each item is handled once on member pe, in the order in which this thread has sent. These may run handlers. */
TALLY_API void shmemx_mailbox_send(shmemx_mailbox_t box, const void *item, int pe);
TALLY_API void shmemx_mailbox_send_many(shmemx_mailbox_t box, const void *items, size_t count, int pe);

/* Returns when all items of these mailboxes have been handled, including those that handlers sent. Collective. */
TALLY_API void shmemx_mailbox_finish(const shmemx_mailbox_t *boxes, size_t count);

/* Runs all handlers on what has arrived, and returns how many items this mailbox handled. It does not wait. */
TALLY_API size_t shmemx_mailbox_poll(shmemx_mailbox_t box);

/* Sends the items that wait for their buffers to fill. Local. */
TALLY_API void shmemx_mailbox_flush(shmemx_mailbox_t box);

/* In the mailbox's handler, the member that sent all the items of this call. */
TALLY_API int shmemx_mailbox_sender(shmemx_mailbox_t box);

/* Each item that this PE handles from now on adds one to cntr. SHMEMX_CNTR_INVALID unbinds. */
TALLY_API int shmemx_mailbox_bind_cntr(shmemx_mailbox_t box, shmemx_cntr_t cntr);

/* Sends send_bytes[k] bytes to member k, whose dest packs its blocks in team order. If any dest is too small, all return SHMEMX_FAILED. */
TALLY_API int shmemx_alltoallvmem(shmem_team_t team, void *dest, size_t dest_bytes, size_t *received_bytes, const void *source, const size_t *send_bytes);

/* Its non-blocking form, which copies send_bytes. If a dest is too small, cntr counts an error instead of a success. */
TALLY_API int shmemx_alltoallvmem_nb(shmem_team_t team, void *dest, size_t dest_bytes, size_t *received_bytes, const void *source, const size_t *send_bytes, shmemx_cntr_t cntr);

/* The symmetric heap in the memory of each PE's accelerator. The first allocation loads the driver. */
TALLY_API void *shmemg_malloc(size_t size);
TALLY_API void *shmemg_calloc(size_t count, size_t size);
TALLY_API void *shmemg_align(size_t alignment, size_t size);
TALLY_API void shmemg_free(void *ptr);

/* Each of these returns at once, and a CUDA stream makes the call of the same name in its turn. */
TALLY_API void shmemx_putmem_on_stream(void *dest, const void *source, size_t nelems, int pe, void *stream);
TALLY_API void shmemx_getmem_on_stream(void *dest, const void *source, size_t nelems, int pe, void *stream);
TALLY_API void shmemx_putmem_signal_on_stream(void *dest, const void *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe, void *stream);
TALLY_API void shmemx_signal_wait_until_on_stream(uint64_t *sig_addr, int cmp, uint64_t cmp_value, void *stream);
TALLY_API void shmemx_quiet_on_stream(void *stream);
TALLY_API void shmemx_barrier_all_on_stream(void *stream);
TALLY_API void shmemx_cntr_add_on_stream(shmemx_cntr_t cntr, uint64_t value, void *stream);

/* A failed operation, or the end of the timeout, ends the job. */
TALLY_API void shmemx_cntr_wait_on_stream(shmemx_cntr_t cntr, uint64_t threshold, int timeout_ms, void *stream);

/* Lets the kernels of a CUmodule call the routines of shmemg.h. Returns 0, or prints the cause and returns 1. */
TALLY_API int shmemx_cumodule_init(void *module);

/* shmemg.h calls these for each translation unit of a CUDA program, which then needs no such call. */
TALLY_API void shmemx_kernels_register(shmemx_kernels_locator_t locator);
TALLY_API void shmemx_kernels_unregister(shmemx_kernels_locator_t locator);

/* Makes the ID of a job without a launcher, before init. Send its bytes to the other processes by any means. */
TALLY_API int shmemx_get_uniqueid(shmemx_uniqueid_t *id);

/* Takes the place of shmem_init. The process that made the ID is PE 0. Returns 0, or prints the cause. */
TALLY_API int shmemx_init_uniqueid(const shmemx_uniqueid_t *id, int pe, int n_pes);

/* Does both, and passes the ID on with one call of allgather. */
TALLY_API int shmemx_init_allgather(shmemx_allgather_t allgather, void *arg, int pe, int n_pes);

/* Makes each PE's own buffer symmetric. All have the same size. Collective; it fails on every PE or on none. */
TALLY_API int shmemx_buffer_register(void *base, size_t bytes);

/* Completes the operations of all contexts. Afterwards nothing reaches the buffer. Collective. */
TALLY_API void shmemx_buffer_unregister(void *base);

/* Bytes of this PE's symmetric heap that are allocated, and that could still be. Local. */
TALLY_API size_t shmemx_heap_used(void);
TALLY_API size_t shmemx_heap_available(void);

/* Nodes are numbered from 0, in the order of their lowest PEs. A PE that does not exist gives -1. */
TALLY_API int shmemx_node_of(int pe);
TALLY_API int shmemx_n_nodes(void);
