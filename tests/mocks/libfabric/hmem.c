/* Device memory, which the stand-ins for the drivers hold. The rules are those of efa_mr.c, efa_rdm_mr.c, efa_rdm_rma.c,
 * verbs_mr.c, cxip_iomm.c and cxip_rma.c. */
#include "strict.h"

/* Later than the headers that this may be built with. */
#define MR_DMABUF (1ull << 40)
struct mr_dmabuf {
    int fd;
    uint64_t offset;
    size_t len;
    char *base_addr;
};

bool offers_hmem(const struct profile *profile) {
    return (is_from(profile, "efa") || is_from(profile, "cxi") || is_from(profile, "verbs;ofi_rxm")) &&
           !is_made_to_fail(profile, "hmem");
}

static bool has_cuda_context(void) {
    int (*get_current)(void **) = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuCtxGetCurrent");
    void *context = NULL;
    return !get_current(&context) && context;
}

int reach_device(struct domain *domain, const struct fi_mr_attr *attributes, uint64_t flags, struct region *region) {
    const struct profile *profile = domain->profile;
    const struct mr_dmabuf *exported = flags & MR_DMABUF ? (const void *)attributes->mr_iov : NULL;
    REQUIRE(domain->has_hmem, "without FI_HMEM, the provider takes device memory for the host's");
    REQUIRE(!(flags & ~MR_DMABUF) && attributes->iov_count == 1, "a region has unknown flags, or several pieces");
    REQUIRE(!exported || domain->api_version >= FI_VERSION(1, 20), "FI_MR_DMABUF came before API 1.20");
    REQUIRE(domain->api_version < FI_VERSION(1, 19) || !*(void *const *)(&attributes->device + 1),
            "hmem_data is not null");
    region->start = exported ? exported->base_addr + exported->offset : attributes->mr_iov->iov_base;
    region->bytes = exported ? exported->len : attributes->mr_iov->iov_len;
    region->iface = attributes->iface;
    enum memory_kind kind = window_at(region->start, region->bytes, &region->window);
    if (kind == UNUSABLE_DEVICE_MEMORY)
        return -FI_EFAULT;
    REQUIRE(kind != HOST_MEMORY && region->iface == (kind == CUDA_MEMORY ? FI_HMEM_CUDA : FI_HMEM_NEURON),
            "a region's iface is not that of its memory");
    if (exported && !is_from(profile, "cxi")) {
        region->window_offset = exported->offset;
        REQUIRE(window_of_dma_buf(exported->fd, &region->window) &&
                    exported->offset + exported->len <= window_bytes(&region->window),
                "a region lies outside its dma-buf");
        if (is_made_to_fail(profile, "dmabuf"))
            return -FI_EOPNOTSUPP;
    } else {
        REQUIRE(kind != CUDA_MEMORY || has_cuda_context(), "the provider calls CUDA, and no context is current");
    }
    /* efa takes the memory all the same, and copies it later. */
    if (is_made_to_fail(profile, "p2p") && strcmp(profile->name, "efa"))
        return -FI_EFAULT;
    if (domain->has_had_device_region && is_made_to_fail(profile, "later"))
        return -FI_ENOMEM;
    domain->has_had_device_region = true;
    totals.dma_bufs += exported != NULL;
    return 0;
}

void check_device_transfer(const struct endpoint *endpoint, const struct operation *operation) {
    const struct profile *profile = endpoint->domain->profile;
    bool is_efa = !strcmp(profile->name, "efa"), writes = operation->kind == FI_WRITE;
    REQUIRE(!is_efa || !endpoint->domain->has_hmem || !is_made_to_fail(profile, "p2p") ||
                !(operation->kind & (FI_READ | FI_WRITE)),
            "with FI_HMEM and no peer-to-peer access, efa emulates every write and read");
    if (!operation->region || operation->region->iface == FI_HMEM_SYSTEM)
        return;
    REQUIRE(writes || operation->kind == FI_READ, "a message is in device memory");
    REQUIRE(!is_efa || operation->region->iface != FI_HMEM_CUDA || !endpoint->may_call_cuda,
            "efa sets CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, which fails for memory from cuMemCreate");
    REQUIRE(!is_efa || !writes || !this_machine().emulates_writes, "efa emulates a write of device memory");
    REQUIRE(!is_from(profile, "cxi") || !writes || operation->bytes > 224, "cxi copies a short write with the CPU");
    REQUIRE(!is_from(profile, "verbs;ofi_rxm") || writes || operation->bytes > 64,
            "mlx5 places a short read with the CPU");
}

static bool is_on_device(const struct region *region) {
    return region && region->iface != FI_HMEM_SYSTEM;
}

void write_memory(const struct region *region, char *place, const void *data, size_t bytes) {
    if (!is_on_device(region)) {
        memcpy(place, data, bytes);
        return;
    }
    REQUIRE(window_write(&region->window, region->window_offset + (place - region->start), data, bytes),
            "registered device memory was freed");
    totals.device_bytes += bytes;
}

void *read_memory(const struct region *region, char *place, void *buffer, size_t bytes) {
    if (!is_on_device(region))
        return place;
    REQUIRE(window_read(&region->window, region->window_offset + (place - region->start), buffer, bytes),
            "registered device memory was freed");
    totals.device_bytes += bytes;
    return buffer;
}
