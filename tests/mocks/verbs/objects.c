/* Making and destroying regions and queues, within the limits of the device and of locked memory. */
#include "stand_in.h"

#include <fcntl.h>
#include <sys/stat.h>

struct ledger stand_in_ledger = {.pin_limit = SIZE_MAX};

static bool pin(size_t bytes) {
    if (__atomic_add_fetch(&stand_in_ledger.pinned, bytes, __ATOMIC_RELAXED) <= stand_in_ledger.pin_limit) return true;
    __atomic_sub_fetch(&stand_in_ledger.pinned, bytes, __ATOMIC_RELAXED);
    return false;
}

static int unpin(size_t bytes) {
    __atomic_sub_fetch(&stand_in_ledger.pinned, bytes, __ATOMIC_RELAXED);
    return 0;
}

static void *refuse(int cause) {
    errno = cause;
    return NULL;
}

static size_t power_of_two(size_t least) {
    size_t power = 1;
    while (power < least) power *= 2;
    return power;
}

/* Queues pin as much as those of the mlx5 driver do. */
static size_t completion_bytes(size_t entries) { return 64 * power_of_two(entries + 1); }
static size_t receive_bytes(size_t entries) { return 32 * power_of_two(entries + 1); }
static size_t send_bytes(const struct ibv_qp_cap *limits) {
    return power_of_two(limits->max_send_wr * ((192 + 4 + limits->max_inline_data + 63) / 64 * 64));
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct ibv_pd *domain = allocate(sizeof *domain);
    domain->context = context;
    return domain;
}

int ibv_dealloc_pd(UNUSED struct ibv_pd *domain) { return 0; }

/* `window` is null for host memory. */
static struct region *add_region(struct ibv_pd *domain, void *start, size_t bytes, int access,
                                 const struct device_window *window) {
    if (access & IBV_ACCESS_RELAXED_ORDERING) broken_rule("relaxed ordering lets writes pass each other");
    __atomic_add_fetch(&stand_in_ledger.registrations, 1, __ATOMIC_RELAXED);
    if (!window && !pin(bytes)) return refuse(ENOMEM);
    struct region *region = allocate(sizeof *region);
    uint32_t key = number_of(region);
    *region = (struct region){{domain->context, domain, start, bytes, 0, key, key}, access, true, (uintptr_t)start, NULL, 0};
    if (window) region->window = memcpy(allocate(sizeof *window), window, sizeof *window);
    return region;
}

static bool reaches_device_by(const char *way) { return !strcmp(getenv("TEST_VERBS_DEVICE_MEMORY") ?: "dma-buf", way); }

struct ibv_mr *ibv_reg_mr(struct ibv_pd *domain, void *start, size_t bytes, int access) {
    struct device_window window;
    enum memory_kind kind = window_at(start, bytes, &window);
    if (kind != HOST_MEMORY && (kind != CUDA_MEMORY || !reaches_device_by("peermem"))) return refuse(EFAULT);
    return (struct ibv_mr *)add_region(domain, start, bytes, access, kind == HOST_MEMORY ? NULL : &window);
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *domain, uint64_t offset, size_t bytes, uint64_t address, int descriptor,
                                 int access) {
    struct device_window window;
    if (!reaches_device_by("dma-buf")) return refuse(EOPNOTSUPP);
    if (!window_of_dma_buf(descriptor, &window)) return refuse(EBADF);
    if ((offset ^ address) % getpagesize() || offset + bytes > window_bytes(&window)) return refuse(EINVAL);
    /* As in libibverbs, the region's `addr` is the offset. */
    struct region *region = add_region(domain, (void *)offset, bytes, access, &window);
    region->start = address;
    region->window_offset = offset;
    return &region->verbs;
}

int ibv_dereg_mr(struct ibv_mr *region) {
    lock();
    ((struct region *)region)->is_live = false;
    unlock();
    return unpin(((struct region *)region)->window ? 0 : region->length);
}

