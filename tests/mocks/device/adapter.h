/* How a stand-in for a network adapter reads and writes the memory of the CUDA and Neuron stand-ins. It needs only this
 * header, with _GNU_SOURCE.
 *
 * When memory is registered, make a `struct device_window` with `window_at` or `window_of_dma_buf`. A window is plain
 * data, which any process of the job may pass to `window_read` and `window_write`.
 *
 * Unless the device orders an adapter's writes (attribute 118 is 100 or more), they stay hidden from copies and kernels
 * until the owner calls cuFlushGPUDirectRDMAWrites, or until 4,096 of them or 256 MiB are waiting in one chunk. An
 * adapter's own reads see them at once. */
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_PIECES = 64, CHUNK_DATA = 64 << 10, CHUNK_MAGIC = 0x43484e4b, WINDOW_MAGIC = 0x57494e44 };

/* A chunk of device memory is a memfd: this header, the data from CHUNK_DATA on, and then the hidden writes. */
struct chunk_header {
    uint32_t magic, device;
    uint64_t bytes, hidden_writes, hidden_bytes;
    bool allows_rdma, orders_writes;
};

/* The data follows it. */
struct hidden_write {
    uint64_t offset, bytes;
};

struct device_window {
    uint32_t magic, count;
    pid_t process;
    struct window_piece {
        int descriptor; /* of a chunk, in `process` */
        uint64_t inode, offset, bytes;
    } pieces[WINDOW_PIECES];
};

enum memory_kind { HOST_MEMORY, CUDA_MEMORY, NEURON_MEMORY, UNUSABLE_DEVICE_MEMORY };

/* Says what lies at an address of this process, and fills in the window for CUDA or Neuron memory. Device memory is
 * unusable if it is not all mapped, belongs to another process, or was not allocated for RDMA. */
static inline enum memory_kind window_at(const void *address, size_t bytes, struct device_window *window) {
    const char *drivers[] = {"libcuda.so.1", "libnrt.so.1"};
    enum memory_kind kind = HOST_MEMORY;
    for (int index = 0; index < 2 && kind == HOST_MEMORY; index++) {
        void *driver = dlopen(drivers[index], RTLD_LAZY | RTLD_NOLOAD);
        __typeof__(window_at) *ask = driver ? dlsym(driver, "stand_in_window_at") : NULL;
        kind = ask ? ask(address, bytes, window) : HOST_MEMORY;
    }
    return kind;
}

static inline uint64_t window_bytes(const struct device_window *window) {
    uint64_t bytes = 0;
    for (uint32_t index = 0; index < window->count; index++)
        bytes += window->pieces[index].bytes;
    return bytes;
}

/* The window of a whole dma-buf, which outlives the descriptor. Returns false if that is no dma-buf. */
static inline bool window_of_dma_buf(int descriptor, struct device_window *window) {
    return pread(descriptor, window, sizeof *window, 0) == sizeof *window && window->magic == WINDOW_MAGIC;
}

static inline void chunk_io(bool writes, int file, void *data, size_t bytes, uint64_t offset) {
    if ((writes ? pwrite(file, data, bytes, offset) : pread(file, data, bytes, offset)) != (ssize_t)bytes) {
        perror("device stand-in: an adapter's buffer is not host memory, or a chunk is damaged");
        abort();
    }
}

/* Opens a chunk anew, and locks it until that descriptor is closed. Returns -1 if the chunk has been freed. */
static inline int lock_chunk(pid_t process, int descriptor, uint64_t inode, struct chunk_header *header) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", process, descriptor);
    int file = stat(path, &status) || status.st_ino != inode ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (file >= 0) {
        while (flock(file, LOCK_EX)) {}
        chunk_io(false, file, header, sizeof *header, 0);
    }
    return file;
}

/* Lays the hidden writes over `data`, which holds `bytes` of the chunk from `offset` on. */
static inline void overlay_hidden_writes(int file, const struct chunk_header *header, uint64_t offset, char *data,
                                         size_t bytes) {
    struct hidden_write each;
    for (uint64_t index = 0, at = CHUNK_DATA + header->bytes; index < header->hidden_writes; index++) {
        chunk_io(false, file, &each, sizeof each, at);
        uint64_t start = each.offset > offset ? each.offset : offset;
        uint64_t end = each.offset + each.bytes < offset + bytes ? each.offset + each.bytes : offset + bytes;
        if (start < end)
            chunk_io(false, file, data + (start - offset), end - start, at + sizeof each + (start - each.offset));
        at += sizeof each + each.bytes;
    }
}

static inline void reveal_hidden_writes(int file, struct chunk_header *header) {
    char *data = mmap(NULL, header->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, CHUNK_DATA);
    overlay_hidden_writes(file, header, 0, data, header->bytes);
    munmap(data, header->bytes);
    header->hidden_writes = header->hidden_bytes = 0;
    chunk_io(true, file, header, sizeof *header, 0);
}

static inline void hide_write(int file, struct chunk_header *header, struct hidden_write write, void *data) {
    if (header->hidden_writes >= 4096 || header->hidden_bytes >= 256 << 20)
        reveal_hidden_writes(file, header);
    uint64_t at = CHUNK_DATA + header->bytes + header->hidden_bytes;
    chunk_io(true, file, &write, sizeof write, at);
    chunk_io(true, file, data, write.bytes, at + sizeof write);
    header->hidden_writes++;
    header->hidden_bytes += sizeof write + write.bytes;
    chunk_io(true, file, header, sizeof *header, 0);
}

static inline bool window_transfer(bool writes, const struct device_window *window, uint64_t offset, char *data,
                                   size_t bytes) {
    for (const struct window_piece *piece = window->pieces; bytes && piece < window->pieces + window->count; piece++) {
        if (offset >= piece->bytes) {
            offset -= piece->bytes;
            continue;
        }
        struct hidden_write part = {piece->offset + offset, piece->bytes - offset < bytes ? piece->bytes - offset : bytes};
        struct chunk_header header;
        int file = lock_chunk(window->process, piece->descriptor, piece->inode, &header);
        if (file < 0)
            return false;
        if (writes && !header.orders_writes)
            hide_write(file, &header, part, data);
        else
            chunk_io(writes, file, data, part.bytes, CHUNK_DATA + part.offset);
        if (!writes)
            overlay_hidden_writes(file, &header, part.offset, data, part.bytes);
        close(file);
        data += part.bytes, bytes -= part.bytes, offset = 0;
    }
    return !bytes;
}

/* These copy between a window and host memory. They return false beyond the window, or if its memory has been freed. */
static inline bool window_read(const struct device_window *window, uint64_t offset, void *data, size_t bytes) {
    return window_transfer(false, window, offset, data, bytes);
}

static inline bool window_write(const struct device_window *window, uint64_t offset, const void *data, size_t bytes) {
    return window_transfer(true, window, offset, (char *)data, bytes);
}
