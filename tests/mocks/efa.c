/* Presents the guest's Soft-RoCE device to libfabric's real efa provider as an EFA device.
 *
 * Build with `cc -shared -fPIC efa.c -ldl`. Load it with LD_PRELOAD, followed by the libibverbs
 * that libfabric was built with.
 *
 * EFA's datagram transport is played by rxe's unreliable datagrams. The device therefore only sends and
 * receives, as the first generation of EFA did; it reorders nothing, and it drops a packet that finds no
 * receive posted, where EFA would send it again. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/efadv.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_reg_mr
#define REAL(function, version) ((__typeof__(&function))dlvsym(RTLD_NEXT, #function, version))
#define UNUSED __attribute__((unused))

enum {
    ROUTABLE_GID = 1, /* rxe's IPv4 entry; the provider always asks for entry 0 */
    MTU = 4096,
    QUEUE_DEPTH = 4096,
    SEND_SEGMENTS = 2,
    RECEIVE_SEGMENTS = 3,
    HEADER_BYTES = 40,
    MOST_DOMAINS = 64,
};

/* A datagram arrives behind a routing header, which EFA does not have. Each receive gets a first
 * segment that discards it, and each completion a length without it. */

static char header[HEADER_BYTES];
/* The header is registered once in each protection domain. */
static struct ibv_mr *header_regions[MOST_DOMAINS];
static pthread_mutex_t header_lock = PTHREAD_MUTEX_INITIALIZER;
static int (*real_post_recv)(struct ibv_qp *, struct ibv_recv_wr *, struct ibv_recv_wr **);
static uint32_t (*real_read_byte_len)(struct ibv_cq_ex *);

/* The entry of `domain`, or a free one if it is null. The caller holds the lock. */
static struct ibv_mr **header_entry(struct ibv_pd *domain)
{
    for (struct ibv_mr **entry = header_regions; entry < header_regions + MOST_DOMAINS; entry++)
        if ((*entry ? (*entry)->pd : NULL) == domain)
            return entry;
    return NULL;
}

static uint32_t header_key(struct ibv_pd *domain)
{
    pthread_mutex_lock(&header_lock);
    struct ibv_mr **entry = header_entry(domain);
    if (!entry)
        *(entry = header_entry(NULL)) = ibv_reg_mr(domain, header, HEADER_BYTES, IBV_ACCESS_LOCAL_WRITE);
    uint32_t key = (*entry)->lkey;
    pthread_mutex_unlock(&header_lock);
    return key;
}

static int post_recv(struct ibv_qp *pair, struct ibv_recv_wr *request, struct ibv_recv_wr **refused)
{
    for (; request; request = request->next) {
        struct ibv_sge segments[1 + RECEIVE_SEGMENTS] = {{(uintptr_t)header, HEADER_BYTES, header_key(pair->pd)}};
        memcpy(segments + 1, request->sg_list, request->num_sge * sizeof *segments);
        struct ibv_recv_wr longer = {.wr_id = request->wr_id, .sg_list = segments, .num_sge = 1 + request->num_sge};
        int error = real_post_recv(pair, &longer, refused);
        if (error) {
            *refused = request;
            return error;
        }
    }
    return 0;
}

static uint32_t read_byte_len(struct ibv_cq_ex *queue)
{
    return real_read_byte_len(queue) - (ibv_wc_read_opcode(queue) & IBV_WC_RECV ? HEADER_BYTES : 0);
}

struct ibv_qp *efadv_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted,
                                  UNUSED struct efadv_qp_init_attr *efa, UNUSED uint32_t size)
{
    struct ibv_cq_ex *queue = (struct ibv_cq_ex *)wanted->recv_cq;
    if (queue->read_byte_len != read_byte_len) {
        real_read_byte_len = queue->read_byte_len;
        queue->read_byte_len = read_byte_len;
    }
    struct ibv_qp_init_attr_ex datagram = *wanted;
    datagram.qp_type = IBV_QPT_UD;
    datagram.cap.max_recv_sge++;
    return ibv_create_qp_ex(context, &datagram);
}

