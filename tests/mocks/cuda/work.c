/* What streams do, apart from kernels: copies, fills, waiting for and writing words, and host functions. */
#include "stand_in.h"

#define ENTER_ON(stream) \
    ENTER(CONTEXT); \
    TRY(find_stream(&stream))

/* A copy engine reaches any allocation, but a mapping only if that is open to this device or to its owner. */
static size_t copyable(struct range *range, uintptr_t address, size_t bytes, CUcontext context, bool writes) {
    if (!range)
        return bytes;
    if (range->kind == MAPPED)
        bytes = MIN(bytes, range->start + range->bytes - address);
    const char *fault = access_fault(range, address, bytes, context->device, writes);
    if (fault && range->chunk)
        fault = access_fault(range, address, bytes, range->chunk->header->device, writes);
    if (range->kind == REGISTERED && bytes <= range->start + range->bytes - address)
        fault = NULL;
    REQUIRE(!fault, "a copy %s %zu bytes at %#lx, which %s", writes ? "writes" : "reads", bytes, address, fault);
    return bytes;
}

static void check_span(uintptr_t start, size_t bytes, CUcontext context, bool writes) {
    bool is_known = range_at(start);
    for (size_t done = 0; done < bytes; done += copyable(range_at(start + done), start + done, bytes - done, context, writes))
        REQUIRE(!range_at(start + done) == !is_known, "a copy of %zu bytes at %#lx leaves its reservation", bytes, start);
}

static void use(struct range *range, int change) {
    if (range)
        range->users += change;
}

/* Fills if there is no source. */
static void copy(struct work *work, CUcontext context) {
    for (size_t done = 0, part; done < work->bytes; done += part) {
        uintptr_t dest = work->dest + done, source = work->source ? work->source + done : 0;
        struct range *to = range_at(dest), *from = range_at(source);
        part = copyable(from, source, copyable(to, dest, work->bytes - done, context, true), context, false);
        use(to, 1), use(from, 1);
        pthread_mutex_unlock(&driver_lock);
        if (source)
            memcpy(contents(to, dest), contents(from, source), part);
        else
            memset(contents(to, dest), work->value, part);
        pthread_mutex_lock(&driver_lock);
        use(to, -1), use(from, -1);
    }
}

static bool is_on_device(uintptr_t address) {
    return range_at(address) && range_at(address)->chunk;
}

static CUresult submit_copy(CUstream stream, struct work work) {
    if (!work.bytes)
        return free(work.owned), CUDA_SUCCESS;
    CHECK(work.dest && work.source, INVALID_VALUE);
    REQUIRE(work.dest >= work.source + work.bytes || work.source >= work.dest + work.bytes || work.dest == work.source,
            "a copy of %lu bytes from %#lx to %#lx overlaps itself", work.bytes, work.source, work.dest);
    check_span(work.dest, work.bytes, context_of_stream(stream), true);
    check_span(work.source, work.bytes, context_of_stream(stream), false);
    work.run = copy;
    return submit(stream, work);
}

/* A copy with pageable memory may or may not wait for the stream. One within host memory always does. */
CUresult cuMemcpyAsync(CUdeviceptr dest, CUdeviceptr source, size_t bytes, CUstream stream) {
    ENTER_ON(stream);
    TRY(submit_copy(stream, (struct work){.dest = dest, .source = source, .bytes = bytes}));
    bool is_pageable = !range_at(dest) || !range_at(source);
    bool waits = (!is_on_device(dest) && !is_on_device(source)) || (is_pageable && random_below(2));
    return waits && bytes ? wait_for_stream(stream) : CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *dest, CUdeviceptr source, size_t bytes) {
    CUstream stream = NULL;
    ENTER_ON(stream);
    CHECK(!bytes || (range_at(source) && !is_on_device((uintptr_t)dest)), INVALID_VALUE);
    TRY(submit_copy(stream, (struct work){.dest = (uintptr_t)dest, .source = source, .bytes = bytes}));
    return wait_for_stream(stream);
}

/* From pageable memory, it returns once the data is in a staging buffer, and before it is on the device. */
CUresult cuMemcpyHtoD(CUdeviceptr dest, const void *source, size_t bytes) {
    CUstream stream = NULL;
    ENTER_ON(stream);
    CHECK(!bytes || (range_at(dest) && !is_on_device((uintptr_t)source)), INVALID_VALUE);
    TRY(wait_for_stream(stream));
    void *staged = range_at((uintptr_t)source) ? NULL : memcpy(malloc(bytes + 1), source, bytes);
    TRY(submit_copy(stream, (struct work){.dest = dest, .source = (uintptr_t)(staged ?: source), .bytes = bytes,
                                          .owned = staged}));
    return staged ? CUDA_SUCCESS : wait_for_stream(stream);
}

