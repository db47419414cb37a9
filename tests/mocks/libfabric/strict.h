/* A stand-in for libfabric that imitates providers whose hardware is absent, and ends the process
 * when one of their rules is broken. It carries real data between processes, as unkindly as the
 * rules allow: out of order, through tiny queues, and with posts refused at random.
 *
 *   TEST_STRICT_PROVIDERS     the profiles to offer, separated by commas, or one machine of machines.c:
 *                             p5 (32 adapters), hpc7g (1) or slingshot (4)
 *   TEST_STRICT_ADAPTERS      how many adapters there are, from nic0 on; the machine's number, or else 2
 *   TEST_STRICT_DOWN          the adapters whose link is down, separated by commas
 *   TEST_STRICT_FAIL          a call or a device that fails, or "network"; "profile:" may precede it
 *   TEST_STRICT_LOCKED_BYTES  how much memory may be registered
 *   TEST_STRICT_PE            confines the last three to one PE
 *
 * Each process prints its totals as it ends, in words such as rma=12. For each adapter that it has
 * opened, nic3_bytes=N counts the bytes of the writes and reads that it posted there. Any adapter
 * reaches any other, unless one of them is down.
 */
#pragma once
#define _GNU_SOURCE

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

enum { TRANSMIT_DEPTH = 16, RECEIVE_DEPTH = 8, LARGEST_SEND = 8928, LARGEST_RMA = 2 << 20 };

enum { MOST_ADAPTERS = 32 };

/* A kind of node: its adapters, and the libfabric that it comes with. */
struct machine {
    const char *name, *profiles;
    int adapters;
    size_t bits_per_second;
    uint32_t version;
};

struct profile {
    const char *name, *provider, *fabric;
    uint64_t mode;
    int mr_mode;
    size_t key_size;
    const char *job_key; /* a variable that must be set */
    bool no_rma;
    bool takes_strangers; /* accepts messages from endpoints that are not in its address vector */
    bool has_shm;         /* takes on-node traffic itself unless it is told not to */
    bool reports_all;     /* gives entries that were not asked for, and progresses when its counter is read */
    bool completes_early; /* accepts FI_DELIVERY_COMPLETE and ignores it */
};

struct domain {
    struct fid_domain api;
    const struct profile *profile;
    int adapter;
    LIST_HEAD(, region) regions;
    int children;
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
    int users;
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
    size_t unsent, unanswered; /* fragments */
    int error;
};

struct endpoint {
    struct fid_ep api;
    struct domain *domain;
    struct address_vector *addresses;
    struct queue *queue;
    struct counter *counter;
    bool selective, enabled, shm_permitted;
    int socket, idle_polls;
    struct name name;
    struct operation transmits[TRANSMIT_DEPTH], receives[RECEIVE_DEPTH];
    STAILQ_HEAD(frames, frame) unexpected, replies;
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
    struct {
        atomic_long domains, bytes;
    } adapters[MOST_ADAPTERS];
} totals;

/* machines.c */
struct machine this_machine(void);

/* profiles.c */
const struct profile *profile_of(const struct fi_fabric_attr *fabric);

/* domain.c: the memory of an object that a domain holds */
void *adopt(struct domain *domain, size_t bytes);
int release(struct domain *domain, void *object);

/* regions.c */
extern struct fi_ops_mr region_calls;
struct region *check_local(struct domain *domain, void *descriptor, char *start, size_t bytes,
                           uint64_t access);
char *resolve_remote(struct domain *domain, struct fi_rma_iov target, uint64_t access);
void check_none_kept(struct domain *domain);

/* endpoint.c */
int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **opened, void *context);
void finish(struct endpoint *endpoint, struct operation *operation);

/* wire.c */
void open_wire(struct endpoint *endpoint);
void close_wire(struct endpoint *endpoint);
size_t fragments_of(size_t bytes);
void progress(struct endpoint *endpoint);
