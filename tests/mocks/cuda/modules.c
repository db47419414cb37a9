/* Loading modules of PTX, and launching their kernels. */
#include "ptx.h"

CUresult cuModuleLoadData(CUmodule *loaded, const void *image) {
    ENTER(CONTEXT);
    TRY(wait_for_context(current_context()));
    CUmodule module = calloc(1, sizeof *module);
    module->context = current_context();
    TRY(parse_module(module, image));
    module->is_loaded = true;
    *loaded = module;
    return CUDA_SUCCESS;
}

#define ENTER_IN(module) \
    ENTER(CONTEXT); \
    REQUIRE((module)->is_loaded, "%s uses a module that has been unloaded", __func__); \
    CHECK((module)->context == current_context(), INVALID_HANDLE)

/* The records stay, so that a later use can be named. */
CUresult cuModuleUnload(CUmodule module) {
    ENTER_IN(module);
    TRY(wait_for_context(module->context));
    module->is_loaded = false;
    for (size_t index = 0; index < module->variables.count; index++)
        if (module->variables.all[index].value < SHARED_SPACE)
            free_allocation(range_at(module->variables.all[index].value));
    return CUDA_SUCCESS;
}

/* With lazy loading, which is the default, this is when a kernel reaches the device. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER_IN(module);
    TRY(wait_for_context(module->context));
    LIST_FOREACH (*function, &module->kernels, link)
        if (!strcmp((*function)->name, name))
            return CUDA_SUCCESS;
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
    ENTER_IN(module);
    struct symbol *variable = find_symbol(&module->variables, name);
    if (!variable || variable->value >= SHARED_SPACE)
        return CUDA_ERROR_NOT_FOUND;
    if (address)
        *address = variable->value;
    if (bytes)
        *bytes = variable->bytes;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments,
                        void **extra) {
    ENTER_IN(kernel->module);
    TRY(find_stream(&stream));
    CHECK(context_of_stream(stream) == kernel->module->context, INVALID_HANDLE);
    CHECK(grid_x && grid_x <= INT32_MAX && grid_y && grid_y <= 65535 && grid_z && grid_z <= 65535, INVALID_VALUE);
    CHECK(block_x && block_y && block_z && block_z <= 64 && (double)block_x * block_y * block_z <= 1024, INVALID_VALUE);
    CHECK(arguments || !kernel->parameters.count, INVALID_VALUE);
    REQUIRE(!shared_bytes && !extra, "the stand-in has neither dynamic shared memory nor packed arguments");
    struct launch *launch = malloc(sizeof *launch + kernel->parameter_bytes);
    *launch = (struct launch){kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}};
    for (size_t index = 0; index < kernel->parameters.count; index++) {
        const struct symbol *parameter = &kernel->parameters.all[index];
        memcpy(launch->parameters + (parameter->value - PARAMETER_SPACE), arguments[index], parameter->bytes);
    }
    return submit(stream, (struct work){.run = run_kernel, .owned = launch});
}
