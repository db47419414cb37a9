/* The endpoint: its set-up, the checks on each post, and completion. */
#include "strict.h"

/* Later than the headers that this may be built with. */
enum { OPT_SHARED_MEMORY_PERMITTED = 11, OPT_MAX_MSG_SIZE = 12, OPT_MAX_RMA_SIZE = 14 };
enum { OPT_EFA_EMULATED_READ = -(0xefa << 16) + 1, OPT_EFA_EMULATED_WRITE };
enum { SCRIBBLE = 0xa5 };

static size_t context_bytes(const struct endpoint *endpoint) {
    uint64_t mode = endpoint->domain->profile->mode;
    return mode & FI_CONTEXT2  ? sizeof(struct fi_context2)
           : mode & FI_CONTEXT ? sizeof(struct fi_context)
                               : 0;
}

static bool holds_context(const struct operation *table, size_t count, const void *context) {
    for (size_t index = 0; index < count; index++)
        if (table[index].kind && table[index].context == context)
            return true;
    return false;
}

static ssize_t post(struct fid_ep *api, struct operation operation, void *descriptor, fi_addr_t peer) {
    ENTER(api);
    static _Atomic uint64_t serial;
    struct endpoint *endpoint = (struct endpoint *)api;
    bool receives = operation.kind == FI_RECV;
    REQUIRE(endpoint->enabled, "a post came before fi_enable");
    REQUIRE(receives || peer < endpoint->addresses->count, "the target is not in the address vector");
    REQUIRE(operation.bytes <= (operation.kind == FI_SEND ? LARGEST_SEND : LARGEST_RMA),
            "an operation is too large");
    REQUIRE(!(operation.flags & (FI_INJECT | FI_FENCE)), "FI_INJECT and FI_FENCE are not offered");
    operation.region =
        check_local(endpoint->domain, descriptor, operation.local, operation.bytes, operation.kind);
    if (context_bytes(endpoint))
        REQUIRE(operation.context && !holds_context(endpoint->transmits, TRANSMIT_DEPTH, operation.context) &&
                    !holds_context(endpoint->receives, RECEIVE_DEPTH, operation.context),
                "an operation has no context of its own");
    struct operation *place = receives ? endpoint->receives : endpoint->transmits;
    struct operation *end = place + (receives ? RECEIVE_DEPTH : TRANSMIT_DEPTH);
    while (place < end && place->kind)
        place++;
    if (place == end || one_in(8))
        return -FI_EAGAIN;
    if (context_bytes(endpoint))
        memset(operation.context, SCRIBBLE, context_bytes(endpoint));
    if (operation.region)
        operation.region->users++;
    if (!receives)
        operation.peer = endpoint->addresses->names[peer];
    operation.serial = ++serial;
    operation.unsent = operation.unanswered = fragments_of(operation.bytes);
    if (operation.kind & (FI_READ | FI_WRITE)) {
        totals.reads_and_writes++;
        totals.adapters[endpoint->domain->adapter].bytes += operation.bytes;
    }
    *place = operation;
    return 0;
}

void finish(struct endpoint *endpoint, struct operation *operation) {
    for (size_t index = 0; index < context_bytes(endpoint); index++)
        REQUIRE(((unsigned char *)operation->context)[index] == SCRIBBLE,
                "a context was changed while it was lent");
    if (endpoint->counter && operation->kind & (FI_READ | FI_WRITE))
        ++*(operation->error ? &endpoint->counter->errors : &endpoint->counter->successes);
    if (operation->error || operation->kind == FI_RECV || !endpoint->selective ||
        operation->flags & FI_COMPLETION || endpoint->domain->profile->reports_all) {
        struct entry *entry = calloc(1, sizeof *entry);
        entry->report = (struct fi_cq_err_entry){.op_context = operation->context,
                                                 .flags = operation->kind,
                                                 .len = operation->bytes,
                                                 .err = operation->error};
        STAILQ_INSERT_TAIL(&endpoint->queue->entries, entry, link);
        REQUIRE(++endpoint->queue->count <= endpoint->queue->size, "the completion queue overran");
    }
    if (operation->region)
        operation->region->users--;
    operation->kind = 0;
}

static ssize_t post_receive(struct fid_ep *api, void *buffer, size_t bytes, void *descriptor, fi_addr_t from,
                            void *context) {
    return post(api, (struct operation){.kind = FI_RECV, .context = context, .local = buffer, .bytes = bytes},
                descriptor, from);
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

static int get_option(fid_t fid, int level, int name, void *value, size_t *bytes) {
    ENTER(fid);
    bool is_size = name == OPT_MAX_MSG_SIZE || name == OPT_MAX_RMA_SIZE;
    bool is_efa = !strcmp(((struct endpoint *)fid)->domain->profile->provider, "efa");
    if (level != FI_OPT_ENDPOINT || !is_efa ||
        !(is_size || name == OPT_EFA_EMULATED_READ || name == OPT_EFA_EMULATED_WRITE))
        return -FI_ENOPROTOOPT;
    REQUIRE(*bytes == (is_size ? sizeof(size_t) : sizeof(bool)), "an option has the wrong size");
    if (is_size)
        *(size_t *)value = name == OPT_MAX_MSG_SIZE ? LARGEST_SEND : LARGEST_RMA;
    else
        *(bool *)value = false;
    return 0;
}

static int set_option(fid_t fid, int level, int name, const void *value, size_t bytes) {
    ENTER(fid);
    struct endpoint *endpoint = (struct endpoint *)fid;
    REQUIRE(!endpoint->enabled, "an option was set after fi_enable");
    if (level != FI_OPT_ENDPOINT || name != OPT_SHARED_MEMORY_PERMITTED || bytes != sizeof(bool))
        return -FI_ENOPROTOOPT;
    endpoint->shm_permitted = *(const bool *)value;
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
    REQUIRE(!endpoint->shm_permitted, "the provider's own shm was left on");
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
        region->users = 0;
    }
    if (endpoint->addresses)
        endpoint->addresses->endpoint = NULL;
    if (endpoint->queue)
        endpoint->queue->endpoint = NULL;
    if (endpoint->counter)
        endpoint->counter->endpoint = NULL;
    close_wire(endpoint);
    return release(endpoint->domain, endpoint);
}

int open_endpoint(struct fid_domain *api, struct fi_info *info, struct fid_ep **opened, void *context) {
    ENTER(api);
    static struct fi_ops life = {.close = close_endpoint, .bind = bind_endpoint, .control = enable_endpoint};
    static struct fi_ops_ep options = {.getopt = get_option, .setopt = set_option};
    static struct fi_ops_cm names = {.getname = get_name};
    static struct fi_ops_msg messages = {.recv = post_receive, .sendmsg = post_send};
    static struct fi_ops_rma transfers = {.writemsg = post_write, .readmsg = post_read};
    struct domain *domain = (struct domain *)api;
    REQUIRE(profile_of(info->fabric_attr) == domain->profile,
            "an endpoint is of another fabric than its domain");
    if (is_made_to_fail(domain->profile, "fi_endpoint"))
        return -FI_EIO;
    struct endpoint *endpoint = adopt(domain, sizeof *endpoint);
    endpoint->api = (struct fid_ep){.fid = {FI_CLASS_EP, context, &life},
                                    .ops = &options,
                                    .cm = &names,
                                    .msg = &messages,
                                    .rma = &transfers};
    endpoint->domain = domain;
    endpoint->shm_permitted = domain->profile->has_shm;
    open_wire(endpoint);
    *opened = &endpoint->api;
    return 0;
}
