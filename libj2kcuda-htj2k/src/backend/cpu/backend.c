/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "backend/cpu/backend.h"

#include "backend/cpu/stages.h"
#include "work/lookup.h"

#include <stdlib.h>

#define MEMORY_ALIGNMENT 256U

struct cpu_backend {
    struct backend base;
    struct workers *workers;
    struct cpu_scratch *scratch; /* for each thread */
    const struct block_tables *tables;
    uint8_t *memory;
    struct grid_launch grids;
    struct pixel_launch pixels;
    struct coding_launch coding;
};

static struct cpu_backend *cpu_of(struct backend *backend)
{
    return (struct cpu_backend *)backend;
}

static j2kcuda_status cpu_allocate(struct backend *backend, uint32_t slot, struct slot_memory *memory,
                                   j2kcuda_error *error)
{
    (void)slot;
    cpu_of(backend)->memory =
        aligned_alloc(MEMORY_ALIGNMENT, (size_t)size_align(memory->working_bytes, MEMORY_ALIGNMENT));
    memory->host = cpu_of(backend)->memory;
    memory->address = (uintptr_t)memory->host;
    return memory->host ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static void cpu_release(struct backend *backend, uint32_t slot)
{
    (void)slot;
    free(cpu_of(backend)->memory);
    cpu_of(backend)->memory = NULL;
}

static void block_task(void *shared, size_t index, uint32_t worker)
{
    const struct cpu_backend *cpu = shared;
    j2kcuda_cpu_decode_block(&cpu->grids, cpu->tables, (uint32_t)index, &cpu->scratch[worker]);
}

static void wavelet_task(void *shared, size_t index, uint32_t worker)
{
    const struct cpu_backend *cpu = shared;
    j2kcuda_cpu_run_wavelet(&cpu->pixels, (uint32_t)index, &cpu->scratch[worker]);
}

static void general_task(void *shared, size_t index, uint32_t worker)
{
    const struct cpu_backend *cpu = shared;
    j2kcuda_cpu_run_general(&cpu->pixels, (uint32_t)index, &cpu->scratch[worker]);
}

static void compose_task(void *shared, size_t index, uint32_t worker)
{
    const struct cpu_backend *cpu = shared;
    (void)worker;
    j2kcuda_cpu_run_compose(&cpu->pixels, (uint32_t)index);
}

static void analysis_task(void *shared, size_t index, uint32_t worker)
{
    const struct cpu_backend *cpu = shared;
    j2kcuda_cpu_run_analysis(&cpu->pixels, (uint32_t)index, &cpu->scratch[worker]);
}

static void coding_task(void *shared, size_t index, uint32_t worker)
{
    const struct cpu_backend *cpu = shared;
    j2kcuda_cpu_encode_block(&cpu->coding, cpu->tables, (uint32_t)index, &cpu->scratch[worker]);
}

static worker_task *task_of_stage(const struct piece *piece, uint32_t stage)
{
    if (piece->kind == PLAN_ENCODES)
        return analysis_task;
    return stage == STAGE_COMPOSE ? compose_task : stage == STAGE_GENERAL ? general_task : wavelet_task;
}

static j2kcuda_status cpu_start(struct backend *backend, uint32_t slot, const struct piece *piece,
                                struct stream_link *link, j2kcuda_error *error)
{
    struct cpu_backend *cpu = cpu_of(backend);
    const size_t blocks = (size_t)piece->size.blocks.jobs;
    (void)slot, (void)link, (void)error;
    cpu->grids = j2kcuda_piece_grid_launch(piece);
    cpu->coding = j2kcuda_piece_coding_launch(piece);
    if (piece->kind != PLAN_ENCODES)
        j2kcuda_workers_run(cpu->workers, blocks, block_task, cpu);
    for (uint32_t stage = 0; stage < PIXEL_STAGES; stage++) {
        cpu->pixels = j2kcuda_piece_pixel_launch(piece, stage);
        do
            j2kcuda_workers_run(cpu->workers, cpu->pixels.unit_count, task_of_stage(piece, stage), cpu);
        while (cpu->pixels.depth-- > 0);
    }
    if (piece->kind != PLAN_DECODES)
        j2kcuda_workers_run(cpu->workers, blocks, coding_task, cpu);
    return J2KCUDA_OK;
}

static j2kcuda_status cpu_allocate_slab(struct backend *backend, uint64_t bytes, struct slab_memory *slab,
                                        j2kcuda_error *error)
{
    (void)backend;
    slab->address = (uintptr_t)aligned_alloc(MEMORY_ALIGNMENT, (size_t)size_align(bytes, MEMORY_ALIGNMENT));
    return slab->address ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static j2kcuda_status cpu_store(struct backend *backend, struct slab_memory slab, uint64_t offset,
                                const uint8_t *bytes, size_t length, j2kcuda_error *error)
{
    (void)backend, (void)error;
    memcpy(AT(uint8_t, slab.address + offset), bytes, length);
    return J2KCUDA_OK;
}

static void cpu_release_slab(struct slab_memory slab)
{
    free(AT(uint8_t, slab.address));
}

static void cpu_destroy(struct backend *backend)
{
    cpu_release(backend, 0);
    free(cpu_of(backend)->scratch);
    free(backend);
}

static const struct backend_calls cpu_calls = {.allocate = cpu_allocate,
                                               .release = cpu_release,
                                               .start = cpu_start,
                                               .allocate_slab = cpu_allocate_slab,
                                               .store = cpu_store,
                                               .release_slab = cpu_release_slab,
                                               .destroy = cpu_destroy};

j2kcuda_status j2kcuda_cpu_backend_create(struct workers *workers, uint32_t threads, struct backend **backend,
                                          j2kcuda_error *error)
{
    struct cpu_backend *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return OUT_OF_MEMORY(error);
    *cpu = (struct cpu_backend){
        .base = {.calls = &cpu_calls,
                 .slot_count = 1,
                 .unit_shape = {.columns = CPU_UNIT_COLUMNS, .rows = CPU_UNIT_ROWS},
                 .has_own_states = true},
        .workers = workers,
        .scratch = aligned_alloc(_Alignof(struct cpu_scratch), threads * sizeof(struct cpu_scratch)),
        .tables = j2kcuda_lookup_tables()};
    if (!cpu->scratch) {
        cpu_destroy(&cpu->base);
        return OUT_OF_MEMORY(error);
    }
    *backend = &cpu->base;
    return J2KCUDA_OK;
}
