/* What every call does first, and finding calls and errors by name. */
#include "stand_in.h"

const char driver_name[] = "CUDA";
pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local bool is_in_host_function;

CUresult enter(const char *call, enum needs needs) {
    REQUIRE(!is_in_host_function, "a stream's host function calls %s", call);
    CUresult failure = count_call(call, CUDA_ERROR_OUT_OF_MEMORY);
    pthread_mutex_lock(&driver_lock);
    if (failure || needs == NOTHING)
        return failure;
    if (driver_state || needs == INIT)
        return driver_state;
    if (!current_context())
        return note("%s has no current context", call), CUDA_ERROR_INVALID_CONTEXT;
    return current_context()->sticky_error;
}

void leave(__attribute__((unused)) CUresult *entered) {
    pthread_mutex_unlock(&driver_lock);
}

EXPORT CUresult cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags, unsigned *status) {
    int own_version = number_option("VERSION", 12040);
    *address = NULL;
    if (version > own_version)
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(version >= 12000 && flags <= 1, "the stand-in has only the calls of CUDA 12, on the legacy stream");
    Dl_info self;
    dladdr(driver_name, &self);
    void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    char newer[128];
    snprintf(newer, sizeof newer, "%s_v2", name);
    if (!strstr(name, "_v") && strcmp(name, option("MISSING") ?: ""))
        *address = dlsym(library, newer) ?: dlsym(library, name);
    if (status)
        *status = !*address;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDriverGetVersion(int *version) {
    *version = number_option("VERSION", 12040);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(each) \
    case CUDA_##each: *name = "CUDA_" #each; return CUDA_SUCCESS;
    switch (error) {
        NAME(SUCCESS) NAME(ERROR_INVALID_VALUE) NAME(ERROR_OUT_OF_MEMORY) NAME(ERROR_NOT_INITIALIZED)
        NAME(ERROR_DEINITIALIZED) NAME(ERROR_NO_DEVICE) NAME(ERROR_INVALID_DEVICE) NAME(ERROR_INVALID_IMAGE)
        NAME(ERROR_INVALID_CONTEXT) NAME(ERROR_INVALID_PTX) NAME(ERROR_INVALID_HANDLE) NAME(ERROR_ILLEGAL_STATE)
        NAME(ERROR_NOT_FOUND) NAME(ERROR_NOT_READY) NAME(ERROR_ILLEGAL_ADDRESS) NAME(ERROR_LAUNCH_FAILED)
        NAME(ERROR_HOST_MEMORY_ALREADY_REGISTERED) NAME(ERROR_HOST_MEMORY_NOT_REGISTERED) NAME(ERROR_NOT_PERMITTED)
        NAME(ERROR_NOT_SUPPORTED) NAME(ERROR_SYSTEM_DRIVER_MISMATCH) NAME(ERROR_STREAM_CAPTURE_UNSUPPORTED)
        NAME(ERROR_STREAM_CAPTURE_IMPLICIT) NAME(ERROR_UNKNOWN)
    }
    *name = NULL;
    return CUDA_ERROR_INVALID_VALUE;
}
