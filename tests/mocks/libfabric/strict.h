/* A stand-in for libfabric that imitates providers whose hardware is absent, and ends the process
 * when one of their rules is broken. It carries real data between processes, as unkindly as the
 * rules allow: out of order, through tiny queues, and with posts refused at random.
 *
 *   TEST_STRICT_PROVIDERS     the profiles to offer, separated by commas, or one machine of machines.c:
 *                             p5 (32 adapters), hpc7g or c7gn (1), or slingshot (4)
 *   TEST_STRICT_VERSION       the library's version; 2.6 on those machines, or else 2.1
 *   TEST_STRICT_ADAPTERS      how many adapters there are, from nic0 on; the machine's number, or else 2
 *   TEST_STRICT_DOWN          the adapters whose link is down, separated by commas
 *   TEST_STRICT_PROMPT        if set, an operation leaves when it is posted, as on hardware, and not at some later poll
 *   TEST_STRICT_FAIL          a call or a device that fails, "network" or "event"; "profile:" may precede it.
 *                             With "completions", a write completes only once a message says ANSWER.
 *                             With "last-send", a send completes only once another is posted.
 *                             For device memory: "hmem" (the library lacks it), "p2p" (the adapter cannot reach
 *                             it), "dmabuf", or "later" (every registration after a domain's first)
 *   TEST_STRICT_LOCKED_BYTES  how much memory may be registered
 *   TEST_STRICT_PE            confines the last three to one PE
 *
 * Each process prints its totals as it ends, in words such as rma=12. For each adapter that it has
 * opened, nic3_bytes=N counts the bytes of the writes and reads that it posted there. Any adapter
 * reaches any other, unless one of them is down.
 */
#pragma once
#define _GNU_SOURCE

#include "../device/adapter.h"

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { LARGEST_SEND = 8928, LARGEST_RMA = 2 << 20, MOST_ADAPTERS = 32 };

/* A kind of node: its adapters, and the libfabric that it comes with. */
struct machine {
    const char *name, *profiles;
    int adapters;
    size_t bits_per_second;
    size_t transmit_depth, receive_depth;
    uint32_t version;
    bool emulates_writes; /* its EFA device reads, but cannot write */
};

struct profile {
    const char *name, *provider, *fabric;
    uint64_t mode;
    int mr_mode;
    size_t key_size;
    const char *job_key; /* a variable that must be set */
    uint32_t wakes_from; /* the first version whose queue has a descriptor, if any has */
    bool no_rma;
    bool is_direct;       /* efa-direct: it has only what the device has */
    bool takes_strangers; /* accepts messages from endpoints that are not in its address vector */
    bool has_shm;         /* takes on-node traffic itself unless it is told not to */
    bool reports_all;     /* gives entries that were not asked for, and progresses when its counter is read */
    bool completes_early; /* accepts FI_DELIVERY_COMPLETE and ignores it */
    bool has_immediates;  /* a write can carry FI_REMOTE_CQ_DATA */
};

struct domain {
    struct fid_domain api;
    const struct profile *profile;
    int adapter;
    LIST_HEAD(, region) regions;
    int children;
    bool takes_descriptors, matches_in_software, caches_keys; /* cxi's options */
    int brief_regions; /* local ones that were closed after one transfer */
    bool has_hmem, has_had_device_region;
    uint32_t api_version;
    struct fabric *fabric;
    atomic_flag occupied;
};

struct region {
    struct fid_mr api;
    LIST_ENTRY(region) link;
    struct domain *domain;
    struct endpoint *endpoint;
    char *start;
    size_t bytes;
    uint64_t access, key;
    bool enabled, refreshed;
    int transfers, messages; /* that are posted with its descriptor */
    int uses;
    enum fi_hmem_iface iface;
    struct device_window window; /* for device memory, which starts `window_offset` bytes into it */
    uint64_t window_offset;
};

struct name {
    char text[48];
};

struct address_vector {
    struct fid_av api;
    struct domain *domain;
    struct name *names;
    size_t count;
    struct endpoint *endpoint;
};

struct entry {
    STAILQ_ENTRY(entry) link;
    struct fi_cq_err_entry report;
};

struct queue {
    struct fid_cq api;
    struct domain *domain;
    struct endpoint *endpoint;
    STAILQ_HEAD(, entry) entries;
    size_t count, size;
    int descriptor; /* an epoll set, or -1 */
};

struct event_queue {
    struct fid_eq api;
    struct endpoint *endpoint;
    int error;
};

struct counter {
    struct fid_cntr api;
    struct domain *domain;
    struct endpoint *endpoint;
    uint64_t successes, errors;
};

/* A receive, send, write or read; free while `kind` is 0. */
struct operation {
    uint64_t kind, flags, serial;
    void *context;
    char *local;
    size_t bytes;
    struct region *region;
    struct name peer;
    struct fi_rma_iov remote;
    uint64_t data;
    size_t filled;             /* of a buffer for many messages */
    size_t unsent, unanswered; /* fragments */
    bool is_held;
    int error;
};

