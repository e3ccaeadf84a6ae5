/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Kernel launches. */
#include "fakecuda/internal.h"

#include <stdalign.h>
#include <string.h>

enum {
    MAX_PARAMETER_BYTES = 4096,
    PARAMETER_ALIGNMENT = alignof(max_align_t)
};

struct launch {
    struct work work;
    const struct emulator_kernel *kernel;
    const struct fakecuda_twin *twin;
    struct fakecuda_launch shape;
    void *parameters[FAKECUDA_MAX_PARAMETERS];
    alignas(max_align_t) unsigned char values[];
};

static fakecuda_watcher *launch_watcher;

void launches_reset(void)
{
    launch_watcher = NULL;
}

void control_watch_launches(fakecuda_watcher *watcher)
{
    lock_driver();
    launch_watcher = watcher;
    unlock_driver();
}

static int run_launch(const struct work *work)
{
    const struct launch *launch = (const struct launch *)work;
    if (launch->twin)
        return launch->twin->run(&launch->shape);
    const char *failure =
        emulator_launch(launch->kernel, launch->shape.grid[0], launch->shape.block[0], launch->parameters[0]);
    return failure ? violation(CU_LAUNCH_FAILED, "%s", failure) : CU_OK;
}

static int check_shape(const struct fakecuda_launch *shape, const struct emulator_kernel *kernel)
{
    const unsigned *grid = shape->grid;
    const unsigned *block = shape->block;
    const uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    if (!grid[0] || !grid[1] || !grid[2] || grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535 ||
        threads == 0 || block[2] > 64 || threads > (kernel ? kernel->max_threads : EMULATOR_MAX_THREADS))
        return CU_INVALID_VALUE;
    if (kernel && (threads != block[0] || grid[1] != 1 || grid[2] != 1))
        return violation(CU_INVALID_VALUE, "%s is launched in more than one dimension", kernel->name);
    return CU_OK;
}

static size_t parameter_size(const struct object *function, size_t index)
{
    if (function->function.twin)
        return index < FAKECUDA_MAX_PARAMETERS ? function->function.twin->parameter_sizes[index] : 0;
    return index == 0 ? function->function.kernel->argument_size : 0;
}

static size_t padded(size_t size)
{
    return (size + PARAMETER_ALIGNMENT - 1) / PARAMETER_ALIGNMENT * PARAMETER_ALIGNMENT;
}

/* Nothing says what a kernel touches, so take every allocation that an argument points into. */
static void note_addresses(struct work *work, const unsigned char *values, size_t size)
{
    for (size_t at = 0; at < size && work->range_count < MAX_RANGES; at += sizeof(uint64_t)) {
        uint64_t address = 0;
        memcpy(&address, values + at, sizeof address);
        const struct object *memory = memory_at(address);
        if (memory)
            work->ranges[work->range_count++] = (struct range){memory->handle, memory->size, true};
    }
}

static int submit(const void *function_handle, const struct fakecuda_launch *shape, const void *stream_handle)
{
    struct object *function = NULL;
    struct object *stream = NULL;
    TRY(object_find_own(FUNCTION, as_handle(function_handle), &function));
    TRY(stream_find(stream_handle, &stream));
    TRY(check_shape(shape, function->function.kernel));
    size_t total = 0;
    for (size_t i = 0; parameter_size(function, i); i++)
        total += padded(parameter_size(function, i));
    if (total > MAX_PARAMETER_BYTES || (total && !shape->parameters))
        return CU_INVALID_VALUE;

    struct launch *launch = new_record(sizeof *launch + total);
    launch->work.run = run_launch;
    launch->work.module = function->function.module;
    launch->kernel = function->function.kernel;
    launch->twin = function->function.twin;
    launch->shape = *shape;
    launch->shape.parameters = launch->parameters;
    for (size_t i = 0, at = 0; at < total; at += padded(parameter_size(function, i++)))
        launch->parameters[i] =
            memcpy(launch->values + at, shape->parameters[i], parameter_size(function, i));
    note_addresses(&launch->work, launch->values, total);
    if (launch_watcher && launch->kernel)
        launch_watcher(launch->kernel->name, launch->parameters[0]);
    (void)work_submit(stream, &launch->work);
    return CU_OK;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,
                   void **extra)
{
    const struct fakecuda_launch shape = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters};
    return CALL(extra ? CU_INVALID_VALUE : submit(function, &shape, stream));
}