CUresult cuMemcpyDtoD(CUdeviceptr dest, CUdeviceptr source, size_t bytes) {
    CUstream stream = NULL;
    ENTER_ON(stream);
    CHECK(!bytes || (range_at(dest) && range_at(source)), INVALID_VALUE);
    return submit_copy(stream, (struct work){.dest = dest, .source = source, .bytes = bytes});
}

CUresult cuMemsetD8Async(CUdeviceptr dest, unsigned char value, size_t bytes, CUstream stream) {
    ENTER_ON(stream);
    CHECK(!bytes || range_at(dest), INVALID_VALUE);
    check_span(dest, bytes, context_of_stream(stream), true);
    return submit(stream, (struct work){.run = copy, .dest = dest, .bytes = bytes, .value = value});
}

CUresult cuMemsetD8(CUdeviceptr dest, unsigned char value, size_t bytes) {
    return cuMemsetD8Async(dest, value, bytes, NULL);
}

static uint64_t *word_at(uintptr_t address, CUcontext context, bool writes) {
    struct range *range = range_at(address);
    const char *fault = access_fault(range, address, 8, context->device, writes);
    REQUIRE(!fault, "a stream %s the word at %#lx, which %s", writes ? "writes" : "waits for", address, fault);
    return (uint64_t *)contents(range, address);
}

static void write_word(struct work *work, CUcontext context) {
    __atomic_store_n(word_at(work->dest, context, true), work->value, __ATOMIC_SEQ_CST);
}

static bool is_reached(const struct work *work, uint64_t word) {
    switch (work->flags & ~CU_STREAM_WAIT_VALUE_FLUSH) {
    case CU_STREAM_WAIT_VALUE_GEQ: return (int64_t)(word - work->value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ: return word == work->value;
    case CU_STREAM_WAIT_VALUE_AND: return word & work->value;
    default: return ~(word | work->value);
    }
}

static void wait_for_word(struct work *work, CUcontext context) {
    for (unsigned rounds = 0; !is_reached(work, __atomic_load_n(word_at(work->dest, context, false), __ATOMIC_SEQ_CST));) {
        pthread_mutex_unlock(&driver_lock);
        back_off(rounds++);
        pthread_mutex_lock(&driver_lock);
    }
    if (work->flags & CU_STREAM_WAIT_VALUE_FLUSH)
        flush_adapter_writes(context->device);
}

static CUresult submit_on_word(CUstream stream, struct work work) {
    CHECK(attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS), NOT_SUPPORTED);
    CHECK(work.dest % 8 == 0 && range_at(work.dest), INVALID_VALUE);
    word_at(work.dest, context_of_stream(stream), work.run == write_word);
    return submit(stream, work);
}

EXPORT CUresult cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr address, uint64_t value, unsigned flags) {
    ENTER_ON(stream);
    CHECK(flags <= 1, INVALID_VALUE);
    return submit_on_word(stream, (struct work){.run = write_word, .dest = address, .value = value});
}

EXPORT CUresult cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr address, uint64_t value, unsigned flags) {
    ENTER_ON(stream);
    CHECK((flags & ~CU_STREAM_WAIT_VALUE_FLUSH) <= CU_STREAM_WAIT_VALUE_NOR, INVALID_VALUE);
    CHECK(!(flags & CU_STREAM_WAIT_VALUE_FLUSH) || attribute(CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES), NOT_SUPPORTED);
    return submit_on_word(stream, (struct work){.run = wait_for_word, .dest = address, .value = value, .flags = flags});
}

/* All streams share one thread for these, so one that blocks holds up the others. */
static void call_host_function(struct work *work, __attribute__((unused)) CUcontext context) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_unlock(&driver_lock);
    pthread_mutex_lock(&turn);
    is_in_host_function = true;
    work->function((void *)work->value);
    is_in_host_function = false;
    pthread_mutex_unlock(&turn);
    pthread_mutex_lock(&driver_lock);
}

CUresult cuLaunchHostFunc(CUstream stream, void (*function)(void *), void *argument) {
    ENTER_ON(stream);
    return submit(stream, (struct work){.run = call_host_function, .needs_own_thread = true, .function = function,
                                        .value = (uintptr_t)argument});
}
