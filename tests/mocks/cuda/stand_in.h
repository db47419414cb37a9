/* A stand-in for the CUDA driver, libcuda.so.1, that is as unkind as NVIDIA's documentation allows.
 *
 * - The CPU faults on device addresses. Streams run late, and kernels run on an interpreter of PTX.
 * - What the real driver refuses gets its error. What it would let corrupt memory ends the process with "violation".
 * - Every call that may wait for the device does: allocating, freeing, pinning, and loading modules or functions.
 * - Once the handlers of `exit` have passed the one that cuInit adds, calls return CUDA_ERROR_DEINITIALIZED.
 * - Network adapters reach device memory through ../device/adapter.h.
 *
 * It has the options of ../device/common.h (DEVICES, MEMORY, FAIL, MISSING, TOTALS, LOG), and these:
 *
 *   TEST_CUDA_VISIBLE       the devices that the process sees, such as "1,0"; or else CUDA_VISIBLE_DEVICES
 *   TEST_CUDA_PEER_ACCESS   if 0, no device reaches another's memory
 *   TEST_CUDA_PEER_ATOMICS  if 0, atomics on another device's memory are not atomic, as over PCIe
 *   TEST_CUDA_ATTRIBUTE_N   the value of device attribute N. They are an H100's, but with two multiprocessors;
 *                           so 118 is 0, and an adapter's writes need a flush
 *   TEST_CUDA_BUS_IDS       the devices' PCI addresses, separated by commas (0000:10:00.0, 0000:20:00.0 and so on)
 *   TEST_CUDA_VERSION       the driver's version (12040); below 12000, cuGetProcAddress finds nothing
 *   TEST_CUDA_DELAY         the most microseconds by which an idle stream starts late, unless it is waited for (300)
 *   TEST_CUDA_SEED          seeds the delays and the order of threads
 */
#pragma once

#include "../device/common.h"

#pragma GCC visibility push(default)
#include "api.h"
#pragma GCC visibility pop

enum { GRANULARITY = 2 << 20, PAGE = 4096 };

/* A device's primary context. `device` numbers all devices, and `ordinal` those that this process sees. */
struct CUctx_st {
    int device, ordinal;
    bool is_retained;
    CUstream legacy_stream;
    _Atomic CUresult sticky_error;
};

/* calls.c. One lock guards all state. A call holds it, except while it waits. */
extern pthread_mutex_t driver_lock;
extern _Thread_local bool is_in_host_function;
enum needs { NOTHING, INIT, CONTEXT };
CUresult enter(const char *call, enum needs needs);
void leave(CUresult *entered);
#define ENTER(needs) \
    __attribute__((cleanup(leave))) CUresult entered = enter(__func__, needs); \
    if (entered) \
    return entered
/* Returns the real driver's error for a misuse, and says which rule was broken. */
#define CHECK(condition, error) \
    if (!(condition)) \
    return note("%s returns " #error ", since this is false: %s", __func__, #condition), CUDA_ERROR_##error
#define TRY(call) \
    for (CUresult failure = (call); failure;) \
    return failure

/* devices.c */
extern CUresult driver_state;
CUcontext current_context(void);
CUcontext context_of_ordinal(int ordinal);
CUcontext context_of_device(int device);
int attribute(unsigned number);
bool reaches(int device, int owner);
bool has_atomics_on(int device, int owner);

/* ranges.c: what each address is */
enum range_kind { ALLOCATED, OPENED, MAPPED, PINNED, REGISTERED, RESERVED, FREED };
struct range {
    LIST_ENTRY(range) link;
    enum range_kind kind;
    uintptr_t start;
    size_t bytes;
    struct chunk *chunk; /* of device memory */
    unsigned readers, writers; /* a bit for each device */
    _Atomic int users;         /* running copies and kernels */
    int opens;                 /* of another process's allocation */
};
LIST_HEAD(ranges, range);
extern struct ranges ranges;
struct range *add_range(struct range range);
void remove_range(struct range *range);
/* The innermost range that holds the address; null for pageable host memory. */
struct range *range_at(uintptr_t address);
bool overlaps(uintptr_t start, size_t bytes, enum range_kind kind);
/* Where the stand-in itself finds the contents of an address. */
static inline char *contents(const struct range *range, uintptr_t address) {
    return range && range->chunk ? range->chunk->data + (address - range->start) : (char *)address;
}
/* Why the device cannot load or store there, or null. */
const char *access_fault(const struct range *range, uintptr_t address, size_t bytes, int device, bool writes);
void flush_adapter_writes(int device);

/* memory.c */
struct range *allocate(CUcontext context, size_t bytes);
void free_allocation(struct range *range);
struct range *range_from(uintptr_t start, enum range_kind kind);
#define ENTER_AND_WAIT() \
    ENTER(CONTEXT); \
    TRY(wait_for_context(current_context()))

/* ipc.c: how many other processes have opened an allocation. It lies behind the header, which adapters rewrite. */
static inline _Atomic int *importers(const struct chunk *chunk) {
    return (_Atomic int *)(chunk->header + 1);
}

/* streams.c */
struct work {
    TAILQ_ENTRY(work) link;
    uint64_t serial, due;
    /* Called with the lock held, which it may give up for a while. */
    void (*run)(struct work *work, CUcontext context);
    bool needs_own_thread;
    uint64_t dest, source, bytes, value;
    unsigned flags;
    void (*function)(void *);
    void *owned; /* freed with the work */
};
CUresult find_stream(CUstream *stream);
CUcontext context_of_stream(CUstream stream);
CUresult submit(CUstream stream, struct work work);
CUresult wait_for_stream(CUstream stream);
CUresult wait_for_context(CUcontext context);
/* Sleeps for longer the more `rounds` a poll has failed. */
void back_off(unsigned rounds);
