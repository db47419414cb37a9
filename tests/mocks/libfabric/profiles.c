/* The imitated providers, and fi_getinfo. Their rules are from fi_efa(7), efa_fabric_comparison.md,
 * fi_cxi(7), fi_psm3(7), fi_opx(7), fi_verbs(7) and fi_mr(3). */
#include "strict.h"

#include <stdio.h>

#define PINNED (FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY)

static const struct profile profiles[] = {
    {"efa-direct", "efa", "efa-direct", .mode = FI_CONTEXT2 | FI_RX_CQ_DATA, .mr_mode = PINNED, .key_size = 4,
     .wakes_from = FI_VERSION(2, 3), .is_direct = true, .takes_strangers = true, .has_immediates = true},
    {"efa", "efa", "efa", .mr_mode = PINNED, .key_size = 4, .wakes_from = FI_VERSION(2, 5), .has_shm = true,
     .takes_strangers = true, .has_immediates = true},
    {"cxi", "cxi", "cxi", .mr_mode = FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY, .key_size = 8,
     .wakes_from = FI_VERSION(2, 1), .takes_strangers = true},
    {"psm3", "psm3", "RoCE-192.0.2.0/24", .mode = FI_CONTEXT, .key_size = 8, .job_key = "FI_PSM3_UUID",
     .has_immediates = true},
    {"psm3-sockets", "psm3", "TCP-192.0.2.0/24", .mode = FI_CONTEXT, .key_size = 8, .job_key = "FI_PSM3_UUID",
     .has_immediates = true},
    {"tcp;ofi_rxm", "tcp;ofi_rxm", "192.0.2.0/24", .key_size = 4, .takes_strangers = true, .reports_all = true},
    {"opx", "opx", "opx", .mode = FI_CONTEXT2, .key_size = 8, .job_key = "FI_OPX_UUID"},
    {"verbs;ofi_rxm", "verbs;ofi_rxm", "IB-0xfe80000000000000", .mr_mode = PINNED, .key_size = 4,
     .job_key = "FI_UNIVERSE_SIZE", .completes_early = true, .has_immediates = true},
    /* No provider is known to be like the rest; they cover the remaining bits. */
    {"notify", "notify", "notify", .mode = FI_ASYNC_IOV, .key_size = 2,
     .mr_mode =
         FI_MR_LOCAL | FI_MR_MMU_NOTIFY | FI_MR_RMA_EVENT | FI_MR_ENDPOINT | FI_MR_PROV_KEY | FI_MR_HMEM},
    {"raw", "raw", "raw", .mr_mode = FI_MR_RAW, .key_size = 16},
    {"no-rma", "no-rma", "no-rma", .mr_mode = PINNED, .key_size = 4, .no_rma = true},
    {"prefix", "prefix", "prefix", .mode = FI_MSG_PREFIX, .key_size = 8},
};
#define FOR_EACH(profile) \
    for (const struct profile *profile = profiles; profile < profiles + count_of(profiles); profile++)

/* One allocation holds an fi_info and its attributes. */
struct whole_info {
    struct fi_info info;
    struct fi_tx_attr tx;
    struct fi_rx_attr rx;
    struct fi_ep_attr ep;
    struct fi_domain_attr domain;
    struct fi_fabric_attr fabric;
    struct fid_nic nic;
    struct fi_link_attr link;
};

static char *copy_text(const char *text) {
    return text ? strdup(text) : NULL;
}

struct fi_info *fi_dupinfo(const struct fi_info *source) {
    struct whole_info *whole = calloc(1, sizeof *whole);
    if (source)
        *whole = *(const struct whole_info *)source;
    whole->info.next = NULL;
    whole->info.tx_attr = &whole->tx;
    whole->info.rx_attr = &whole->rx;
    whole->info.ep_attr = &whole->ep;
    whole->info.domain_attr = &whole->domain;
    whole->info.fabric_attr = &whole->fabric;
    whole->info.nic = source ? &whole->nic : NULL;
    whole->nic.link_attr = &whole->link;
    whole->domain.name = copy_text(whole->domain.name);
    whole->fabric.name = copy_text(whole->fabric.name);
    whole->fabric.prov_name = copy_text(whole->fabric.prov_name);
    totals.objects++;
    return &whole->info;
}

void fi_freeinfo(struct fi_info *info) {
    for (struct fi_info *next; info; info = next) {
        next = info->next;
        free(info->domain_attr->name);
        free(info->fabric_attr->name);
        free(info->fabric_attr->prov_name);
        free(info);
        totals.objects--;
    }
}

