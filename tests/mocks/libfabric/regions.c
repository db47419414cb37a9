/* Registered memory, and every rule of fi_mr(3). */
#include "strict.h"

#include <sys/mman.h>
#include <unistd.h>

#define REMOTE (FI_REMOTE_READ | FI_REMOTE_WRITE)

static atomic_size_t locked_bytes;

static bool needs(const struct domain *domain, int mode) {
    return domain->profile->mr_mode & mode;
}

static bool is_ready(const struct region *region) {
    return region->enabled && (region->refreshed || !needs(region->domain, FI_MR_MMU_NOTIFY));
}

static struct region *with_key(struct domain *domain, uint64_t key) {
    struct region *region;
    LIST_FOREACH (region, &domain->regions, link)
        if (region->key == key)
            break;
    return region;
}

static int close_region(struct fid *fid) {
    ENTER(fid);
    struct region *region = (struct region *)fid;
    /* A region that is bound to the endpoint has to close first, and only closing the endpoint ends a message. So
     * messages that must name their region cannot avoid this. */
    bool is_unavoidable = region->endpoint && needs(region->domain, FI_MR_LOCAL);
    REQUIRE(!region->transfers && (!region->messages || is_unavoidable), "a region was closed while in use");
    region->domain->brief_regions += !(region->access & REMOTE) && region->uses == 1;
    LIST_REMOVE(region, link);
    struct device_window window;
    if (region->iface == FI_HMEM_SYSTEM)
        locked_bytes -= region->bytes;
    else
        REQUIRE(window_at(region->start, region->bytes, &window) != UNUSABLE_DEVICE_MEMORY,
                "device memory was freed before its region was closed");
    return release(region->domain, region);
}

static int bind_region(struct fid *fid, struct fid *other, uint64_t flags) {
    ENTER(fid);
    struct region *region = (struct region *)fid;
    REQUIRE(needs(region->domain, FI_MR_ENDPOINT) && other->fclass == FI_CLASS_EP && !flags &&
                !region->enabled,
            "a region was bound without FI_MR_ENDPOINT, or too late");
    region->endpoint = (struct endpoint *)other;
    return 0;
}

static void enable(struct region *region) {
    region->enabled = true;
    region->api.key = region->key;
    region->api.mem_desc = region;
}

static int control_region(struct fid *fid, int command, void *argument) {
    ENTER(fid);
    struct region *region = (struct region *)fid;
    if (command == FI_REFRESH) {
        const struct iovec *pages = ((struct fi_mr_modify *)argument)->attr.mr_iov;
        region->refreshed = pages->iov_base == region->start && pages->iov_len == region->bytes;
        return 0;
    }
    REQUIRE(command == FI_ENABLE && region->endpoint, "a region was enabled before it was bound");
    enable(region);
    return 0;
}

