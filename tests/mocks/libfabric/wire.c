/* Carries operations between processes over local datagram sockets. Operations leave in random
 * order, and a transfer's last fragment first. Writes lag behind sends, and messages and immediates are
 * reported in any order. Nothing arrives unless the target polls. */
#include "strict.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

enum { FRAGMENT = 48 << 10 };

struct header {
    uint64_t kind, serial, offset;
    struct fi_rma_iov target;
    struct name from;
    uint64_t data;
    bool is_reply, has_immediate;
    int error;
};

struct frame {
    TAILQ_ENTRY(frame) link;
    struct header header;
    size_t bytes;
    char data[];
};

/* A socket for each peer, since what a stopped one leaves unread counts against the sender's buffer. */
struct link {
    LIST_ENTRY(link) link;
    struct name peer;
    int socket;
};

static struct sockaddr_un address_of(const struct name *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, name->text, sizeof name->text);
    return address;
}

void open_wire(struct endpoint *endpoint) {
    unsigned long long unique;
    REQUIRE(getrandom(&unique, sizeof unique, 0) == sizeof unique, "the stand-in has no random numbers");
    snprintf(endpoint->name.text, sizeof endpoint->name.text, "strict-libfabric-%llx", unique);
    struct sockaddr_un address = address_of(&endpoint->name);
    endpoint->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    REQUIRE(!bind(endpoint->socket, (struct sockaddr *)&address, sizeof address),
            "the stand-in has no socket");
    TAILQ_INIT(&endpoint->unexpected);
    TAILQ_INIT(&endpoint->replies);
}

static void drop(struct frames *frames, struct frame *frame) {
    TAILQ_REMOVE(frames, frame, link);
    free(frame);
}

void close_wire(struct endpoint *endpoint) {
    for (struct frame *frame; (frame = TAILQ_FIRST(&endpoint->unexpected));)
        drop(&endpoint->unexpected, frame);
    for (struct frame *frame; (frame = TAILQ_FIRST(&endpoint->replies));)
        drop(&endpoint->replies, frame);
    for (struct link *link; (link = LIST_FIRST(&endpoint->links)); free(link)) {
        LIST_REMOVE(link, link);
        close(link->socket);
    }
    close(endpoint->socket);
}

