/* What efa and cxi must be told before an endpoint starts: by options, extensions and variables. */
#include "strict.h"

/* Later than the headers that this may be built with. */
enum { OPT_CUDA_API_PERMITTED = 10, OPT_SHARED_MEMORY_PERMITTED, OPT_MAX_MSG_SIZE = 12, OPT_MAX_RMA_SIZE = 14 };
enum { EFA = -(0xefa << 16), EMULATED_READ, EMULATED_WRITE, USE_UNSOLICITED_WRITE_RECV = EFA + 8 };
enum { CXI = -(0xccc << 16), SET_PROV_KEY_CACHE = CXI + 7, SET_RX_MATCH_MODE_OVERRIDE = CXI + 10 };

struct variables variables;

/* libfabric reads its variables once, so they also govern an MPI that starts later (fi_ini). */
void read_variables(void) {
    static atomic_flag is_done;
    if (atomic_flag_test_and_set(&is_done))
        return;
    const char *match_mode = getenv("FI_CXI_RX_MATCH_MODE");
    variables = (struct variables){!strcmp(getenv("FI_MR_CACHE_MAX_COUNT") ?: "", "0"),
                                   match_mode && strcmp(match_mode, "hardware")};
    REQUIRE(!getenv("FI_EFA_ENABLE_SHM_TRANSFER"), "efa's shm was turned off for the whole process");
    REQUIRE(!variables.has_no_cache || is_listed(this_machine().profiles, "verbs;ofi_rxm"),
            "the registration cache was turned off for the whole process");
    REQUIRE(!match_mode || fi_version() < FI_VERSION(2, 4), "cxi's match mode was set for the whole process");
}

static int get_option(fid_t fid, int level, int name, void *value, size_t *bytes) {
    ENTER(fid);
    bool is_size = name == OPT_MAX_MSG_SIZE || name == OPT_MAX_RMA_SIZE;
    if (level != FI_OPT_ENDPOINT || !is_from(entered->profile, "efa") ||
        !(is_size || name == EMULATED_READ || name == EMULATED_WRITE))
        return -FI_ENOPROTOOPT;
    REQUIRE(*bytes == (is_size ? sizeof(size_t) : sizeof(bool)), "an option has the wrong size");
    if (is_size)
        *(size_t *)value = name == OPT_MAX_MSG_SIZE ? LARGEST_SEND : LARGEST_RMA;
    else
        *(bool *)value = name == EMULATED_WRITE && !entered->profile->is_direct && this_machine().emulates_writes;
    return 0;
}

static int set_option(fid_t fid, int level, int name, const void *value, size_t bytes) {
    ENTER(fid);
    struct endpoint *endpoint = (struct endpoint *)fid;
    REQUIRE(!endpoint->enabled && level == FI_OPT_ENDPOINT, "an option was set after fi_enable, or at no level");
    bool is_efa_flag = is_from(entered->profile, "efa") && bytes == sizeof(bool);
    bool needs_p2p = name == OPT_CUDA_API_PERMITTED || name == FI_OPT_FI_HMEM_P2P;
    if (needs_p2p && !strcmp(entered->profile->name, "efa") && is_made_to_fail(entered->profile, "p2p"))
        return -FI_EOPNOTSUPP;
    if (is_efa_flag && name == OPT_CUDA_API_PERMITTED && fi_version() >= FI_VERSION(1, 18)) {
        if (!entered->profile->is_direct && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
            return -FI_EINVAL;
        endpoint->may_call_cuda = *(const bool *)value;
    } else if (is_from(entered->profile, "efa") && name == FI_OPT_FI_HMEM_P2P && bytes == sizeof(int))
        REQUIRE(*(const int *)value != FI_HMEM_P2P_DISABLED, "peer-to-peer access was turned off");
    else if (is_efa_flag && name == OPT_SHARED_MEMORY_PERMITTED && fi_version() >= FI_VERSION(1, 21))
        endpoint->shm_permitted = *(const bool *)value;
    else if (is_efa_flag && name == USE_UNSOLICITED_WRITE_RECV && fi_version() >= FI_VERSION(2, 5))
        endpoint->takes_unsolicited_writes = *(const bool *)value;
    else if (endpoint->capabilities & FI_MULTI_RECV && name == FI_OPT_MIN_MULTI_RECV && bytes == sizeof(size_t))
        endpoint->least_room = *(const size_t *)value;
    else
        return -FI_ENOPROTOOPT;
    return 0;
}

struct fi_ops_ep endpoint_options = {.getopt = get_option, .setopt = set_option};

int control_domain(struct fid *fid, int command, void *argument) {
    ENTER(fid);
    REQUIRE(is_from(entered->profile, "cxi") && !entered->children, "a domain's option is foreign or late");
    if (command == SET_PROV_KEY_CACHE)
        entered->caches_keys = *(bool *)argument;
    else if (command == SET_RX_MATCH_MODE_OVERRIDE && fi_version() >= FI_VERSION(2, 4))
        entered->matches_in_software = strcmp(argument, "hardware");
    else
        return -FI_EINVAL;
    return 0;
}

static int take_descriptors(struct fid *fid, bool is_enabled) {
    ENTER(fid);
    REQUIRE(!entered->children, "hybrid descriptors were enabled late");
    entered->takes_descriptors = is_enabled;
    return 0;
}

int open_extension(struct fid *fid, const char *name, uint64_t flags, void **calls, void *context) {
    ENTER(fid);
    /* The start of fi_cxi_dom_ops. */
    static struct {
        void *cntr_read, *topology;
        int (*enable_hybrid_mr_desc)(struct fid *, bool);
    } extension = {.enable_hybrid_mr_desc = take_descriptors};
    if (!is_from(entered->profile, "cxi") || strcmp(name, "dom_ops_v3") || flags || context)
        return -FI_EINVAL;
    *calls = &extension;
    return 0;
}

void check_options(const struct endpoint *endpoint) {
    const struct domain *domain = endpoint->domain;
    REQUIRE(!endpoint->shm_permitted, "the provider's own shm was left on");
    /* efa pins a buffer for each entry of both queues (efa_rdm_ep_fiops.c). */
    REQUIRE(!is_from(domain->profile, "efa") || endpoint->transmits.depth + endpoint->receives.depth <= 2048,
            "the queues were left at their largest");
    if (is_from(domain->profile, "cxi")) {
        /* Both can lead to flow control, which "may present itself as a hang" (fi_cxi(7)). */
        REQUIRE(domain->matches_in_software, "messages are matched in hardware alone");
        REQUIRE(endpoint->queue->size == SIZE_MAX, "the completion queue is not of the provider's size");
    }
}