/* Touches the first page as pinning would, which fails for read-only memory that is to be written. */
static bool can_pin(const void *start, uint64_t access) {
    uintptr_t page = (uintptr_t)start & -(uintptr_t)getpagesize();
    bool written = access & (FI_RECV | FI_READ | FI_REMOTE_WRITE);
    return !madvise((void *)page, 1, written ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

/* `wanted` has the range, the access and the key, and for device memory also the window. */
static int add_region(struct domain *domain, struct region wanted, struct fid_mr **opened, void *context) {
    static struct fi_ops life = {.close = close_region, .bind = bind_region, .control = control_region};
    static _Atomic uint64_t provider_keys = 100;
    size_t key_size = domain->profile->key_size;
    uint64_t access = wanted.access, key = wanted.key;
    bool is_on_host = wanted.iface == FI_HMEM_SYSTEM;
    REQUIRE(wanted.bytes, "a region is empty");
    REQUIRE(access & REMOTE || needs(domain, FI_MR_LOCAL) || domain->takes_descriptors || !is_on_host,
            "a local buffer was registered without FI_MR_LOCAL");
    REQUIRE(!(access & REMOTE) || (has_rma(domain->profile) && !needs(domain, FI_MR_RAW)),
            "memory was opened to other PEs without RMA, or without using raw keys");
    /* A cached key stays valid when its region is closed (fi_cxi(7)). */
    REQUIRE(!(access & REMOTE) || !domain->caches_keys, "a key would outlive its region");
    /* efa_mr_regattr. */
    if (domain->profile->is_direct && this_machine().emulates_writes && access & FI_WRITE &&
        fi_version() >= FI_VERSION(2, 5))
        return -FI_EOPNOTSUPP;
    if (needs(domain, FI_MR_PROV_KEY))
        key = provider_keys++;
    else
        REQUIRE(!with_key(domain, key) && (key_size >= 8 || !(key >> 8 * key_size)),
                "a key is taken or too wide");
    if (is_on_host && locked_bytes + wanted.bytes > lockable_bytes())
        return -FI_ENOMEM;
    if (is_on_host && !can_pin(wanted.start, access))
        return -FI_EFAULT;
    struct region *region = adopt(domain, sizeof *region);
    *region = wanted;
    region->api = (struct fid_mr){{FI_CLASS_MR, context, &life}, NULL, FI_KEY_NOTAVAIL};
    region->domain = domain;
    region->key = key;
    if (!needs(domain, FI_MR_ENDPOINT))
        enable(region);
    LIST_INSERT_HEAD(&domain->regions, region, link);
    locked_bytes += is_on_host ? wanted.bytes : 0;
    ++*(access & REMOTE ? &totals.remote_regions : &totals.local_regions);
    *opened = &region->api;
    return 0;
}

static int register_host(struct fid *fid, const void *start, size_t bytes, uint64_t access, uint64_t offset,
                         uint64_t key, uint64_t flags, struct fid_mr **opened, void *context) {
    ENTER(fid);
    REQUIRE(!offset && !flags, "a region has an offset or flags");
    struct region wanted = {.start = (char *)start, .bytes = bytes, .access = access, .key = key};
    return add_region(entered, wanted, opened, context);
}

static int register_device(struct fid *fid, const struct fi_mr_attr *attributes, uint64_t flags,
                           struct fid_mr **opened) {
    ENTER(fid);
    REQUIRE(!attributes->offset, "a region has an offset");
    struct region wanted = {.access = attributes->access, .key = attributes->requested_key};
    return reach_device(entered, attributes, flags, &wanted)
               ?: add_region(entered, wanted, opened, attributes->context);
}

struct fi_ops_mr region_calls = {.reg = register_host, .regattr = register_device};

struct region *check_local(struct domain *domain, void *descriptor, char *start, size_t bytes,
                           uint64_t access) {
    /* A program may itself register a few buffers for one transfer each. */
    REQUIRE(domain->brief_regions < 8, "buffers were registered for one transfer each");
    if (is_from(domain->profile, "cxi")) {
        /* Messages ignore descriptors (cxip_send_buf_init), so only the cache saves them from pinning. */
        bool is_message = access & (FI_SEND | FI_RECV);
        totals.pinnings += is_message ? variables.has_no_cache : !descriptor || !domain->takes_descriptors;
    }
    if (!descriptor && !needs(domain, FI_MR_LOCAL))
        return NULL;
    struct region *region;
    LIST_FOREACH (region, &domain->regions, link)
        if (region == descriptor)
            break;
    REQUIRE(region && is_ready(region), "a local buffer has no valid descriptor");
    REQUIRE(start >= region->start && start + bytes <= region->start + region->bytes,
            "a buffer is outside its region");
    REQUIRE(region->access & access, "a local region lacks the access that is made");
    region->uses++;
    return region;
}

struct region *resolve_remote(struct domain *domain, struct fi_rma_iov target, uint64_t access, char **place) {
    struct region *region = with_key(domain, target.key);
    if (!region || !is_ready(region) || !(region->access & access))
        return NULL;
    uint64_t offset = target.addr - (needs(domain, FI_MR_VIRT_ADDR) ? (uintptr_t)region->start : 0);
    if (offset > region->bytes || target.len > region->bytes - offset)
        return NULL;
    *place = region->start + offset;
    return region;
}
