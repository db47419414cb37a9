/* The operations behind the routines that kernels call. Include <shmemg.h>, not this file. */

namespace tally_kernel {

#define TALLY_REGISTER(function, name) \
    TALLY_DEVICE unsigned function() { \
        unsigned value; \
        asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
        return value; \
    }
TALLY_REGISTER(thread_x, "tid.x") TALLY_REGISTER(thread_y, "tid.y") TALLY_REGISTER(thread_z, "tid.z")
TALLY_REGISTER(block_x, "ntid.x") TALLY_REGISTER(block_y, "ntid.y") TALLY_REGISTER(block_z, "ntid.z")
#undef TALLY_REGISTER

/* The threads that make a call together. A barrier orders their memory accesses, so that the first thread's fence or
 * request covers what the others have stored. */
enum group { THREAD, WARP, BLOCK };

TALLY_DEVICE unsigned rank_in(group threads) {
    unsigned in_block = (thread_z() * block_y() + thread_y()) * block_x() + thread_x();
    return threads == THREAD ? 0 : threads == WARP ? in_block % 32 : in_block;
}

/* A block's last warp may be short. */
TALLY_DEVICE unsigned size_of(group threads) {
    unsigned block = block_x() * block_y() * block_z(), rest = block - rank_in(BLOCK) / 32 * 32;
    return threads == THREAD ? 1 : threads == BLOCK ? block : rest < 32 ? rest : 32;
}

TALLY_DEVICE unsigned warp_mask() { return ~0u >> (32 - size_of(WARP)); }

TALLY_DEVICE void sync(group threads) {
    if (threads == BLOCK) asm volatile("barrier.sync 0;" ::: "memory");
    else if (threads == WARP) asm volatile("bar.warp.sync %0;" ::"r"(warp_mask()) : "memory");
    else compiler_barrier();
}

TALLY_DEVICE uint32_t from_first_lane(uint32_t value) {
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 31, %1;" : "+r"(value) : "r"(warp_mask()));
    return value;
}

/* Gives every thread the first one's value. */
TALLY_DEVICE uint64_t broadcast(group threads, uint64_t value) {
    if (threads == BLOCK) {
        static TALLY_CUDA(shared) uint64_t passed;
        if (rank_in(BLOCK) == 0) passed = value;
        sync(BLOCK);
        value = passed;
    } else if (threads == WARP) {
        value = (uint64_t)from_first_lane((uint32_t)(value >> 32)) << 32 | from_first_lane((uint32_t)value);
    }
    sync(threads);
    return value;
}

/* Copies in the widest units that the addresses allow, so an aligned scalar never tears. The loads bypass the
 * multiprocessor's cache, which another PE's stores do not reach. */
TALLY_DEVICE void copy(group threads, uint64_t dest, uint64_t source, size_t bytes) {
    size_t rank = rank_in(threads), size = size_of(threads), done = 0;
#define TALLY_COPY(unit, move) \
    if ((dest | source) % unit == 0) { \
        _Pragma("unroll 1") for (size_t at = done + rank * unit; at + unit <= bytes; at += size * unit) move; \
        done = bytes - bytes % unit; \
    }
#define TALLY_COPY_AS(T) TALLY_COPY(sizeof(T), *(T *)(dest + at) = *(const volatile T *)(source + at))
    TALLY_COPY(16, asm volatile("{ .reg .b64 low, high; ld.volatile.v2.u64 {low, high}, [%1]; st.v2.u64 [%0], {low, high}; }"
                                ::"l"(dest + at), "l"(source + at) : "memory"))
    TALLY_COPY_AS(uint64_t) TALLY_COPY_AS(uint32_t) TALLY_COPY_AS(uint16_t) TALLY_COPY_AS(uint8_t)
#undef TALLY_COPY_AS
#undef TALLY_COPY
}

/* `kind` is PUT or GET. */
TALLY_DEVICE void transfer(group threads, int kind, bool is_blocking, shmem_ctx_t ctx, const void *remote,
                           const void *local, size_t bytes, int pe) {
    uint64_t there = mapped(heap_of(ctx, pe), remote, bytes), here = (uint64_t)local;
    sync(threads);
    if (there && here) {
        copy(threads, kind == PUT ? there : here, kind == PUT ? here : there, bytes);
    } else if (bytes && rank_in(threads) == 0) {
        request body = request_for(kind, is_blocking, ctx, pe, remote, bytes);
        body.local = here;
        submit(body);
    }
    sync(threads);
}

TALLY_DEVICE void put_signal(group threads, bool is_blocking, shmem_ctx_t ctx, void *dest, const void *source,
                             size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe) {
    uint64_t heap = heap_of(ctx, pe), there = mapped(heap, dest, bytes), word = mapped_atomic(heap, sig_addr, 8);
    bool is_valid = sig_op == SHMEM_SIGNAL_SET || sig_op == SHMEM_SIGNAL_ADD;
    sync(threads);
    if (there && source) {
        copy(threads, there, (uint64_t)source, bytes);
        sync(threads);
        bytes = 0;
    }
    if (rank_in(threads) == 0 && !bytes && word && is_valid) {
        system_fence();
        update64(sig_op == SHMEM_SIGNAL_SET ? SWAP : ADD, word, signal, 0);
    } else if (rank_in(threads) == 0) {
        request body = request_for(PUT_SIGNAL, is_blocking && bytes, ctx, pe, dest, bytes);
        body.op = (int16_t)(is_valid ? sig_op : -1);
        body.local = (uint64_t)source;
        body.signal = (uint64_t)sig_addr;
        body.value = signal;
        submit(body);
    }
    sync(threads);
}

template <class T> TALLY_DEVICE void put_value(shmem_ctx_t ctx, T *dest, T value, int pe) {
    if (uint64_t there = mapped_word(heap_of(ctx, pe), dest, sizeof(T))) return store(there, sizeof(T), bits_of(value));
    request body = request_for(PUT_VALUE, false, ctx, pe, dest, sizeof(T));
    body.value = bits_of(value);
    submit(body);
}

template <class T> TALLY_DEVICE T get_value(shmem_ctx_t ctx, const T *source, int pe) {
    uint64_t there = mapped_word(heap_of(ctx, pe), source, sizeof(T));
    return value_of<T>(there ? load(there, sizeof(T)) : submit(request_for(GET_VALUE, true, ctx, pe, source, sizeof(T))));
}

/* An atomic that fetches also acquires, so that a program can build a lock from it. */
template <class T>
TALLY_DEVICE T atomic(int op, bool fetches, shmem_ctx_t ctx, const T *dest, T value, T expected, int pe) {
    uint64_t word = mapped_atomic(heap_of(ctx, pe), dest, sizeof(T)), operand = bits_of(value), old = bits_of(expected);
    if (!word) {
        request body = request_for(fetches ? FETCH_ATOMIC : POST_ATOMIC, fetches, ctx, pe, dest, sizeof(T));
        body.op = (int16_t)op;
        body.local = old;
        body.value = operand;
        return value_of<T>(submit(body));
    }
    if (op == FETCH) return value_of<T>(acquire(word, sizeof(T)));
    if (sizeof(T) == 8) return value_of<T>(fetches ? acquire_update64(op, word, operand, old) : update64(op, word, operand, old));
    return value_of<T>(fetches ? acquire_update32(op, word, (uint32_t)operand, (uint32_t)old)
                               : update32(op, word, (uint32_t)operand, (uint32_t)old));
}

/* `kind` is FENCE or QUIET. Only a quiet can order a queued operation before a later store to the same PE. */
TALLY_DEVICE void order(group threads, int kind, shmem_ctx_t ctx) {
    const state &job = tally_kernel_state_v1;
    if (ctx == SHMEM_CTX_INVALID) return;
    sync(threads);
    if (rank_in(threads) == 0) {
        if (kind == QUIET) asm volatile("fence.sc.sys;" ::: "memory");
        else system_fence();
        uint64_t tickets = load((uint64_t)&job.queue_counts->tickets, 8);
        bool waits = kind == QUIET || job.has_split_paths;
        if (tickets && acquire((uint64_t)&job.queue_counts->quieted, 8) < tickets)
            submit(request_for(waits ? QUIET : FENCE, waits, ctx, 0, 0, 0));
    }
    sync(threads);
}

template <class T> TALLY_DEVICE bool holds(T value, int cmp, T target) {
    return cmp == SHMEM_CMP_EQ ? value == target : cmp == SHMEM_CMP_NE ? value != target
         : cmp == SHMEM_CMP_GT ? value > target  : cmp == SHMEM_CMP_GE ? value >= target
         : cmp == SHMEM_CMP_LT ? value < target  : value <= target;
}

/* Reads a word once, or with `waits` until it meets the condition. */
template <class T> TALLY_DEVICE T watch(group threads, bool waits, const volatile T *ivar, int cmp, T target) {
    uint64_t bits = 0;
    if (rank_in(threads) == 0) {
        if (cmp < SHMEM_CMP_EQ || cmp > SHMEM_CMP_LE) submit(request_for(BAD_COMPARISON, true, 0, cmp, 0, 0));
        do bits = acquire((uint64_t)ivar, sizeof(T));
        while (waits && !holds(value_of<T>(bits), cmp, target));
    }
    return value_of<T>(broadcast(threads, bits));
}

} // namespace tally_kernel
