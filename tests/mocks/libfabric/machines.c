/* The imitated nodes. */
#include "strict.h"

#define GIGABITS 1000000000ull

static const struct machine machines[] = {
    {"p5", "efa-direct,efa", 32, 100 * GIGABITS, .version = FI_VERSION(2, 6)},
    {"hpc7g", "efa-direct,efa", 1, 200 * GIGABITS, .version = FI_VERSION(2, 6)},
    {"slingshot", "cxi", 4, 200 * GIGABITS, .version = FI_VERSION(2, 6)},
};

struct machine this_machine(void) {
    const char *wanted = getenv("TEST_STRICT_PROVIDERS") ?: "", *adapters = getenv("TEST_STRICT_ADAPTERS");
    struct machine machine = {"", wanted, 2, 100 * GIGABITS, .version = FI_VERSION(2, 1)};
    for (size_t index = 0; index < count_of(machines); index++)
        if (!strcmp(machines[index].name, wanted))
            machine = machines[index];
    if (adapters)
        machine.adapters = atoi(adapters);
    REQUIRE(machine.adapters <= MOST_ADAPTERS, "the stand-in has too few adapters");
    return machine;
}
