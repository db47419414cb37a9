/* Verdicts, injected faults and the totals that each process prints as it ends. */
#include "strict.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

struct totals totals;

static const char *pe(void) {
    return getenv("PMI_RANK") ?: "0";
}

void violation(const char *rule) {
    fprintf(stderr, "strict libfabric: PE %s broke a rule: %s\n", pe(), rule);
    _exit(70);
}

__attribute__((destructor)) static void print_totals(void) {
    fprintf(stderr, "strict libfabric: PE %s: open=%ld remote_regions=%ld local_regions=%ld rma=%ld\n", pe(),
            totals.objects, totals.remote_regions, totals.local_regions, totals.reads_and_writes);
    fprintf(stderr,
            "strict libfabric: PE %s: pinnings=%ld arrivals=%ld early_answers=%ld small_reads=%ld "
            "emulated_writes=%ld dma_bufs=%ld device_bytes=%ld\n",
            pe(), totals.pinnings, totals.arrivals, totals.early_answers, totals.small_reads,
            totals.emulated_writes, totals.dma_bufs, totals.device_bytes);
    for (int adapter = 0; adapter < MOST_ADAPTERS; adapter++)
        if (totals.adapters[adapter].domains)
            fprintf(stderr, "strict libfabric: PE %s: nic%d_bytes=%ld\n", pe(), adapter,
                    totals.adapters[adapter].bytes);
}

static struct domain *domain_of(void *object) {
    switch (((struct fid *)object)->fclass) {
    case FI_CLASS_AV: return ((struct address_vector *)object)->domain;
    case FI_CLASS_CNTR: return ((struct counter *)object)->domain;
    case FI_CLASS_CQ: return ((struct queue *)object)->domain;
    case FI_CLASS_EP: return ((struct endpoint *)object)->domain;
    case FI_CLASS_MR: return ((struct region *)object)->domain;
    default: return object;
    }
}

struct domain *enter(void *object) {
    struct domain *domain = domain_of(object);
    REQUIRE(!atomic_flag_test_and_set(&domain->occupied), "two threads are inside one domain");
    /* Gives a second thread the chance to come in, even on one core. */
    if (one_in(64))
        sched_yield();
    return domain;
}

void leave(struct domain **domain) {
    atomic_flag_clear(&(*domain)->occupied);
}

static const char *fault(const char *variable) {
    const char *only = getenv("TEST_STRICT_PE");
    return only && strcmp(only, pe()) ? NULL : getenv(variable);
}

bool is_made_to_fail(const struct profile *profile, const char *call) {
    const char *wanted = fault("TEST_STRICT_FAIL");
    char qualified[64];
    snprintf(qualified, sizeof qualified, "%s:%s", profile->name, call);
    return wanted && (!strcmp(wanted, call) || !strcmp(wanted, qualified));
}

bool is_listed(const char *list, const char *item) {
    size_t length = strlen(item);
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL)
        if (strcspn(list, ",") == length && !strncmp(list, item, length))
            return true;
    return false;
}

bool is_down(int adapter) {
    char name[16];
    snprintf(name, sizeof name, "nic%d", adapter);
    return is_listed(fault("TEST_STRICT_DOWN"), name);
}

size_t lockable_bytes(void) {
    const char *limit = fault("TEST_STRICT_LOCKED_BYTES");
    return limit ? strtoull(limit, NULL, 10) : SIZE_MAX;
}

bool one_in(unsigned chances) {
    static _Thread_local unsigned seed = 1;
    return rand_r(&seed) % chances == 0;
}
