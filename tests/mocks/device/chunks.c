/* Device memory, as memfds that only the stand-in maps. */
#include "common.h"

static size_t allocated[MOST_DEVICES];

size_t device_memory(void) {
    return number_option("MEMORY", 1 << 30);
}

static struct chunk *map_chunk(int descriptor, size_t bytes) {
    struct stat status;
    char *start = mmap(NULL, CHUNK_DATA + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    REQUIRE(start != MAP_FAILED && !fstat(descriptor, &status), "the stand-in cannot map a chunk: %m");
    struct chunk *chunk = malloc(sizeof *chunk);
    *chunk = (struct chunk){.header = (struct chunk_header *)start, .data = start + CHUNK_DATA,
                            .descriptor = descriptor, .references = 1, .inode = status.st_ino};
    return chunk;
}

struct chunk *create_chunk(struct chunk_header header) {
    if (header.bytes > device_memory() - allocated[header.device])
        return NULL;
    allocated[header.device] += header.bytes;
    int descriptor = memfd_create("device-chunk", MFD_CLOEXEC);
    REQUIRE(!ftruncate(descriptor, CHUNK_DATA + header.bytes), "the stand-in cannot create a chunk: %m");
    struct chunk *chunk = map_chunk(descriptor, header.bytes);
    header.magic = CHUNK_MAGIC;
    *chunk->header = header;
    /* New memory need not be zero. Spoiling only its start leaves large chunks sparse. */
    memset(chunk->data, 0xa5, MIN(header.bytes, 256 << 10));
    return chunk;
}

struct chunk *import_chunk(int descriptor) {
    struct chunk_header header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header || header.magic != CHUNK_MAGIC)
        return NULL;
    struct chunk *chunk = map_chunk(fcntl(descriptor, F_DUPFD_CLOEXEC, 3), header.bytes);
    chunk->is_imported = true;
    return chunk;
}

void release_chunk(struct chunk *chunk) {
    if (--chunk->references)
        return;
    if (!chunk->is_imported)
        allocated[chunk->header->device] -= chunk->header->bytes;
    munmap(chunk->header, CHUNK_DATA + chunk->header->bytes);
    close(chunk->descriptor);
    free(chunk);
}

uintptr_t reserve_addresses(size_t bytes, size_t alignment) {
    void *start = mmap(NULL, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? 0 : ROUND_UP((uintptr_t)start, alignment);
}

bool extend_window(struct device_window *window, const struct chunk *chunk, uint64_t offset, uint64_t bytes) {
    REQUIRE(window->count < WINDOW_PIECES, "the stand-in cannot register so many chunks at once");
    window->magic = WINDOW_MAGIC;
    window->process = getpid();
    window->pieces[window->count++] = (struct window_piece){chunk->descriptor, chunk->inode, offset, bytes};
    return chunk->header->allows_rdma && !chunk->is_imported;
}

int make_dma_buf(const struct device_window *window) {
    int descriptor = memfd_create("device-dma-buf", MFD_CLOEXEC);
    REQUIRE(write(descriptor, window, sizeof *window) == sizeof *window, "the stand-in cannot create a dma-buf: %m");
    return descriptor;
}
