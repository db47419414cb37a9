/* Devices, their attributes, and each thread's stack of contexts. */
#include "stand_in.h"

CUresult driver_state = CUDA_ERROR_NOT_INITIALIZED;
static struct CUctx_st contexts[MOST_DEVICES];
static int visible;
static bool has_peer_access, has_peer_atomics;
static int attributes[140] = {
    [1] = 1024, /* threads in a block */
    [10] = 32,  /* threads in a warp */
    [19] = 1,   /* maps host memory */
    [41] = 1,   /* unified addressing */
    [91] = 1,   /* uses the host's address for registered memory */
    [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 2,
    [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
    [CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS] = CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST,
    [CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS] = 1,
    [CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED] = 1,
};
enum { ATTRIBUTES = sizeof attributes / sizeof *attributes, DEEPEST = 64 };
static _Thread_local CUcontext stack[DEEPEST + 1];
static _Thread_local int depth;

CUcontext current_context(void) {
    return stack[depth];
}

CUcontext context_of_ordinal(int ordinal) {
    return ordinal >= 0 && ordinal < visible ? &contexts[ordinal] : NULL;
}

CUcontext context_of_device(int device) {
    for (int ordinal = 0; ordinal < visible; ordinal++)
        if (contexts[ordinal].device == device)
            return &contexts[ordinal];
    return NULL;
}

int attribute(unsigned number) {
    return attributes[number];
}

bool reaches(int device, int owner) {
    return device == owner || has_peer_access;
}

bool has_atomics_on(int device, int owner) {
    return device == owner || (has_peer_access && has_peer_atomics);
}

static void shut_down(void) {
    pthread_mutex_lock(&driver_lock);
    driver_state = CUDA_ERROR_DEINITIALIZED;
    pthread_mutex_unlock(&driver_lock);
}

/* A child of `fork` cannot use the driver. */
static void disown(void) {
    driver_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    driver_state = CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuInit(unsigned flags) {
    ENTER(NOTHING);
    CHECK(flags == 0, INVALID_VALUE);
    if (visible)
        return driver_state;
    int devices = MIN(number_option("DEVICES", 2), MOST_DEVICES);
    const char *list = option("VISIBLE") ?: getenv("CUDA_VISIBLE_DEVICES") ?: "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15";
    /* The list ends at its first bad entry. */
    for (char *end;; list = end + (*end == ',')) {
        long device = strtol(list, &end, 10);
        if (end == list || device < 0 || device >= devices || context_of_device(device))
            break;
        contexts[visible] = (struct CUctx_st){.device = device, .ordinal = visible};
        visible++;
    }
    if (!visible)
        return CUDA_ERROR_NO_DEVICE;
    for (int number = 0; number < ATTRIBUTES; number++) {
        char name[32];
        snprintf(name, sizeof name, "ATTRIBUTE_%d", number);
        attributes[number] = number_option(name, attributes[number]);
    }
    has_peer_access = number_option("PEER_ACCESS", 1);
    has_peer_atomics = number_option("PEER_ATOMICS", 1);
    atexit(shut_down);
    pthread_atfork(NULL, NULL, disown);
    return driver_state = CUDA_SUCCESS;
}

#define ENTER_FOR(ordinal) \
    ENTER(INIT); \
    CHECK(context_of_ordinal(ordinal), INVALID_DEVICE)

CUresult cuDeviceGetCount(int *count) {
    ENTER(INIT);
    *count = visible;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER_FOR(ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetAttribute(int *value, unsigned number, CUdevice device) {
    ENTER_FOR(device);
    CHECK(number && number < ATTRIBUTES, INVALID_VALUE);
    *value = attributes[number];
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
    ENTER_FOR(device);
    snprintf(name, room, "Stand-in GPU");
    return CUDA_SUCCESS;
}

/* Like the real driver's, the digits are capitals, which those of sysfs are not. */
EXPORT CUresult cuDeviceGetPCIBusId(char *id, int room, CUdevice device) {
    ENTER_FOR(device);
    CHECK(room >= 13, INVALID_VALUE);
    const char *list = option("BUS_IDS");
    for (int skipped = 0; list && skipped < contexts[device].device; skipped++)
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    if (list)
        snprintf(id, room, "%.*s", (int)strcspn(list, ","), list);
    else
        snprintf(id, room, "0000:%02X:00.0", 16 * (contexts[device].device + 1) % 256);
    for (; *id; id++)
        *id -= *id >= 'a' ? 'a' - 'A' : 0;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    ENTER_FOR(device);
    memcpy(uuid->bytes, "stand-in device", 15);
    uuid->bytes[15] = contexts[device].device;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
    ENTER_FOR(device);
    *bytes = device_memory();
    return CUDA_SUCCESS;
}

/* A device is not its own peer. */
EXPORT CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    ENTER_FOR(device);
    CHECK(context_of_ordinal(peer), INVALID_DEVICE);
    *can = device != peer && has_peer_access;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetP2PAttribute(int *value, unsigned number, CUdevice device, CUdevice peer) {
    ENTER_FOR(device);
    CHECK(context_of_ordinal(peer) && peer != device, INVALID_DEVICE);
    CHECK(number >= 1 && number <= 4, INVALID_VALUE);
    *value = number == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED ? has_atomics_on(device, peer)
                                                                       : number != 1 && has_peer_access;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER_FOR(device);
    *context = &contexts[device];
    contexts[device].is_retained = true;
    return CUDA_SUCCESS;
}

static bool is_context(CUcontext context) {
    return context >= contexts && context < contexts + visible && context->is_retained;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER(INIT);
    *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER(INIT);
    CHECK(!context || is_context(context), INVALID_CONTEXT);
    if (context)
        stack[depth += !depth] = context;
    else
        depth -= !!depth;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER(INIT);
    CHECK(is_context(context), INVALID_CONTEXT);
    REQUIRE(depth < DEEPEST, "contexts are pushed and never popped");
    stack[++depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    ENTER(INIT);
    CHECK(depth > 0, INVALID_CONTEXT);
    if (context)
        *context = stack[depth];
    depth--;
    return CUDA_SUCCESS;
}

/* Programs ask this to learn whether there is a context, so that is no misuse. */
CUresult cuCtxGetDevice(CUdevice *device) {
    ENTER(INIT);
    if (!depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    *device = stack[depth]->ordinal;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    ENTER(CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    ENTER(CONTEXT);
    return wait_for_context(current_context());
}
