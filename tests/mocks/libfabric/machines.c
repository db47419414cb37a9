/* The imitated nodes. */
#include "strict.h"

#include <stdio.h>

#define GIGABITS 1000000000ull

static const struct machine machines[] = {
    {"p5", "efa-direct,efa", 32, 100 * GIGABITS, 4096, 8192, FI_VERSION(2, 6), .emulates_writes = false},
    {"hpc7g", "efa-direct,efa", 1, 200 * GIGABITS, 4096, 8192, FI_VERSION(2, 6), .emulates_writes = true},
    {"c7gn", "efa-direct,efa", 1, 200 * GIGABITS, 4096, 8192, FI_VERSION(2, 6), .emulates_writes = true},
    {"slingshot", "cxi", 4, 200 * GIGABITS, 1024, 1024, FI_VERSION(2, 6), .emulates_writes = false},
};

static struct machine machine;

__attribute__((constructor)) static void choose_machine(void) {
    const char *wanted = getenv("TEST_STRICT_PROVIDERS") ?: "", *adapters = getenv("TEST_STRICT_ADAPTERS");
    machine = (struct machine){"", wanted, 2, 100 * GIGABITS, 32, 8, .version = FI_VERSION(2, 1)};
    for (size_t index = 0; index < count_of(machines); index++)
        if (!strcmp(machines[index].name, wanted))
            machine = machines[index];
    if (adapters)
        machine.adapters = atoi(adapters);
    unsigned major, minor;
    if (sscanf(getenv("TEST_STRICT_VERSION") ?: "", "%u.%u", &major, &minor) == 2)
        machine.version = FI_VERSION(major, minor);
    REQUIRE(machine.adapters <= MOST_ADAPTERS, "the stand-in has too few adapters");
}

struct machine this_machine(void) {
    return machine;
}