struct operations {
    struct operation *start, *end; /* none is in use from `end` on */
    size_t depth;
};
#define FOR_EACH_IN_USE(each, table) \
    for (struct operation *each = (table).start; each < (table).end; each++) \
        if (each->kind)

struct endpoint {
    struct fid_ep api;
    struct domain *domain;
    struct address_vector *addresses;
    struct queue *queue;
    struct event_queue *events;
    struct counter *counter;
    uint64_t capabilities;
    bool selective, enabled, shm_permitted, takes_unsolicited_writes, may_call_cuda;
    size_t least_room; /* FI_OPT_MIN_MULTI_RECV */
    int socket;
    struct name name;
    struct operations transmits, receives;
    TAILQ_HEAD(frames, frame) unexpected, replies;
    LIST_HEAD(, link) links;
};

/* rules.c */
_Noreturn void violation(const char *rule);
#define REQUIRE(condition, rule) ((condition) ? (void)0 : violation(rule))
struct domain *enter(void *object);
void leave(struct domain **domain);
/* Starts each call on a domain or one of its objects: FI_THREAD_DOMAIN lets in one thread at a time. */
#define ENTER(object) __attribute__((cleanup(leave), unused)) struct domain *entered = enter(object)
bool is_made_to_fail(const struct profile *profile, const char *call);
bool is_listed(const char *list, const char *item);
bool is_down(int adapter);
size_t lockable_bytes(void);
bool one_in(unsigned chances);
extern struct totals {
    atomic_long objects, remote_regions, local_regions, reads_and_writes;
    atomic_long pinnings;      /* buffers that the provider had to pin for one operation */
    atomic_long arrivals;      /* writes that were reported to their target */
    atomic_long early_answers; /* messages that said ANSWER while a write was kept from completing */
    atomic_long small_reads, emulated_writes; /* up to 256 bytes; below 64 KiB */
    atomic_long dma_bufs, device_bytes;       /* registered; read from or written to device memory */
    struct {
        atomic_long domains, bytes;
    } adapters[MOST_ADAPTERS];
} totals;

/* machines.c */
struct machine this_machine(void);

/* profiles.c */
const struct profile *profile_of(const struct fi_fabric_attr *fabric);
bool is_from(const struct profile *profile, const char *provider);
bool has_rma(const struct profile *profile);

/* options.c */
extern struct variables {
    bool has_no_cache, matches_in_software;
} variables;
void read_variables(void);
extern struct fi_ops_ep endpoint_options;
int control_domain(struct fid *fid, int command, void *argument);
int open_extension(struct fid *fid, const char *name, uint64_t flags, void **calls, void *context);
void check_options(const struct endpoint *endpoint);

/* queues.c */
int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes, struct fid_cq **opened, void *context);
int open_event_queue(struct fid_fabric *fabric, struct fi_eq_attr *attributes, struct fid_eq **opened,
                     void *context);
int try_wait(struct fid_fabric *fabric, struct fid **queues, int count);
void add_entry(struct queue *queue, struct fi_cq_err_entry report);

/* domain.c: the memory of an object that a domain holds */
void *adopt(struct domain *domain, size_t bytes);
int release(struct domain *domain, void *object);

/* regions.c */
extern struct fi_ops_mr region_calls;
struct region *check_local(struct domain *domain, void *descriptor, char *start, size_t bytes,
                           uint64_t access);
/* Returns null if the access is refused, and otherwise sets `place` to the target's address. */
struct region *resolve_remote(struct domain *domain, struct fi_rma_iov target, uint64_t access, char **place);

/* hmem.c */
bool offers_hmem(const struct profile *profile);
/* Fills in the range and the window of a region of device memory. Returns 0 or the provider's error. */
int reach_device(struct domain *domain, const struct fi_mr_attr *attributes, uint64_t flags, struct region *region);
void check_device_transfer(const struct endpoint *endpoint, const struct operation *operation);
/* Copies to or from `place`, which lies in `region` or, if that is null, in host memory. */
void write_memory(const struct region *region, char *place, const void *data, size_t bytes);
/* Gives `place` itself for host memory, and otherwise a copy in `buffer`. */
void *read_memory(const struct region *region, char *place, void *buffer, size_t bytes);

/* endpoint.c */
int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **opened, void *context);
void finish(struct endpoint *endpoint, struct operation *operation, struct fi_cq_err_entry report);

/* wire.c */
void open_wire(struct endpoint *endpoint);
void close_wire(struct endpoint *endpoint);
size_t fragments_of(size_t bytes);
void push(struct endpoint *endpoint, struct operation *operation);
bool has_work(const struct endpoint *endpoint);
void progress(struct endpoint *endpoint);