struct ibv_comp_channel *ibv_create_comp_channel(UNUSED struct ibv_context *context) {
    struct channel *channel = allocate(sizeof *channel);
    snprintf(channel->fifo, sizeof channel->fifo, "%s/channel%u", getenv("SYSFS_PATH"), number_of(channel));
    mkfifo(channel->fifo, 0600);
    channel->verbs.fd = open(channel->fifo, O_RDWR | O_CLOEXEC);
    return channel->verbs.fd < 0 ? NULL : &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { return close(channel->fd); }

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **queue, UNUSED void **tag) {
    char event;
    *queue = ((struct channel *)channel)->queue;
    return read(channel->fd, &event, 1) == 1 ? 0 : -1;
}

void ibv_ack_cq_events(UNUSED struct ibv_cq *queue, UNUSED unsigned count) {}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, UNUSED void *tag,
                             struct ibv_comp_channel *channel, UNUSED int vector) {
    struct ibv_device_attr device;
    ibv_query_device(context, &device);
    if (entries > device.max_cqe) return refuse(EINVAL);
    if (!pin(completion_bytes(entries))) return refuse(ENOMEM);
    struct completion_queue *queue = allocate(sizeof *queue + entries * sizeof *queue->entries);
    queue->verbs = (struct ibv_cq){.context = context, .channel = channel, .cqe = entries};
    return ((struct channel *)channel)->queue = &queue->verbs;
}

int ibv_destroy_cq(struct ibv_cq *queue) { return unpin(completion_bytes(queue->cqe)); }

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *wanted) {
    struct ibv_device_attr device;
    ibv_query_device(domain->context, &device);
    unsigned entries = wanted->attr.max_wr;
    if (entries > (unsigned)device.max_srq_wr) return refuse(EINVAL);
    if (!pin(receive_bytes(entries))) return refuse(ENOMEM);
    struct receive_queue *queue = allocate(sizeof *queue + entries * sizeof *queue->entries);
    queue->verbs = (struct ibv_srq){.context = domain->context, .pd = domain};
    queue->capacity = entries;
    return &queue->verbs;
}

int ibv_destroy_srq(struct ibv_srq *queue) { return unpin(receive_bytes(((struct receive_queue *)queue)->capacity)); }

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted) {
    if (wanted->qp_type != IBV_QPT_RC || !wanted->srq || wanted->cap.max_inline_data > MOST_INLINE) return refuse(EINVAL);
    const struct context *context = context_of(domain->context);
    lock();
    int count = 0;
    for (struct pair *other = *all_pairs(); other; other = other->next)
        count += strcmp(other->verbs.context->device->name, context->device.name) == 0;
    if (count >= context->port.max_qp || !pin(send_bytes(&wanted->cap))) return unlock(), refuse(ENOMEM);
    struct pair *pair = allocate(sizeof *pair + wanted->cap.max_send_wr * sizeof *pair->requests);
    pair->verbs = (struct ibv_qp){.context = domain->context, .pd = domain, .send_cq = wanted->send_cq,
                                  .recv_cq = wanted->recv_cq, .srq = wanted->srq, .qp_num = number_of(pair)};
    pair->limits = wanted->cap;
    pair->next = *all_pairs();
    *all_pairs() = pair;
    unlock();
    return &pair->verbs;
}

int ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attributes, UNUSED int mask) {
    struct pair *pair = (struct pair *)verbs;
    const struct port *port = &context_of(verbs->context)->port;
    enum ibv_qp_state state = attributes->qp_state;
    if (state != IBV_QPS_ERR && state != verbs->state + 1) return EINVAL;
    if (state == IBV_QPS_INIT && attributes->pkey_index >= PARTITION_KEYS) return EINVAL;
    if (state == IBV_QPS_RTR && !port->is_infiniband && !attributes->ah_attr.is_global) return EINVAL;
    if (attributes->max_rd_atomic > READS_AT_ONCE || attributes->max_dest_rd_atomic > READS_AT_ONCE) return EINVAL;
    lock();
    if (state == IBV_QPS_INIT) pair->partition_key = port->keys[attributes->pkey_index];
    if (state == IBV_QPS_RTR) pair->path = *attributes;
    verbs->state = state;
    carry_out(pair);
    unlock();
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *verbs) {
    struct pair *pair = (struct pair *)verbs, **link = all_pairs();
    lock();
    while (*link != pair) link = &(*link)->next;
    *link = pair->next;
    verbs->state = IBV_QPS_RESET;
    pair->count = 0;
    retry_waiting((struct receive_queue *)verbs->srq);
    unlock();
    return unpin(send_bytes(&pair->limits));
}
