/* What the stand-ins for the CUDA driver and the Neuron runtime share. Each has these options, with TEST_CUDA_ or
 * TEST_NEURON_ before the name:
 *
 *   DEVICES  how many devices there are (2); with 0, initialisation fails
 *   MEMORY   the bytes that a process may allocate on each (1 GiB)
 *   FAIL     CALL[:N[:RESULT]] fails the Nth call (1) of that name, or with "N+" every call from then on. The result
 *            is "out of memory" unless it is given
 *   MISSING  a call that the driver is too old to have (CUDA only)
 *   TOTALS   if 1, each process prints at exit how often each call and kernel ran, as in "cuInit=1 tally_atomic=3"
 *   LOG      if 1, every call is printed
 *
 * Any option with _PE and a number after it, such as TEST_CUDA_FAIL_PE1, applies to that PE instead.
 * A program can read a total while it runs, through dlsym: long stand_in_calls(const char *name). */
#pragma once
#define _GNU_SOURCE

#include "adapter.h"

#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

#define EXPORT __attribute__((visibility("default")))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))

/* "CUDA" or "NEURON", defined by each stand-in. */
extern const char driver_name[];

/* calls.c */
const char *option(const char *name);
long number_option(const char *name, long otherwise);
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
/* Ends the process over what a real driver would not notice, or would notice only later. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : (note("violation: " __VA_ARGS__), abort()))
/* Counts a call, without any "_v2". Returns the result with which it is made to fail, or 0. */
unsigned count_call(const char *name, unsigned out_of_memory);
unsigned random_below(unsigned limit);

/* chunks.c. The caller keeps other threads out. */
enum { MOST_DEVICES = 16 };
struct chunk {
    struct chunk_header *header;
    char *data;
    int descriptor, references;
    uint64_t inode;
    bool is_imported, is_shareable;
};
size_t device_memory(void);
/* Returns null if the device is full. */
struct chunk *create_chunk(struct chunk_header header);
/* Returns null if the descriptor is not a chunk's. */
struct chunk *import_chunk(int descriptor);
void release_chunk(struct chunk *chunk);
/* Addresses that the CPU cannot touch, and that are never used again. Returns 0 if there are none. */
uintptr_t reserve_addresses(size_t bytes, size_t alignment);
bool extend_window(struct device_window *window, const struct chunk *chunk, uint64_t offset, uint64_t bytes);
int make_dma_buf(const struct device_window *window);