static int socket_to(struct endpoint *endpoint, const struct name *peer) {
    struct link *link;
    LIST_FOREACH (link, &endpoint->links, link)
        if (!strcmp(link->peer.text, peer->text))
            return link->socket;
    link = malloc(sizeof *link);
    *link = (struct link){.peer = *peer, .socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    REQUIRE(link->socket >= 0, "the stand-in has no socket");
    LIST_INSERT_HEAD(&endpoint->links, link, link);
    return link->socket;
}

size_t fragments_of(size_t bytes) {
    return bytes ? (bytes + FRAGMENT - 1) / FRAGMENT : 1;
}

/* Returns 0 or an error number. */
static int transmit(struct endpoint *endpoint, const struct name *to, struct header header, void *data,
                    size_t bytes) {
    header.from = endpoint->name;
    struct sockaddr_un address = address_of(to);
    struct iovec pieces[] = {{&header, sizeof header}, {data, bytes}};
    struct msghdr message = {
        .msg_name = &address, .msg_namelen = sizeof address, .msg_iov = pieces, .msg_iovlen = 2};
    int error = sendmsg(socket_to(endpoint, to), &message, 0) < 0 ? errno : 0;
    REQUIRE(error != EFAULT, "a source buffer went away before its operation ended");
    return error;
}

static void keep(struct frames *frames, struct header header, const void *data, size_t bytes) {
    struct frame *frame = malloc(sizeof *frame + bytes);
    frame->header = header;
    frame->bytes = bytes;
    if (bytes)
        memcpy(frame->data, data, bytes);
    TAILQ_INSERT_TAIL(frames, frame, link);
}

/* Sends what the socket takes. A dead peer looks like a full one, as it does under rxm. */
void push(struct endpoint *endpoint, struct operation *operation) {
    if (is_made_to_fail(endpoint->domain->profile, "network") || is_down(endpoint->domain->adapter))
        return;
    while (operation->unsent) {
        size_t offset = (operation->unsent - 1) * FRAGMENT;
        size_t bytes = operation->bytes - offset < FRAGMENT ? operation->bytes - offset : FRAGMENT;
        struct header header = {.kind = operation->kind,
                                .serial = operation->serial,
                                .offset = offset,
                                .data = operation->data,
                                .has_immediate = !offset && operation->flags & FI_REMOTE_CQ_DATA,
                                .target = {operation->remote.addr + offset, bytes, operation->remote.key}};
        char buffer[FRAGMENT];
        size_t sent = operation->kind == FI_READ ? 0 : bytes;
        void *data = read_memory(operation->region, operation->local + offset, buffer, sent);
        if (transmit(endpoint, &operation->peer, header, data, sent))
            return;
        operation->unsent--;
    }
    bool awaits_delivery =
        operation->flags & FI_DELIVERY_COMPLETE && !endpoint->domain->profile->completes_early;
    if ((operation->kind == FI_SEND && !operation->is_held) || (operation->kind == FI_WRITE && !awaits_delivery))
        finish(endpoint, operation, (struct fi_cq_err_entry){.flags = operation->kind});
}

static void serve(struct endpoint *endpoint, struct header header, const char *data) {
    bool writes = header.kind == FI_WRITE;
    char *place = NULL, buffer[FRAGMENT];
    const struct region *region =
        resolve_remote(endpoint->domain, header.target, writes ? FI_REMOTE_WRITE : FI_REMOTE_READ, &place);
    if (place && writes)
        write_memory(region, place, data, header.target.len);
    else if (place)
        place = read_memory(region, place, buffer, header.target.len);
    if (place && header.has_immediate) {
        /* Nothing then holds senders back, and fi_efa(7) warns of an overflow. */
        REQUIRE(!endpoint->takes_unsolicited_writes, "unsolicited writes can overrun the completion queue");
        keep(&endpoint->unexpected, header, NULL, 0);
    }
    header.is_reply = true;
    header.error = place ? 0 : FI_EACCES;
    keep(&endpoint->replies, header, place, place && !writes ? header.target.len : 0);
}

static void take_reply(struct endpoint *endpoint, struct header header, const char *data, size_t bytes) {
    FOR_EACH_IN_USE (operation, endpoint->transmits) {
        if (operation->serial != header.serial)
            continue;
        write_memory(operation->region, operation->local + header.offset, data, bytes);
        operation->error = operation->error ?: header.error;
        if (!--operation->unanswered && !operation->is_held)
            finish(endpoint, operation, (struct fi_cq_err_entry){.flags = operation->kind});
    }
}

static void release_held_writes(struct endpoint *endpoint) {
    bool was_any_held = false;
    FOR_EACH_IN_USE (operation, endpoint->transmits) {
        was_any_held |= operation->is_held;
        operation->is_held = false;
        if (!operation->unanswered)
            finish(endpoint, operation, (struct fi_cq_err_entry){.flags = operation->kind});
    }
    totals.early_answers += was_any_held;
}

static bool knows(const struct endpoint *endpoint, const struct name *name) {
    for (size_t index = 0; index < endpoint->addresses->count; index++)
        if (!strcmp(endpoint->addresses->names[index].text, name->text))
            return true;
    return false;
}

static void pull(struct endpoint *endpoint) {
    char data[FRAGMENT];
    struct header header;
    struct iovec pieces[] = {{&header, sizeof header}, {data, sizeof data}};
    for (ssize_t bytes; (bytes = readv(endpoint->socket, pieces, 2) - (ssize_t)sizeof header) >= 0;) {
        const struct profile *profile = endpoint->domain->profile;
        /* efa inserts a stranger itself; efa-direct takes only its messages (fi_efa(7)). */
        bool may_be_stranger = profile->takes_strangers && (header.kind == FI_SEND || !profile->is_direct);
        REQUIRE(may_be_stranger || knows(endpoint, &header.from),
                "a sender is not yet in its target's address vector");
        if (header.kind == FI_SEND && memmem(data, bytes, "ANSWER", strlen("ANSWER")))
            release_held_writes(endpoint);
        if (header.is_reply)
            take_reply(endpoint, header, data, bytes);
        else if (header.kind == FI_SEND)
            keep(&endpoint->unexpected, header, data, bytes);
        else
            serve(endpoint, header, data);
    }
}

static void receive_into(struct endpoint *endpoint, struct operation *receive, const struct frame *frame) {
    struct fi_cq_err_entry report = {.op_context = receive->context, .flags = FI_RECV, .len = frame->bytes};
    REQUIRE(frame->bytes <= receive->bytes - receive->filled, "a message is larger than the receive buffers");
    memcpy(receive->local + receive->filled, frame->data, frame->bytes);
    if (receive->flags & FI_MULTI_RECV) {
        report.buf = receive->local + receive->filled;
        receive->filled += frame->bytes;
        bool is_full = receive->bytes - receive->filled < endpoint->least_room;
        /* A full buffer comes back with its last message, or in an entry of its own (fi_cq(3)). */
        if (!is_full || one_in(2)) {
            add_entry(endpoint->queue, report);
            report = (struct fi_cq_err_entry){0};
        }
        if (!is_full)
            return;
        report.flags |= FI_MULTI_RECV;
    }
    finish(endpoint, receive, report);
}

static struct operation *posted_receive(const struct endpoint *endpoint) {
    FOR_EACH_IN_USE (receive, endpoint->receives)
        return receive;
    return NULL;
}

/* Like the device, this holds back what finds no receive posted. */
static void report_arrivals(struct endpoint *endpoint) {
    struct frame *frame = TAILQ_FIRST(&endpoint->unexpected), *next;
    size_t room = endpoint->receives.depth;
    for (struct operation *receive; frame && endpoint->queue->count < room && (receive = posted_receive(endpoint));
         frame = next) {
        next = TAILQ_NEXT(frame, link);
        if (one_in(frame->header.has_immediate ? 2 : 8))
            continue;
        struct fi_cq_err_entry arrival = {.flags = FI_RMA | FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA,
                                          .len = frame->header.target.len,
                                          .data = frame->header.data};
        if (!frame->header.has_immediate)
            receive_into(endpoint, receive, frame);
        else if (endpoint->domain->profile->mode & FI_RX_CQ_DATA)
            finish(endpoint, receive, arrival);
        else
            add_entry(endpoint->queue, arrival);
        totals.arrivals += frame->header.has_immediate;
        drop(&endpoint->unexpected, frame);
    }
}

/* efa_base_ep_write_eq_error. */
static void raise_event(struct endpoint *endpoint) {
    REQUIRE(endpoint->events, "an error found no event queue, so the provider calls abort()");
    endpoint->events->error = FI_EIO;
}

/* Whether anything is left that an adapter would do by itself. */
bool has_work(const struct endpoint *endpoint) {
    FOR_EACH_IN_USE (operation, endpoint->transmits)
        if (operation->unsent)
            return true;
    return !TAILQ_EMPTY(&endpoint->unexpected) || !TAILQ_EMPTY(&endpoint->replies);
}

void progress(struct endpoint *endpoint) {
    FOR_EACH_IN_USE (operation, endpoint->transmits)
        if (operation->unsent && one_in(operation->kind == FI_WRITE ? 4 : 2))
            push(endpoint, operation);
    if (!is_down(endpoint->domain->adapter))
        pull(endpoint);
    if (!TAILQ_EMPTY(&endpoint->unexpected) && is_made_to_fail(endpoint->domain->profile, "event"))
        raise_event(endpoint);
    report_arrivals(endpoint);
    for (struct frame *reply = TAILQ_FIRST(&endpoint->replies), *next; reply; reply = next) {
        next = TAILQ_NEXT(reply, link);
        if (transmit(endpoint, &reply->header.from, reply->header, reply->data, reply->bytes) != EAGAIN)
            drop(&endpoint->replies, reply);
    }
}
