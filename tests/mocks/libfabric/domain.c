/* The fabric, the domain, and the address vector and counter that an endpoint is bound to. */
#include "strict.h"

struct fabric {
    struct fid_fabric api;
    const struct profile *profile;
    atomic_int domains;
};

int release(struct domain *domain, void *object) {
    domain->children--;
    totals.objects--;
    free(object);
    return 0;
}

void *adopt(struct domain *domain, size_t bytes) {
    domain->children++;
    totals.objects++;
    return calloc(1, bytes);
}

static int insert(struct fid_av *api, const void *name, size_t count, fi_addr_t *number, uint64_t flags,
                  void *context) {
    ENTER(api);
    struct address_vector *vector = (struct address_vector *)api;
    REQUIRE(count == 1 && !flags && !context, "the stand-in inserts one address at a time");
    if (is_made_to_fail(vector->domain->profile, "fi_av_insert"))
        return 0;
    vector->names = reallocarray(vector->names, vector->count + 1, sizeof(struct name));
    memcpy(&vector->names[vector->count], name, sizeof(struct name));
    *number = vector->count++;
    return 1;
}

static int close_vector(struct fid *fid) {
    ENTER(fid);
    struct address_vector *vector = (struct address_vector *)fid;
    REQUIRE(!vector->endpoint, "an address vector was closed before its endpoint");
    free(vector->names);
    return release(vector->domain, vector);
}

static int open_vector(struct fid_domain *api, struct fi_av_attr *attributes, struct fid_av **opened,
                       void *context) {
    ENTER(api);
    static struct fi_ops life = {.close = close_vector};
    static struct fi_ops_av calls = {.insert = insert};
    struct domain *domain = (struct domain *)api;
    REQUIRE(attributes->type == FI_AV_TABLE, "the address vector must be a table");
    if (is_made_to_fail(domain->profile, "fi_av_open"))
        return -FI_EIO;
    struct address_vector *vector = adopt(domain, sizeof *vector);
    *vector = (struct address_vector){{{FI_CLASS_AV, context, &life}, &calls}, .domain = domain};
    *opened = &vector->api;
    return 0;
}

static uint64_t read_successes(struct fid_cntr *api) {
    ENTER(api);
    struct counter *counter = (struct counter *)api;
    if (counter->domain->profile->reports_all)
        progress(counter->endpoint);
    return counter->successes;
}

static uint64_t read_errors(struct fid_cntr *api) {
    ENTER(api);
    return ((struct counter *)api)->errors;
}

static int close_counter(struct fid *fid) {
    ENTER(fid);
    struct counter *counter = (struct counter *)fid;
    REQUIRE(!counter->endpoint, "a counter was closed before its endpoint");
    return release(counter->domain, counter);
}

static int open_counter(struct fid_domain *api, struct fi_cntr_attr *attributes, struct fid_cntr **opened,
                        void *context) {
    ENTER(api);
    static struct fi_ops life = {.close = close_counter};
    static struct fi_ops_cntr calls = {.read = read_successes, .readerr = read_errors};
    struct domain *domain = (struct domain *)api;
    if (attributes->flags || is_made_to_fail(domain->profile, "fi_cntr_open"))
        return -FI_ENOSYS;
    struct counter *counter = adopt(domain, sizeof *counter);
    *counter = (struct counter){{{FI_CLASS_CNTR, context, &life}, &calls}, .domain = domain};
    *opened = &counter->api;
    return 0;
}

static int close_domain(struct fid *fid) {
    struct domain *domain = (struct domain *)fid;
    REQUIRE(!domain->children, "a domain was closed before all that it holds");
    domain->fabric->domains--;
    totals.objects--;
    free(domain);
    return 0;
}

static int open_domain(struct fid_fabric *api, struct fi_info *info, struct fid_domain **opened,
                       void *context) {
    static struct fi_ops life = {.close = close_domain, .control = control_domain, .ops_open = open_extension};
    static struct fi_ops_domain calls = {
        .av_open = open_vector, .cq_open = open_queue, .cntr_open = open_counter, .endpoint = open_endpoint};
    const struct profile *profile = ((struct fabric *)api)->profile;
    REQUIRE(!profile->job_key || getenv(profile->job_key), "the provider's variable for the job is not set");
    REQUIRE(!is_from(profile, "psm3") || getenv("PSM3_TCP_SKIPPOLL_COUNT"), "psm3 would skip most polls of its sockets");
    if (is_made_to_fail(profile, "fi_domain") || is_made_to_fail(profile, info->domain_attr->name))
        return -FI_EIO;
    struct domain *domain = malloc(sizeof *domain);
    *domain = (struct domain){{{FI_CLASS_DOMAIN, context, &life}, &calls, &region_calls},
                              .profile = profile,
                              .adapter = atoi(info->domain_attr->name + strlen("nic")),
                              .has_hmem = info->caps & FI_HMEM,
                              .api_version = info->fabric_attr->api_version,
                              .matches_in_software = variables.matches_in_software,
                              .caches_keys = is_from(profile, "cxi") && !variables.has_no_cache,
                              .fabric = (struct fabric *)api};
    totals.adapters[domain->adapter].domains++;
    domain->fabric->domains++;
    totals.objects++;
    *opened = &domain->api;
    return 0;
}

static int close_fabric(struct fid *fid) {
    REQUIRE(!((struct fabric *)fid)->domains, "a fabric was closed before its domain");
    totals.objects--;
    free(fid);
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **opened, void *context) {
    static struct fi_ops life = {.close = close_fabric};
    static struct fi_ops_fabric calls = {.domain = open_domain, .eq_open = open_event_queue, .trywait = try_wait};
    const struct profile *profile = profile_of(attributes);
    if (is_made_to_fail(profile, "fi_fabric"))
        return -FI_EIO;
    struct fabric *fabric = malloc(sizeof *fabric);
    *fabric = (struct fabric){{.fid = {FI_CLASS_FABRIC, context, &life}, .ops = &calls}, .profile = profile};
    totals.objects++;
    *opened = &fabric->api;
    return 0;
}
