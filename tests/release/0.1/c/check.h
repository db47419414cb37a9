/* Assertions and scenario dispatch for the C test programs. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Printed with a failure, to say which case of a loop it was. */
static char check_context[160];

#define DESCRIBE(...) snprintf(check_context, sizeof check_context, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

__attribute__((noreturn)) static inline void check_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s %s\n", file, line, condition, check_context);
    _exit(99);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function) {#function, function}

static inline void run_scenario(const struct scenario *scenarios, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && strcmp(scenarios[index].name, name) != 0) index++;
    CHECK(index < count);
    scenarios[index].run();
}

#endif
