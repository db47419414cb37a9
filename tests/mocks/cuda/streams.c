/* Streams. Each has a thread that starts its work late. A thread that waits for a stream does the work itself, at once,
 * which spares a loaded machine two context switches. */
#include "stand_in.h"

#include <signal.h>
#include <time.h>

struct CUstream_st {
    LIST_ENTRY(CUstream_st) link;
    CUcontext context;
    uint64_t id;
    /* A blocking stream and the legacy stream wait for each other's earlier work. */
    bool is_blocking, is_destroyed, is_capturing, is_running, has_thread, is_parked;
    TAILQ_HEAD(, work) queue;
    pthread_cond_t wake;
};

static LIST_HEAD(, CUstream_st) streams;
static uint64_t last_serial, last_id;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static long longest_delay;

static uint64_t microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000ull + now.tv_nsec / 1000;
}

void back_off(unsigned rounds) {
    usleep(MIN(10 + 5 * (uint64_t)rounds, 1000));
}

static CUstream create_stream(bool is_blocking) {
    CUstream stream = malloc(sizeof *stream);
    *stream = (struct CUstream_st){.context = current_context(), .id = ++last_id, .is_blocking = is_blocking,
                                   .wake = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&stream->queue);
    LIST_INSERT_HEAD(&streams, stream, link);
    longest_delay = number_option("DELAY", 300);
    return stream;
}

CUresult find_stream(CUstream *stream) {
    static _Thread_local CUstream own[MOST_DEVICES];
    if (*stream <= CU_STREAM_PER_THREAD) {
        CUcontext context = current_context();
        CHECK(context, INVALID_CONTEXT);
        CUstream *known = *stream == CU_STREAM_PER_THREAD ? &own[context->ordinal] : &context->legacy_stream;
        *stream = *known = *known ?: create_stream(true);
    }
    CUstream each;
    LIST_FOREACH (each, &streams, link)
        if (each == *stream)
            break;
    REQUIRE(each && !each->is_destroyed, "a stream has been destroyed, or never was one");
    return each->context->sticky_error;
}

CUcontext context_of_stream(CUstream stream) {
    return stream->context;
}

static bool are_tied(CUstream one, CUstream other) {
    CUstream legacy = one->context->legacy_stream;
    return one->context == other->context && one->is_blocking && other->is_blocking && (one == legacy || other == legacy);
}

static bool has_work_until(CUstream stream, uint64_t serial) {
    return !TAILQ_EMPTY(&stream->queue) && TAILQ_FIRST(&stream->queue)->serial <= serial;
}

static bool can_start(CUstream stream) {
    if (stream->is_running || TAILQ_EMPTY(&stream->queue))
        return false;
    CUstream other;
    LIST_FOREACH (other, &streams, link)
        if (are_tied(stream, other) && has_work_until(other, TAILQ_FIRST(&stream->queue)->serial - 1))
            return false;
    return true;
}

static void run_first(CUstream stream) {
    struct work *work = TAILQ_FIRST(&stream->queue);
    stream->is_running = true;
    work->run(work, stream->context);
    stream->is_running = false;
    TAILQ_REMOVE(&stream->queue, work, link);
    free(work->owned);
    free(work);
    pthread_cond_broadcast(&finished);
    CUstream each;
    LIST_FOREACH (each, &streams, link)
        if (each->is_parked && can_start(each))
            pthread_cond_signal(&each->wake);
}

/* The thread naps once more before it parks, so that a run of short waits seldom has to wake it. */
static void *serve(void *argument) {
    CUstream stream = argument;
    pthread_mutex_lock(&driver_lock);
    for (bool has_napped = false; !stream->is_destroyed || !TAILQ_EMPTY(&stream->queue);) {
        bool is_ready = can_start(stream);
        uint64_t now = microseconds(), due = is_ready ? TAILQ_FIRST(&stream->queue)->due : now + longest_delay;
        if (is_ready && due <= now) {
            run_first(stream);
        } else if (is_ready || !has_napped) {
            struct timespec end = {due / 1000000, due % 1000000 * 1000};
            pthread_cond_clockwait(&stream->wake, &driver_lock, CLOCK_MONOTONIC, &end);
        } else {
            stream->is_parked = true;
            pthread_cond_wait(&stream->wake, &driver_lock);
            stream->is_parked = false;
        }
        has_napped = !is_ready;
    }
    pthread_mutex_unlock(&driver_lock);
    return NULL;
}