uint32_t fi_version(void) {
    return this_machine().version;
}

const char *fi_strerror(int code) {
    return strerror(code);
}

const struct profile *profile_of(const struct fi_fabric_attr *fabric) {
    FOR_EACH (profile)
        if (!strcmp(profile->fabric, fabric->name))
            return profile;
    violation("fi_fabric was given a fabric that fi_getinfo did not offer");
}

bool is_from(const struct profile *profile, const char *provider) {
    return !strcmp(profile->provider, provider);
}

bool has_rma(const struct profile *profile) {
    return !profile->no_rma && !(profile->is_direct && this_machine().emulates_writes);
}

static bool is_offered(const struct profile *profile) {
    return is_listed(this_machine().profiles, profile->name) && !is_made_to_fail(profile, "fi_getinfo");
}

static uint64_t capabilities(const struct profile *profile) {
    uint64_t rma = FI_RMA | FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE;
    return FI_MSG | FI_SEND | FI_RECV | FI_LOCAL_COMM | FI_REMOTE_COMM | (has_rma(profile) ? rma : 0) |
           (is_from(profile, "cxi") ? FI_MULTI_RECV : 0);
}

/* Atomics, fences, remote events, ordering, automatic progress and shared contexts are all refused. */
static bool satisfies(const struct profile *profile, const struct fi_info *hints) {
    bool has_hmem = offers_hmem(profile) && hints->domain_attr->mr_mode & FI_MR_HMEM;
    return !(hints->caps & ~capabilities(profile) & ~(has_hmem ? FI_HMEM : 0)) &&
           !(profile->mode & ~hints->mode) && !(profile->mr_mode & ~hints->domain_attr->mr_mode) &&
           !hints->tx_attr->msg_order && hints->domain_attr->data_progress != FI_PROGRESS_AUTO &&
           hints->ep_attr->tx_ctx_cnt <= 1 &&
           (hints->ep_attr->type == FI_EP_UNSPEC || hints->ep_attr->type == FI_EP_RDM);
}

static struct fi_info *answer(const struct profile *profile, int adapter) {
    char device[16];
    snprintf(device, sizeof device, "nic%d", adapter);
    struct whole_info whole = {
        .info = {.caps = capabilities(profile), .mode = profile->mode},
        .tx.size = this_machine().transmit_depth,
        .rx.size = this_machine().receive_depth,
        .ep = {.type = FI_EP_RDM, .max_msg_size = LARGEST_RMA},
        .domain = {.name = device, .mr_mode = profile->mr_mode, .mr_key_size = profile->key_size,
                   .cq_data_size = 4, .ep_cnt = 1 << 15},
        .fabric = {.name = (char *)profile->fabric, .prov_name = (char *)profile->provider},
        .link = {.speed = this_machine().bits_per_second, .state = is_down(adapter) ? FI_LINK_DOWN : FI_LINK_UP},
    };
    return fi_dupinfo(&whole.info);
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **answers) {
    REQUIRE(version <= fi_version() && !node && !service,
            "fi_getinfo was given a later version or an address");
    bool has_driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) || dlopen("libnrt.so.1", RTLD_LAZY | RTLD_NOLOAD);
    REQUIRE(has_driver || !hints || !(hints->caps & FI_HMEM), "FI_HMEM was asked for in a job without a device");
    read_variables();
    struct fi_info **end = answers;
    *end = NULL;
    FOR_EACH (profile) {
        if (!is_offered(profile) || (hints && strcmp(hints->fabric_attr->prov_name, profile->provider)))
            continue;
        if (hints && !(flags & FI_PROV_ATTR_ONLY) && !satisfies(profile, hints))
            continue;
        for (int adapter = 0; adapter < this_machine().adapters; adapter++) {
            /* psm3's first answer gives all 64 bits to tags, and none to immediates (psmx3_init_prov_info). */
            if (is_from(profile, "psm3")) {
                *end = answer(profile, adapter);
                (*end)->fabric_attr->api_version = version;
                (*end)->domain_attr->cq_data_size = 0;
                end = &(*end)->next;
            }
            *end = answer(profile, adapter);
            (*end)->fabric_attr->api_version = version;
            if (hints && hints->caps & FI_HMEM) {
                (*end)->caps |= FI_HMEM;
                (*end)->domain_attr->mr_mode |= is_from(profile, "cxi") ? 0 : FI_MR_HMEM;
            }
            end = &(*end)->next;
        }
    }
    return *answers ? 0 : -FI_ENODATA;
}
