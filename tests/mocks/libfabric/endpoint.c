/* The endpoint: its set-up, the checks on each post, and completion. */
#include "strict.h"

enum { SCRIBBLE = 0xa5 };

static size_t context_bytes(const struct endpoint *endpoint) {
    uint64_t mode = endpoint->domain->profile->mode;
    return mode & FI_CONTEXT2  ? sizeof(struct fi_context2)
           : mode & FI_CONTEXT ? sizeof(struct fi_context)
                               : 0;
}

static bool holds_context(struct operations table, const void *context) {
    FOR_EACH_IN_USE (operation, table)
        if (operation->context == context)
            return true;
    return false;
}

static struct operation *find_room(struct operations *table) {
    while (table->end > table->start && !table->end[-1].kind)
        table->end--;
    for (struct operation *place = table->start; place < table->end; place++)
        if (!place->kind)
            return place;
    return table->end < table->start + table->depth ? table->end++ : NULL;
}

static void count(const struct endpoint *endpoint, const struct operation *operation) {
    if (operation->kind & (FI_READ | FI_WRITE)) {
        totals.reads_and_writes++;
        totals.adapters[endpoint->domain->adapter].bytes += operation->bytes;
    }
    totals.small_reads += operation->kind == FI_READ && operation->bytes <= 256;
    totals.emulated_writes +=
        operation->kind == FI_WRITE && this_machine().emulates_writes && operation->bytes < 64 << 10;
}

static void use_region(const struct operation *operation, int change) {
    struct region *region = operation->region;
    if (region)
        *(operation->kind & (FI_SEND | FI_RECV) ? &region->messages : &region->transfers) += change;
}

static void release_send(struct endpoint *endpoint, struct operation *send) {
    send->is_held = false;
    if (!send->unsent)
        finish(endpoint, send, (struct fi_cq_err_entry){.flags = FI_SEND});
}

static ssize_t post(struct fid_ep *api, struct operation operation, void *descriptor, fi_addr_t peer) {
    ENTER(api);
    static _Atomic uint64_t serial;
    struct endpoint *endpoint = (struct endpoint *)api;
    bool receives = operation.kind == FI_RECV;
    REQUIRE(endpoint->enabled, "a post came before fi_enable");
    REQUIRE(receives || peer < endpoint->addresses->count, "the target is not in the address vector");
    size_t largest_send = is_from(entered->profile, "tcp;ofi_rxm") ? 16 << 10 : LARGEST_SEND;
    REQUIRE(operation.bytes <= (operation.kind == FI_SEND ? largest_send : LARGEST_RMA),
            "an operation is too large");
    REQUIRE(!(operation.flags & (FI_INJECT | FI_FENCE)), "FI_INJECT and FI_FENCE are not offered");
    REQUIRE(!(operation.flags & FI_REMOTE_CQ_DATA) || (entered->profile->has_immediates && !(operation.data >> 32)),
            "an immediate is too wide, or the provider drops it");
    /* Each posted receive takes one of the list entries that the PEs of a node share (fi_cxi(7)). */
    REQUIRE(!receives || !is_from(entered->profile, "cxi") || operation.flags & FI_MULTI_RECV,
            "a receive is for one message alone");
    REQUIRE(!(operation.flags & FI_MULTI_RECV) || endpoint->least_room, "FI_OPT_MIN_MULTI_RECV was not set");
    operation.region =
        check_local(endpoint->domain, descriptor, operation.local, operation.bytes, operation.kind);
    check_device_transfer(endpoint, &operation);
    if (context_bytes(endpoint))
        REQUIRE(operation.context && !holds_context(endpoint->transmits, operation.context) &&
                    !holds_context(endpoint->receives, operation.context),
                "an operation has no context of its own");
    struct operation *place = find_room(receives ? &endpoint->receives : &endpoint->transmits);
    if (!place || one_in(8))
        return -FI_EAGAIN;
    if (context_bytes(endpoint))
        memset(operation.context, SCRIBBLE, context_bytes(endpoint));
    use_region(&operation, 1);
    if (!receives)
        operation.peer = endpoint->addresses->names[peer];
    operation.serial = ++serial;
    operation.unsent = operation.unanswered = fragments_of(operation.bytes);
    operation.is_held = operation.kind == FI_WRITE && is_made_to_fail(entered->profile, "completions");
    if (operation.kind == FI_SEND) {
        FOR_EACH_IN_USE (earlier, endpoint->transmits)
            if (earlier->kind == FI_SEND && earlier->is_held)
                release_send(endpoint, earlier);
        operation.is_held = is_made_to_fail(entered->profile, "last-send");
    }
    count(endpoint, &operation);
    *place = operation;
    if (!receives && getenv("TEST_STRICT_PROMPT"))
        push(endpoint, place);
    return 0;
}