static void start_thread(CUstream stream) {
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &signals);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    REQUIRE(!pthread_create(&thread, &attributes, serve, stream), "the stand-in cannot start a thread");
    pthread_attr_destroy(&attributes);
    stream->has_thread = true;
}

static bool is_tied_to_capture(CUstream stream) {
    CUstream other;
    LIST_FOREACH (other, &streams, link)
        if (other != stream && other->is_capturing && are_tied(stream, other))
            break;
    return other;
}

/* Captured work goes nowhere, since the stand-in cannot launch a graph. */
CUresult submit(CUstream stream, struct work work) {
    if (stream->is_capturing || is_tied_to_capture(stream))
        return free(work.owned), stream->is_capturing ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    struct work *queued = malloc(sizeof *queued);
    *queued = work;
    queued->serial = ++last_serial;
    queued->due = microseconds() + random_below(longest_delay + 1);
    TAILQ_INSERT_TAIL(&stream->queue, queued, link);
    if (!stream->has_thread)
        start_thread(stream);
    if (stream->is_parked)
        pthread_cond_signal(&stream->wake);
    return CUDA_SUCCESS;
}

static void wait_until(CUstream stream, uint64_t serial) {
    while (has_work_until(stream, serial)) {
        struct work *work = TAILQ_FIRST(&stream->queue);
        if (can_start(stream) && !work->needs_own_thread) {
            run_first(stream);
            continue;
        }
        work->due = 0;
        pthread_cond_signal(&stream->wake);
        pthread_cond_wait(&finished, &driver_lock);
    }
}

CUresult wait_for_stream(CUstream stream) {
    CHECK(!stream->is_capturing, STREAM_CAPTURE_UNSUPPORTED);
    uint64_t serial = last_serial;
    CUstream other;
    LIST_FOREACH (other, &streams, link)
        if (other == stream || (stream == stream->context->legacy_stream && are_tied(stream, other)))
            wait_until(other, serial);
    return stream->context->sticky_error;
}

CUresult wait_for_context(CUcontext context) {
    uint64_t serial = last_serial;
    CUstream stream;
    LIST_FOREACH (stream, &streams, link)
        if (stream->context == context)
            wait_until(stream, serial);
    return context->sticky_error;
}

#define ENTER_ON(stream) \
    ENTER(INIT); \
    TRY(find_stream(&stream))

EXPORT CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, __attribute__((unused)) int priority) {
    ENTER(CONTEXT);
    CHECK(flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *stream = create_stream(!flags);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return cuStreamCreateWithPriority(stream, flags, 0);
}

/* Work that is still queued runs on. */
CUresult cuStreamDestroy(CUstream stream) {
    CHECK(stream > CU_STREAM_PER_THREAD, INVALID_HANDLE);
    ENTER_ON(stream);
    stream->is_destroyed = true;
    pthread_cond_signal(&stream->wake);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER_ON(stream);
    return wait_for_stream(stream);
}

CUresult cuStreamQuery(CUstream stream) {
    ENTER_ON(stream);
    CHECK(!stream->is_capturing, STREAM_CAPTURE_UNSUPPORTED);
    return TAILQ_EMPTY(&stream->queue) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

EXPORT CUresult cuStreamGetId(CUstream stream, unsigned long long *id) {
    ENTER_ON(stream);
    *id = stream->id;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuStreamIsCapturing(CUstream stream, unsigned *status) {
    ENTER_ON(stream);
    *status = stream->is_capturing;
    return is_tied_to_capture(stream) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, unsigned mode) {
    ENTER_ON(stream);
    CHECK(stream != stream->context->legacy_stream, STREAM_CAPTURE_UNSUPPORTED);
    CHECK(mode <= 2 && !stream->is_capturing, ILLEGAL_STATE);
    stream->is_capturing = true;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    ENTER_ON(stream);
    CHECK(stream->is_capturing, ILLEGAL_STATE);
    stream->is_capturing = false;
    *graph = NULL;
    return CUDA_SUCCESS;
}
