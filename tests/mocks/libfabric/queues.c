/* The completion queue, sleeping on it, and the event queue. */
#include "strict.h"

#include <sys/epoll.h>
#include <unistd.h>

void add_entry(struct queue *queue, struct fi_cq_err_entry report) {
    struct entry *entry = malloc(sizeof *entry);
    entry->report = report;
    STAILQ_INSERT_TAIL(&queue->entries, entry, link);
    REQUIRE(++queue->count <= queue->size, "the completion queue overran");
}

static struct fi_cq_err_entry take_entry(struct queue *queue) {
    struct entry *entry = STAILQ_FIRST(&queue->entries);
    struct fi_cq_err_entry report = entry->report;
    STAILQ_REMOVE_HEAD(&queue->entries, link);
    queue->count--;
    free(entry);
    return report;
}

static ssize_t read_queue(struct fid_cq *api, void *buffer, size_t room) {
    ENTER(api);
    struct queue *queue = (struct queue *)api;
    progress(queue->endpoint);
    size_t count = 0;
    while (count < room && queue->count && !STAILQ_FIRST(&queue->entries)->report.err) {
        struct fi_cq_err_entry report = take_entry(queue);
        ((struct fi_cq_data_entry *)buffer)[count++] =
            (struct fi_cq_data_entry){report.op_context, report.flags, report.len, report.buf, report.data};
    }
    return count ? (ssize_t)count : queue->count ? -FI_EAVAIL : -FI_EAGAIN;
}

static ssize_t read_error(struct fid_cq *api, struct fi_cq_err_entry *report, uint64_t flags) {
    ENTER(api);
    struct queue *queue = (struct queue *)api;
    if (flags || !queue->count || !STAILQ_FIRST(&queue->entries)->report.err)
        return -FI_EAGAIN;
    *report = take_entry(queue);
    /* From API 1.20 on, src_addr follows. */
    if (entered->api_version >= FI_VERSION(1, 20))
        *(fi_addr_t *)(&report->err_data_size + 1) = FI_ADDR_NOTAVAIL;
    return 1;
}

static int close_queue(struct fid *fid) {
    ENTER(fid);
    struct queue *queue = (struct queue *)fid;
    REQUIRE(!queue->endpoint, "a queue was closed before its endpoint");
    while (queue->count)
        take_entry(queue);
    if (queue->descriptor >= 0)
        close(queue->descriptor);
    return release(queue->domain, queue);
}

static int control_queue(struct fid *fid, int command, void *argument) {
    ENTER(fid);
    int descriptor = ((struct queue *)fid)->descriptor;
    if (command != FI_GETWAIT || descriptor < 0)
        return -FI_ENODATA;
    *(int *)argument = descriptor;
    return 0;
}

int open_queue(struct fid_domain *api, struct fi_cq_attr *attributes, struct fid_cq **opened, void *context) {
    ENTER(api);
    static struct fi_ops life = {.close = close_queue, .control = control_queue};
    static struct fi_ops_cq calls = {.read = read_queue, .readerr = read_error};
    struct domain *domain = (struct domain *)api;
    uint32_t wakes_from = domain->profile->wakes_from;
    bool wakes = attributes->wait_obj == FI_WAIT_FD && wakes_from && fi_version() >= wakes_from;
    if ((attributes->wait_obj != FI_WAIT_NONE && !wakes) || attributes->format != FI_CQ_FORMAT_DATA)
        return -FI_ENOSYS;
    if (is_made_to_fail(domain->profile, "fi_cq_open"))
        return -FI_ENOMEM;
    struct queue *queue = adopt(domain, sizeof *queue);
    *queue = (struct queue){{{FI_CLASS_CQ, context, &life}, &calls},
                            .domain = domain,
                            .size = attributes->size ?: SIZE_MAX,
                            .descriptor = wakes ? epoll_create1(EPOLL_CLOEXEC) : -1};
    STAILQ_INIT(&queue->entries);
    *opened = &queue->api;
    return 0;
}

int try_wait(struct fid_fabric *fabric, struct fid **queues, int count) {
    ENTER(*queues);
    struct queue *queue = (struct queue *)*queues;
    REQUIRE(fabric && count == 1 && queue->descriptor >= 0, "fi_trywait was given no queue with a descriptor");
    /* Only fi_cq_sread drains and arms that descriptor (efa_rdm_cq_poll_events). */
    REQUIRE(strcmp(entered->profile->name, "efa"), "efa's descriptor stays ready for ever under fi_trywait");
    /* The descriptor is silent until it has been armed. */
    epoll_ctl(queue->descriptor, EPOLL_CTL_ADD, queue->endpoint->socket, &(struct epoll_event){.events = EPOLLIN});
    return queue->count || has_work(queue->endpoint) ? -FI_EAGAIN : 0;
}

static ssize_t read_event(struct fid_eq *api, uint32_t *event, void *buffer, size_t bytes, uint64_t flags) {
    (void)event, (void)buffer, (void)bytes, (void)flags;
    return ((struct event_queue *)api)->error ? -FI_EAVAIL : -FI_EAGAIN;
}

static ssize_t read_event_error(struct fid_eq *api, struct fi_eq_err_entry *report, uint64_t flags) {
    struct event_queue *events = (struct event_queue *)api;
    if (!events->error || flags)
        return -FI_EAGAIN;
    *report = (struct fi_eq_err_entry){.err = events->error, .prov_errno = 4113};
    events->error = 0;
    return sizeof *report;
}

static int close_event_queue(struct fid *fid) {
    REQUIRE(!((struct event_queue *)fid)->endpoint, "an event queue was closed before its endpoint");
    totals.objects--;
    free(fid);
    return 0;
}

int open_event_queue(struct fid_fabric *fabric, struct fi_eq_attr *attributes, struct fid_eq **opened,
                     void *context) {
    static struct fi_ops life = {.close = close_event_queue};
    static struct fi_ops_eq calls = {.read = read_event, .readerr = read_event_error};
    REQUIRE(fabric && attributes->wait_obj == FI_WAIT_NONE, "the stand-in's event queue has no wait object");
    struct event_queue *events = malloc(sizeof *events);
    *events = (struct event_queue){.api = {{FI_CLASS_EQ, context, &life}, &calls}};
    totals.objects++;
    *opened = &events->api;
    return 0;
}