/* Ends an operation. `report` holds what its entry says beyond the context and the error. */
void finish(struct endpoint *endpoint, struct operation *operation, struct fi_cq_err_entry report) {
    for (size_t index = 0; index < context_bytes(endpoint); index++)
        REQUIRE(((unsigned char *)operation->context)[index] == SCRIBBLE,
                "a context was changed while it was lent");
    if (endpoint->counter && operation->kind & (FI_READ | FI_WRITE))
        ++*(operation->error ? &endpoint->counter->errors : &endpoint->counter->successes);
    if (operation->error || operation->kind == FI_RECV || !endpoint->selective ||
        operation->flags & FI_COMPLETION || endpoint->domain->profile->reports_all) {
        report.op_context = operation->context;
        report.err = operation->error;
        add_entry(endpoint->queue, report);
    }
    use_region(operation, -1);
    operation->kind = 0;
}

static ssize_t post_receive(struct fid_ep *api, void *buffer, size_t bytes, void *descriptor, fi_addr_t from,
                            void *context) {
    return post(api, (struct operation){.kind = FI_RECV, .context = context, .local = buffer, .bytes = bytes},
                descriptor, from);
}

static ssize_t post_receive_with_flags(struct fid_ep *api, const struct fi_msg *message, uint64_t flags) {
    REQUIRE(message->iov_count == 1, "a receive has several pieces");
    struct operation receive = {.kind = FI_RECV,
                                .flags = flags,
                                .context = message->context,
                                .local = message->msg_iov->iov_base,
                                .bytes = message->msg_iov->iov_len};
    return post(api, receive, message->desc ? *message->desc : NULL, message->addr);
}

static ssize_t post_send(struct fid_ep *api, const struct fi_msg *message, uint64_t flags) {
    REQUIRE(message->iov_count == 1, "a send has several pieces");
    struct operation send = {.kind = FI_SEND,
                             .flags = flags,
                             .context = message->context,
                             .local = message->msg_iov->iov_base,
                             .bytes = message->msg_iov->iov_len};
    return post(api, send, message->desc ? *message->desc : NULL, message->addr);
}

static ssize_t post_rma(struct fid_ep *api, const struct fi_msg_rma *message, uint64_t flags, uint64_t kind) {
    REQUIRE(message->iov_count == 1 && message->rma_iov_count == 1 &&
                message->msg_iov->iov_len == message->rma_iov->len,
            "a transfer has several pieces, or two lengths");
    struct operation transfer = {.kind = kind,
                                 .flags = flags,
                                 .context = message->context,
                                 .remote = *message->rma_iov,
                                 .data = message->data,
                                 .local = message->msg_iov->iov_base,
                                 .bytes = message->msg_iov->iov_len};
    return post(api, transfer, message->desc ? *message->desc : NULL, message->addr);
}

static ssize_t post_write(struct fid_ep *api, const struct fi_msg_rma *message, uint64_t flags) {
    return post_rma(api, message, flags, FI_WRITE);
}

static ssize_t post_read(struct fid_ep *api, const struct fi_msg_rma *message, uint64_t flags) {
    return post_rma(api, message, flags, FI_READ);
}

static int get_name(fid_t fid, void *name, size_t *bytes) {
    ENTER(fid);
    struct endpoint *endpoint = (struct endpoint *)fid;
    REQUIRE(endpoint->enabled && *bytes >= sizeof endpoint->name, "fi_getname came too early or had no room");
    if (is_made_to_fail(endpoint->domain->profile, "fi_getname"))
        return -FI_EIO;
    memcpy(name, &endpoint->name, *bytes = sizeof endpoint->name);
    return 0;
}

