/* Options, messages, the count of calls, and failures on demand. */
#include "common.h"

#include <stdarg.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct total {
    char name[64];
    long calls;
} totals[256];
static bool logs;
static char failing[64];
static long failing_call = 1;
static bool keeps_failing;
static unsigned failure;
static atomic_ullong random_state;

static const char *pe(void) {
    return getenv("PMI_RANK") ?: getenv("PMIX_RANK") ?: "0";
}

const char *option(const char *name) {
    char general[96], own[128];
    snprintf(general, sizeof general, "TEST_%s_%s", driver_name, name);
    snprintf(own, sizeof own, "%s_PE%s", general, pe());
    return getenv(own) ?: getenv(general);
}

long number_option(const char *name, long otherwise) {
    const char *text = option(name);
    return text ? strtol(text, NULL, 0) : otherwise;
}

void note(const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s stand-in, PE %s: %s\n", driver_name, pe(), text);
}

__attribute__((constructor)) static void read_options(void) {
    logs = number_option("LOG", 0);
    random_state = number_option("SEED", 1) << 20 | atoi(pe());
    const char *text = option("FAIL") ?: "";
    sscanf(text, "%63[^:]:%ld", failing, &failing_call);
    sscanf(text, "%*[^:]:%*[^:]:%u", &failure);
    keeps_failing = strchr(text, '+');
}

static struct total *total_of(const char *name) {
    size_t length = strlen(name);
    length = MIN(length > 3 && !strcmp(name + length - 3, "_v2") ? length - 3 : length, sizeof totals->name - 1);
    struct total *total = totals;
    while (total->name[0] && (total->name[length] || memcmp(total->name, name, length)))
        total++;
    REQUIRE(total + 1 < totals + sizeof totals / sizeof *totals, "the stand-in cannot count so many names");
    memcpy(total->name, name, length);
    return total;
}

unsigned count_call(const char *name, unsigned out_of_memory) {
    if (logs)
        note("%s", name);
    pthread_mutex_lock(&lock);
    struct total *total = total_of(name);
    long call = ++total->calls;
    pthread_mutex_unlock(&lock);
    bool is_due = call == failing_call || (keeps_failing && call > failing_call);
    return is_due && (!strcmp(total->name, failing) || !strcmp(name, failing)) ? failure ?: out_of_memory : 0;
}

EXPORT long stand_in_calls(const char *name) {
    pthread_mutex_lock(&lock);
    long calls = total_of(name)->calls;
    pthread_mutex_unlock(&lock);
    return calls;
}

__attribute__((destructor)) static void print_totals(void) {
    char text[8000] = "";
    size_t used = 0;
    for (struct total *total = totals; total->name[0] && used < sizeof text; total++)
        used += snprintf(text + used, sizeof text - used, " %s=%ld", total->name, total->calls);
    if (number_option("TOTALS", 0))
        note("totals:%s", text);
}

unsigned random_below(unsigned limit) {
    uint64_t value = random_state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    return (value >> 32) % limit;
}
