/* A stand-in for the AWS Neuron runtime, libnrt.so.1. The CPU faults on a tensor's address, and a misuse that the real
 * runtime would not notice ends the process. An adapter's writes are visible at once.
 *
 * It has the options of ../device/common.h, where DEVICES counts cores, and this one:
 *
 *   TEST_NEURON_DMA_BUF  if 0, nrt_get_dmabuf_fd_v2 fails, as it does on an old kernel
 */
#include "../device/common.h"

const char driver_name[] = "NEURON";

enum { NRT_SUCCESS = 0, NRT_FAILURE = 1, NRT_INVALID = 2, NRT_RESOURCE = 4, NRT_UNINITIALIZED = 13, NRT_CLOSED = 14 };
enum { NRT_FRAMEWORK_TYPE_NO_FW = 1, NRT_TENSOR_PLACEMENT_DEVICE = 0, PAGE = 4096 };

/* A freed tensor stays in the list, without its chunk. */
struct tensor {
    LIST_ENTRY(tensor) link;
    uintptr_t address;
    size_t bytes;
    struct chunk *chunk;
};

static LIST_HEAD(, tensor) tensors;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned state = NRT_UNINITIALIZED;

static void unlock(__attribute__((unused)) int *held) {
    pthread_mutex_unlock(&lock);
}
#define LOCK() __attribute__((cleanup(unlock), unused)) int held = pthread_mutex_lock(&lock)
#define ENTER() \
    LOCK(); \
    for (unsigned failure = count_call(__func__, NRT_RESOURCE) ?: state; failure;) \
    return failure

EXPORT unsigned nrt_init(unsigned framework, const char *version, const char *adapter_version) {
    LOCK();
    unsigned failure = count_call(__func__, NRT_RESOURCE);
    REQUIRE(framework >= NRT_FRAMEWORK_TYPE_NO_FW && version && adapter_version, "nrt_init has a bad argument");
    if (failure || !number_option("DEVICES", 2))
        return failure ?: NRT_INVALID;
    REQUIRE(state == NRT_UNINITIALIZED, "nrt_init is called twice");
    return state = NRT_SUCCESS;
}

EXPORT void nrt_close(void) {
    LOCK();
    state = NRT_CLOSED;
}

EXPORT unsigned nrt_tensor_allocate(unsigned placement, int core, size_t bytes, __attribute__((unused)) const char *name,
                                    struct tensor **allocated) {
    ENTER();
    REQUIRE(placement == NRT_TENSOR_PLACEMENT_DEVICE, "the stand-in has only tensors on the device");
    if (core < 0 || core >= MIN(number_option("DEVICES", 2), MOST_DEVICES) || !bytes)
        return NRT_INVALID;
    struct chunk *chunk = create_chunk(
        (struct chunk_header){.device = core, .bytes = ROUND_UP(bytes, PAGE), .allows_rdma = true, .orders_writes = true});
    if (!chunk)
        return NRT_RESOURCE;
    struct tensor *tensor = *allocated = malloc(sizeof *tensor);
    *tensor = (struct tensor){.address = reserve_addresses(bytes + PAGE, PAGE), .bytes = bytes, .chunk = chunk};
    LIST_INSERT_HEAD(&tensors, tensor, link);
    return NRT_SUCCESS;
}

static struct tensor *live(struct tensor *tensor) {
    struct tensor *each;
    LIST_FOREACH (each, &tensors, link)
        if (each == tensor)
            break;
    REQUIRE(each && each->chunk, "a tensor has been freed, or never was one");
    return tensor;
}

EXPORT void nrt_tensor_free(struct tensor **tensor) {
    LOCK();
    count_call(__func__, 0);
    release_chunk(live(*tensor)->chunk);
    (*tensor)->chunk = NULL;
    *tensor = NULL;
}

EXPORT void *nrt_tensor_get_va(struct tensor *tensor) {
    LOCK();
    return count_call(__func__, NRT_FAILURE) ? NULL : (void *)live(tensor)->address;
}

EXPORT unsigned nrt_tensor_read(struct tensor *tensor, void *data, size_t offset, size_t bytes) {
    ENTER();
    if (offset > live(tensor)->bytes || bytes > tensor->bytes - offset)
        return NRT_INVALID;
    memcpy(data, tensor->chunk->data + offset, bytes);
    return NRT_SUCCESS;
}

EXPORT unsigned nrt_tensor_write(struct tensor *tensor, const void *data, size_t offset, size_t bytes) {
    ENTER();
    if (offset > live(tensor)->bytes || bytes > tensor->bytes - offset)
        return NRT_INVALID;
    memcpy(tensor->chunk->data + offset, data, bytes);
    return NRT_SUCCESS;
}

EXPORT enum memory_kind stand_in_window_at(const void *start, size_t bytes, struct device_window *window) {
    LOCK();
    struct tensor *tensor;
    LIST_FOREACH (tensor, &tensors, link) {
        uintptr_t offset = (uintptr_t)start - tensor->address;
        if (offset >= tensor->bytes)
            continue;
        if (!tensor->chunk || bytes > tensor->chunk->header->bytes - offset)
            return UNUSABLE_DEVICE_MEMORY;
        *window = (struct device_window){0};
        extend_window(window, tensor->chunk, offset, bytes);
        return NEURON_MEMORY;
    }
    return HOST_MEMORY;
}

/* The dma-buf starts at the page that holds `address`. */
EXPORT unsigned nrt_get_dmabuf_fd_v2(uint64_t address, uint64_t bytes, int *descriptor, uint64_t *offset) {
    struct device_window window;
    enum memory_kind kind = stand_in_window_at((void *)(address - address % PAGE), bytes + address % PAGE, &window);
    ENTER();
    if (kind != NEURON_MEMORY || !number_option("DMA_BUF", 1))
        return NRT_INVALID;
    *descriptor = make_dma_buf(&window);
    *offset = address % PAGE;
    return NRT_SUCCESS;
}