/* The mock's own region must not keep the provider from releasing its domain. */
int ibv_dealloc_pd(struct ibv_pd *domain)
{
    pthread_mutex_lock(&header_lock);
    struct ibv_mr **entry = header_entry(domain);
    if (entry) {
        REAL(ibv_dereg_mr, "IBVERBS_1.1")(*entry);
        *entry = NULL;
    }
    pthread_mutex_unlock(&header_lock);
    return REAL(ibv_dealloc_pd, "IBVERBS_1.1")(domain);
}

/* What the device says about itself. */

static int (*real_query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes, size_t size)
{
    int error = real_query_port(context, port, attributes, size);
    attributes->max_msg_sz = MTU;
    return error;
}

/* The provider's first call on a device, and so the place to hook its table. */
int efadv_query_device(struct ibv_context *context, struct efadv_device_attr *attributes, uint32_t size)
{
    memset(attributes, 0, size);
    attributes->max_sq_wr = attributes->max_rq_wr = QUEUE_DEPTH;
    attributes->max_sq_sge = SEND_SEGMENTS;
    attributes->max_rq_sge = RECEIVE_SEGMENTS;
    /* inline_buf_size stays 0: Linux 6.1's rxe loses the data of ibv_wr_set_inline_data. */
    struct verbs_context *table = verbs_get_ctx(context);
    if (table->query_port != query_port) {
        real_query_port = table->query_port;
        table->query_port = query_port;
        real_post_recv = context->ops.post_recv;
        context->ops.post_recv = post_recv;
    }
    return 0;
}

/* There is one host, so every address handle has the number 0. */
int efadv_query_ah(UNUSED struct ibv_ah *handle, struct efadv_ah_attr *attributes, uint32_t size)
{
    memset(attributes, 0, size);
    return 0;
}

/* Newer than some installed headers, hence the untyped pointers. */
int mock_query_mr(void *region, void *attributes, uint32_t size) __asm__("efadv_query_mr");
int mock_query_mr(UNUSED void *region, void *attributes, uint32_t size)
{
    memset(attributes, 0, size);
    return 0;
}

int mock_query_cq(void *queue, void *attributes, uint32_t size) __asm__("efadv_query_cq");
int mock_query_cq(UNUSED void *queue, UNUSED void *attributes, UNUSED uint32_t size)
{
    return EOPNOTSUPP;
}

/* The provider then falls back to a plain completion queue. */
struct ibv_cq_ex *efadv_create_cq(UNUSED struct ibv_context *context, UNUSED struct ibv_cq_init_attr_ex *wanted,
                                  UNUSED struct efadv_cq_init_attr *efa, UNUSED uint32_t size)
{
    errno = EOPNOTSUPP;
    return NULL;
}

/* The provider looks for the device's driver and PCI address, which rxe does not have. */
char *realpath(const char *path, char *resolved)
{
    if (resolved && strstr(path, "rxe0/device"))
        return strcpy(resolved, strstr(path, "/driver") ? "/efa" : "/0000:00:06.0");
    return REAL(realpath, "GLIBC_2.3")(path, resolved);
}

char *__realpath_chk(const char *path, char *resolved, UNUSED size_t size)
{
    return realpath(path, resolved);
}

/* Addressing. */

int ibv_query_gid(struct ibv_context *context, uint8_t port, UNUSED int index, union ibv_gid *gid)
{
    return REAL(ibv_query_gid, "IBVERBS_1.1")(context, port, ROUTABLE_GID, gid);
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *domain, struct ibv_ah_attr *path)
{
    path->grh.sgid_index = ROUTABLE_GID;
    path->grh.hop_limit = 64;
    return REAL(ibv_create_ah, "IBVERBS_1.1")(domain, path);
}

/* rxe gives every local-only region the remote key 0, and the provider needs distinct keys. */

static struct ibv_mr *with_distinct_key(struct ibv_mr *region)
{
    if (region && !region->rkey)
        region->rkey = region->lkey;
    return region;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *domain, void *start, size_t bytes, int access)
{
    return with_distinct_key(REAL(ibv_reg_mr, "IBVERBS_1.1")(domain, start, bytes, access));
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *domain, void *start, size_t bytes, uint64_t address, unsigned access)
{
    return with_distinct_key(REAL(ibv_reg_mr_iova2, "IBVERBS_1.8")(domain, start, bytes, address, access));
}
