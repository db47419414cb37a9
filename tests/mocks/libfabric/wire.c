/* Carries operations between processes over local datagram sockets. Operations leave in random
 * order, and a transfer's last fragment first. Nothing arrives unless the target polls. */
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
    bool is_reply;
    int error;
};

struct frame {
    STAILQ_ENTRY(frame) link;
    struct header header;
    size_t bytes;
    char data[];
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
    STAILQ_INIT(&endpoint->unexpected);
    STAILQ_INIT(&endpoint->replies);
}

static void drop_first(struct frames *frames) {
    struct frame *frame = STAILQ_FIRST(frames);
    STAILQ_REMOVE_HEAD(frames, link);
    free(frame);
}

void close_wire(struct endpoint *endpoint) {
    while (!STAILQ_EMPTY(&endpoint->unexpected))
        drop_first(&endpoint->unexpected);
    while (!STAILQ_EMPTY(&endpoint->replies))
        drop_first(&endpoint->replies);
    close(endpoint->socket);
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
    int error = sendmsg(endpoint->socket, &message, 0) < 0 ? errno : 0;
    REQUIRE(error != EFAULT, "a source buffer went away before its operation ended");
    return error;
}

static void keep(struct frames *frames, struct header header, const void *data, size_t bytes) {
    struct frame *frame = malloc(sizeof *frame + bytes);
    frame->header = header;
    frame->bytes = bytes;
    if (bytes)
        memcpy(frame->data, data, bytes);
    STAILQ_INSERT_TAIL(frames, frame, link);
}

/* Sends what the socket takes. A dead peer looks like a full one, as it does under rxm. */
static void push(struct endpoint *endpoint, struct operation *operation) {
    if (is_made_to_fail(endpoint->domain->profile, "network") || is_down(endpoint->domain->adapter))
        return;
    while (operation->unsent) {
        size_t offset = (operation->unsent - 1) * FRAGMENT;
        size_t bytes = operation->bytes - offset < FRAGMENT ? operation->bytes - offset : FRAGMENT;
        struct header header = {.kind = operation->kind,
                                .serial = operation->serial,
                                .offset = offset,
                                .target = {operation->remote.addr + offset, bytes, operation->remote.key}};
        if (transmit(endpoint, &operation->peer, header, operation->local + offset,
                     operation->kind == FI_READ ? 0 : bytes))
            return;
        operation->unsent--;
    }
    bool awaits_delivery =
        operation->flags & FI_DELIVERY_COMPLETE && !endpoint->domain->profile->completes_early;
    if (operation->kind == FI_SEND || (operation->kind == FI_WRITE && !awaits_delivery))
        finish(endpoint, operation);
}

static void serve(struct endpoint *endpoint, struct header header, const char *data) {
    bool writes = header.kind == FI_WRITE;
    char *place = resolve_remote(endpoint->domain, header.target, writes ? FI_REMOTE_WRITE : FI_REMOTE_READ);
    if (place && writes)
        memcpy(place, data, header.target.len);
    header.is_reply = true;
    header.error = place ? 0 : FI_EACCES;
    keep(&endpoint->replies, header, place, place && !writes ? header.target.len : 0);
}

static void take_reply(struct endpoint *endpoint, struct header header, const char *data, size_t bytes) {
    for (struct operation *operation = endpoint->transmits; operation < endpoint->transmits + TRANSMIT_DEPTH;
         operation++) {
        if (!operation->kind || operation->serial != header.serial)
            continue;
        memcpy(operation->local + header.offset, data, bytes);
        operation->error = operation->error ?: header.error;
        if (!--operation->unanswered)
            finish(endpoint, operation);
    }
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
        bool may_be_stranger = header.kind == FI_SEND && endpoint->domain->profile->takes_strangers;
        REQUIRE(may_be_stranger || knows(endpoint, &header.from),
                "a sender is not yet in its target's address vector");
        if (header.is_reply)
            take_reply(endpoint, header, data, bytes);
        else if (header.kind == FI_SEND)
            keep(&endpoint->unexpected, header, data, bytes);
        else
            serve(endpoint, header, data);
    }
}

static void match_receives(struct endpoint *endpoint) {
    for (struct operation *receive = endpoint->receives; receive < endpoint->receives + RECEIVE_DEPTH;
         receive++) {
        struct frame *frame = STAILQ_FIRST(&endpoint->unexpected);
        if (!frame || !receive->kind)
            continue;
        REQUIRE(frame->bytes <= receive->bytes, "a message is larger than the receive buffers");
        memcpy(receive->local, frame->data, receive->bytes = frame->bytes);
        drop_first(&endpoint->unexpected);
        finish(endpoint, receive);
    }
}

void progress(struct endpoint *endpoint) {
    bool is_idle = !endpoint->queue->count;
    for (struct operation *operation = endpoint->transmits; operation < endpoint->transmits + TRANSMIT_DEPTH;
         operation++) {
        is_idle &= !operation->kind;
        if (operation->kind && operation->unsent && one_in(2))
            push(endpoint, operation);
    }
    endpoint->idle_polls = is_idle ? endpoint->idle_polls + 1 : 0;
    if (endpoint->idle_polls == 3)
        check_none_kept(endpoint->domain);
    if (!is_down(endpoint->domain->adapter))
        pull(endpoint);
    match_receives(endpoint);
    for (struct frame *reply; (reply = STAILQ_FIRST(&endpoint->replies));) {
        if (transmit(endpoint, &reply->header.from, reply->header, reply->data, reply->bytes) == EAGAIN)
            break;
        drop_first(&endpoint->replies);
    }
}