static int bind_endpoint(struct fid *fid, struct fid *other, uint64_t flags) {
    ENTER(fid);
    struct endpoint *endpoint = (struct endpoint *)fid;
    REQUIRE(!endpoint->enabled, "fi_ep_bind came after fi_enable");
    if (is_made_to_fail(endpoint->domain->profile, "fi_ep_bind"))
        return -FI_EIO;
    if (other->fclass == FI_CLASS_AV) {
        (endpoint->addresses = (struct address_vector *)other)->endpoint = endpoint;
    } else if (other->fclass == FI_CLASS_EQ) {
        (endpoint->events = (struct event_queue *)other)->endpoint = endpoint;
    } else if (other->fclass == FI_CLASS_CNTR) {
        REQUIRE(flags == (FI_READ | FI_WRITE), "the stand-in counts reads and writes, together");
        (endpoint->counter = (struct counter *)other)->endpoint = endpoint;
    } else {
        (endpoint->queue = (struct queue *)other)->endpoint = endpoint;
        endpoint->selective |= flags & FI_TRANSMIT && flags & FI_SELECTIVE_COMPLETION;
    }
    return 0;
}

static int enable_endpoint(struct fid *fid, int command, void *argument) {
    ENTER(fid);
    struct endpoint *endpoint = (struct endpoint *)fid;
    REQUIRE(command == FI_ENABLE && !argument && endpoint->addresses && endpoint->queue,
            "fi_enable came before fi_ep_bind");
    check_options(endpoint);
    if (is_made_to_fail(endpoint->domain->profile, "fi_enable"))
        return -FI_EIO;
    endpoint->enabled = true;
    return 0;
}

static int close_endpoint(struct fid *fid) {
    ENTER(fid);
    struct endpoint *endpoint = (struct endpoint *)fid;
    struct region *region;
    LIST_FOREACH (region, &endpoint->domain->regions, link) {
        REQUIRE(region->endpoint != endpoint, "an endpoint was closed before a region that is bound to it");
        region->transfers = region->messages = 0;
    }
    if (endpoint->addresses)
        endpoint->addresses->endpoint = NULL;
    if (endpoint->queue)
        endpoint->queue->endpoint = NULL;
    if (endpoint->counter)
        endpoint->counter->endpoint = NULL;
    if (endpoint->events)
        endpoint->events->endpoint = NULL;
    close_wire(endpoint);
    free(endpoint->transmits.start);
    free(endpoint->receives.start);
    return release(endpoint->domain, endpoint);
}

static struct operations new_table(size_t depth) {
    struct operation *start = calloc(depth, sizeof *start);
    return (struct operations){start, start, depth};
}

int open_endpoint(struct fid_domain *api, struct fi_info *info, struct fid_ep **opened, void *context) {
    ENTER(api);
    static struct fi_ops life = {.close = close_endpoint, .bind = bind_endpoint, .control = enable_endpoint};
    static struct fi_ops_cm names = {.getname = get_name};
    static struct fi_ops_msg messages = {
        .recv = post_receive, .recvmsg = post_receive_with_flags, .sendmsg = post_send};
    static struct fi_ops_rma transfers = {.writemsg = post_write, .readmsg = post_read};
    struct domain *domain = (struct domain *)api;
    REQUIRE(profile_of(info->fabric_attr) == domain->profile,
            "an endpoint is of another fabric than its domain");
    if (is_made_to_fail(domain->profile, "fi_endpoint"))
        return -FI_EIO;
    struct endpoint *endpoint = adopt(domain, sizeof *endpoint);
    endpoint->api = (struct fid_ep){.fid = {FI_CLASS_EP, context, &life},
                                    .ops = &endpoint_options,
                                    .cm = &names,
                                    .msg = &messages,
                                    .rma = &transfers};
    endpoint->domain = domain;
    endpoint->capabilities = info->caps;
    endpoint->shm_permitted = domain->profile->has_shm && info->caps & FI_LOCAL_COMM;
    endpoint->may_call_cuda = true;
    endpoint->takes_unsolicited_writes = is_from(endpoint->domain->profile, "efa") && !this_machine().emulates_writes;
    endpoint->transmits = new_table(info->tx_attr->size);
    endpoint->receives = new_table(info->rx_attr->size);
    open_wire(endpoint);
    *opened = &endpoint->api;
    return 0;
}
