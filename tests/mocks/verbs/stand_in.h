/* A stand-in for libibverbs, for the rules of InfiniBand and of real adapters that Soft-RoCE does not have: partitions,
 * LIDs, subnets, mixed link layers and limited queues.
 *
 * Its devices are the directories of $SYSFS_PATH/class/infiniband. Each has one port, described in ports/1 by the files
 * that the kernel would have: link_layer, lid, gids/0 and pkeys/N. The files max_qp, max_cqe and max_srq_wr lower the
 * device's limits, and service_level and traffic_class name the only values that its switch passes.
 *
 * All objects live in one file, which every process maps at the same address and uses under one lock. A request is
 * carried out as it is posted, or else by whoever posts the receive that it waits for. So the stand-in says nothing
 * about speed, and a write is always visible by the time it completes, except in device memory.
 *
 * That is reached through ../device/adapter.h. TEST_VERBS_DEVICE_MEMORY says how it may be registered: "dma-buf" (the
 * default), "peermem" for ibv_reg_mr, or "none". A process that has moved any prints device_bytes=N as it ends. */
#ifndef STAND_IN_H
#define STAND_IN_H

#define _GNU_SOURCE
#include "../device/adapter.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr
#define UNUSED __attribute__((unused))

enum { PARTITION_KEYS = 8, FULL_MEMBER = 0x8000, MOST_INLINE = 256, READS_AT_ONCE = 16, ANY = -1 };

struct port {
    bool is_infiniband;
    int lid, max_qp, max_cqe, max_srq_wr, service_level, traffic_class;
    union ibv_gid gid;
    uint16_t keys[PARTITION_KEYS];
};

struct context {
    struct ibv_context verbs;
    struct ibv_device device;
    struct port port;
    pid_t process;
};

struct region {
    struct ibv_mr verbs;
    int access;
    bool is_live;
    /* The address by which requests name its first byte. */
    uint64_t start;
    /* For device memory, which starts `window_offset` bytes into it. */
    struct device_window *window;
    uint64_t window_offset;
};

struct channel {
    struct ibv_comp_channel verbs;
    struct ibv_cq *queue;
    char fifo[256];
};

struct completion {
    struct ibv_wc verbs;
    /* Polling it frees this many places of this send queue. */
    struct pair *sender;
    unsigned places;
};

struct completion_queue {
    struct ibv_cq verbs;
    bool is_armed;
    unsigned first, count;
    struct completion entries[];
};

struct receive {
    uint64_t id;
    struct ibv_sge span;
};

struct receive_queue {
    struct ibv_srq verbs;
    unsigned capacity, first, count;
    /* The queue pairs whose next request found this queue empty. */
    struct pair *waiting;
    struct receive entries[];
};

struct request {
    struct ibv_send_wr verbs;
    struct ibv_sge span;
    char inline_bytes[MOST_INLINE];
};

struct pair {
    struct ibv_qp verbs;
    struct ibv_qp_cap limits;
    struct ibv_qp_attr path;
    uint16_t partition_key;
    bool is_waiting;
    struct pair *next, *next_waiting;
    /* Requests not yet carried out; places taken; and requests carried out since the last completion. */
    unsigned first, count, places, unsignalled;
    struct request requests[];
};

/* What this process has done, for tests to read. They may also set the limit. */
extern struct ledger {
    size_t registrations, pinned, pin_limit, receiver_not_ready;
} stand_in_ledger;

/* The shared file. An object's number in it is its key or its queue pair number. */
struct pair **all_pairs(void);
void lock(void);
void unlock(void);
void *allocate(size_t bytes);
uint32_t number_of(const void *object);
void *numbered(uint32_t number);
__attribute__((noreturn)) void broken_rule(const char *rule);

/* The data path. The caller of the first two holds the lock. */
void carry_out(struct pair *pair);
void retry_waiting(struct receive_queue *queue);
extern const struct ibv_context_ops operations;

static inline struct context *context_of(struct ibv_context *context) { return (struct context *)context; }

#endif
