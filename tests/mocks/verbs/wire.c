/* Posting, delivery and completion. */
#include "stand_in.h"

#include <fcntl.h>
#include <sys/uio.h>

static void complete(struct ibv_cq *verbs, struct completion completion) {
    struct completion_queue *queue = (struct completion_queue *)verbs;
    if (queue->count == (unsigned)verbs->cqe) broken_rule("a completion queue overran");
    queue->entries[(queue->first + queue->count++) % verbs->cqe] = completion;
    if (!queue->is_armed) return;
    queue->is_armed = false;
    int fifo = open(((struct channel *)verbs->channel)->fifo, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (write(fifo, "", 1) != 1) broken_rule("cannot wake a process");
    close(fifo);
}

/* Whether the switches would pass a packet, and its target accept it. */
static bool reaches(const struct pair *from, const struct pair *to) {
    if (to->verbs.state != IBV_QPS_RTR && to->verbs.state != IBV_QPS_RTS) return false;
    const struct port *near = &context_of(from->verbs.context)->port, *far = &context_of(to->verbs.context)->port;
    const struct ibv_ah_attr *path = &from->path.ah_attr;
    if (to->path.dest_qp_num != from->verbs.qp_num || near->is_infiniband != far->is_infiniband) return false;
    if (near->service_level != ANY && path->sl != near->service_level) return false;
    if (near->traffic_class != ANY && path->grh.traffic_class != near->traffic_class) return false;
    if (!near->is_infiniband) return memcmp(&path->grh.dgid, &far->gid, sizeof far->gid) == 0;
    return path->dlid == far->lid && near->gid.global.subnet_prefix == far->gid.global.subnet_prefix &&
           (from->partition_key | FULL_MEMBER) == (to->partition_key | FULL_MEMBER) &&
           (from->partition_key | to->partition_key) & FULL_MEMBER;
}

static bool allows(const struct pair *pair, struct ibv_sge span, int access) {
    const struct region *region = numbered(span.lkey);
    uintptr_t start = region->start;
    return span.length == 0 || (region->verbs.pd == pair->verbs.pd && region->is_live && !(access & ~region->access) &&
                                start <= span.addr && span.addr + span.length <= start + region->verbs.length);
}

static size_t device_bytes;

__attribute__((destructor)) static void print_totals(void) {
    if (device_bytes) fprintf(stderr, "verbs stand-in: device_bytes=%zu\n", device_bytes);
}

/* Copies between `bytes` and the memory of the queue pair's process. It fails if that process has ended. */
static bool copy(__typeof__(process_vm_readv) *call, const struct pair *pair, struct ibv_sge at, void *bytes,
                 size_t count) {
    const struct region *region = numbered(at.lkey);
    if (count && region->window) {
        uint64_t offset = region->window_offset + (at.addr - region->start);
        device_bytes += count;
        return window_transfer(call == process_vm_writev, region->window, offset, bytes, count);
    }
    struct iovec here = {bytes, count}, there = {(void *)at.addr, count};
    return call(context_of(pair->verbs.context)->process, &here, 1, &there, 1, 0) == (ssize_t)count;
}

static bool consumes_receive(const struct ibv_send_wr *work) {
    return work->opcode == IBV_WR_SEND || work->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static enum ibv_wc_status deliver(struct pair *from, struct pair *to, struct request *request, void *bytes) {
    const struct ibv_send_wr *work = &request->verbs;
    struct ibv_sge local = request->span, remote = {work->wr.rdma.remote_addr, local.length, work->wr.rdma.rkey};
    bool is_atomic = work->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || work->opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
    bool fetches = is_atomic || work->opcode == IBV_WR_RDMA_READ, is_inline = work->send_flags & IBV_SEND_INLINE;
    int access = is_atomic ? IBV_ACCESS_REMOTE_ATOMIC : fetches ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    struct receive_queue *queue = (struct receive_queue *)to->verbs.srq;
    const struct receive *receive = &queue->entries[queue->first];
    if (!is_inline && !allows(from, local, fetches ? IBV_ACCESS_LOCAL_WRITE : 0))
        broken_rule("a local buffer is not registered");
    if (is_atomic) remote.lkey = work->wr.atomic.rkey;
    if (work->opcode == IBV_WR_SEND) {
        if (local.length > receive->span.length) broken_rule("a message is longer than its receive");
        remote = receive->span;
        access = IBV_ACCESS_LOCAL_WRITE;
    }
    if (!allows(to, remote, access)) return IBV_WC_REM_ACCESS_ERR;

    if (is_inline) bytes = request->inline_bytes;
    else if (!copy(process_vm_readv, fetches ? to : from, fetches ? remote : local, bytes, local.length))
        return IBV_WC_RETRY_EXC_ERR;
    if (!copy(process_vm_writev, fetches ? from : to, fetches ? local : remote, bytes, local.length))
        return IBV_WC_RETRY_EXC_ERR;
    if (is_atomic) {
        uint64_t word = *(uint64_t *)bytes, operand = work->wr.atomic.compare_add;
        if (work->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) word += operand;
        else if (word == operand) word = work->wr.atomic.swap;
        copy(process_vm_writev, to, remote, &word, sizeof word);
    }
    if (consumes_receive(work)) {
        struct ibv_wc arrival = {.wr_id = receive->id, .byte_len = local.length, .imm_data = work->imm_data};
        arrival.opcode = work->opcode == IBV_WR_SEND ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM;
        queue->first = (queue->first + 1) % queue->capacity;
        queue->count--;
        complete(to->verbs.recv_cq, (struct completion){.verbs = arrival});
    }
    return IBV_WC_SUCCESS;
}

void carry_out(struct pair *pair) {
    for (; pair->count > 0; pair->count--, pair->first = (pair->first + 1) % pair->limits.max_send_wr) {
        struct request *request = &pair->requests[pair->first];
        struct pair *target = numbered(pair->path.dest_qp_num);
        struct receive_queue *queue = (struct receive_queue *)target->verbs.srq;
        enum ibv_wc_status status;
        if (pair->verbs.state == IBV_QPS_ERR) {
            status = IBV_WC_WR_FLUSH_ERR;
        } else if (!reaches(pair, target) || !reaches(target, pair)) {
            status = IBV_WC_RETRY_EXC_ERR;
        } else if (consumes_receive(&request->verbs) && queue->count == 0) {
            if (pair->is_waiting) return;
            stand_in_ledger.receiver_not_ready++;
            pair->is_waiting = true;
            pair->next_waiting = queue->waiting;
            queue->waiting = pair;
            return;
        } else {
            void *bytes = malloc(request->span.length + 1);
            status = deliver(pair, target, request, bytes);
            free(bytes);
        }
        pair->unsignalled++;
        if (status != IBV_WC_SUCCESS) pair->verbs.state = IBV_QPS_ERR;
        else if (!(request->verbs.send_flags & IBV_SEND_SIGNALED)) continue;
        struct ibv_wc outcome = {.wr_id = request->verbs.wr_id, .status = status};
        complete(pair->verbs.send_cq, (struct completion){outcome, pair, pair->unsignalled});
        pair->unsignalled = 0;
    }
}

void retry_waiting(struct receive_queue *queue) {
    struct pair *next = queue->waiting;
    queue->waiting = NULL;
    while (next) {
        struct pair *pair = next;
        next = pair->next_waiting;
        pair->is_waiting = false;
        carry_out(pair);
    }
}

static int post_send(struct ibv_qp *verbs, struct ibv_send_wr *work, UNUSED struct ibv_send_wr **refused) {
    struct pair *pair = (struct pair *)verbs;
    lock();
    if (verbs->state < IBV_QPS_RTS) broken_rule("a queue pair is not ready to send");
    for (; work; work = work->next) {
        if (pair->places++ == pair->limits.max_send_wr) broken_rule("a send queue overran");
        struct request *request = &pair->requests[(pair->first + pair->count++) % pair->limits.max_send_wr];
        request->verbs = *work;
        request->span = work->num_sge ? *work->sg_list : (struct ibv_sge){0};
        if (!(work->send_flags & IBV_SEND_INLINE) || !work->num_sge) continue;
        if (request->span.length > pair->limits.max_inline_data) broken_rule("too many bytes are inline");
        memcpy(request->inline_bytes, (void *)request->span.addr, request->span.length);
    }
    carry_out(pair);
    unlock();
    return 0;
}

static int post_receive(struct ibv_srq *verbs, struct ibv_recv_wr *work, UNUSED struct ibv_recv_wr **refused) {
    struct receive_queue *queue = (struct receive_queue *)verbs;
    lock();
    for (; work; work = work->next) {
        if (queue->count == queue->capacity) broken_rule("a receive queue overran");
        queue->entries[(queue->first + queue->count++) % queue->capacity] = (struct receive){work->wr_id, *work->sg_list};
    }
    retry_waiting(queue);
    unlock();
    return 0;
}

static int poll_completions(struct ibv_cq *verbs, int most, struct ibv_wc *completions) {
    struct completion_queue *queue = (struct completion_queue *)verbs;
    if (__atomic_load_n(&queue->count, __ATOMIC_ACQUIRE) == 0) return 0;
    int count = 0;
    lock();
    for (; count < most && queue->count > 0; queue->count--, queue->first = (queue->first + 1) % verbs->cqe) {
        const struct completion *completion = &queue->entries[queue->first];
        if (completion->sender) completion->sender->places -= completion->places;
        completions[count++] = completion->verbs;
    }
    unlock();
    return count;
}

static int arm(struct ibv_cq *queue, UNUSED int solicited_only) {
    lock();
    ((struct completion_queue *)queue)->is_armed = true;
    unlock();
    return 0;
}

const struct ibv_context_ops operations = {
    .post_send = post_send, .post_srq_recv = post_receive, .poll_cq = poll_completions, .req_notify_cq = arm};
