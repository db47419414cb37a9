/* What the programs of the comparison share. Each prints its figures as lines of "row NAME VALUE". */
#ifndef ROWS_H
#define ROWS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MIB (1L << 20)
#define PAGE 4096
/* The streaming rows cycle through this many words. */
#define WORDS 1024
#define REPEATS 5

static inline long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* The arguments name the rows to run; none means all. */
static inline bool is_selected(const char *name, char **argv) {
    for (char **argument = argv + 1; *argument; argument++)
        if (strcmp(*argument, name) == 0) return true;
    return argv[1] == NULL;
}

static inline void print_row(const char *name, double value) {
    printf("row %s %.3f\n", name, value);
    fflush(stdout);
}

static inline int ascending(const void *left, const void *right) {
    long a = *(const long *)left, b = *(const long *)right;
    return (a > b) - (a < b);
}

static inline void require(bool holds, const char *what) {
    if (holds) return;
    perror(what);
    exit(EXIT_FAILURE);
}

/* Touches every page, so that no row pays for a first use. */
static inline void *filled(void *memory, int byte, size_t bytes) {
    require(memory != NULL, "allocating a buffer");
    return memset(memory, byte, bytes);
}

#endif
