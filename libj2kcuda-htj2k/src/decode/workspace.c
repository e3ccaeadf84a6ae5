/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/workspace.h"

#include "support/source.h"

#include <stdlib.h>

#define ARENAS_OF_A_WORKER 5U
#define READERS_IN_BOUND 4U /* the workers' readers together take one of so many parts of the limit */

struct workspace *j2kcuda_workspace_create(uint32_t worker_count, uint64_t limit, struct usage *usage)
{
    struct workspace *workspace = aligned_alloc(
        _Alignof(struct workspace), sizeof *workspace + worker_count * sizeof *workspace->workers);
    if (!workspace)
        return NULL;
    *workspace =
        (struct workspace){.heap = j2kcuda_heap(HEAP_FOR_REUSE, limit, usage),
                           .reader_capacity = reader_capacity(limit / READERS_IN_BOUND / worker_count),
                           .worker_count = worker_count};
    const struct arena empty = {.heap = &workspace->heap};
    for (uint32_t i = 0; i < worker_count; i++)
        workspace->workers[i] = (struct worker_memory){
            .images = empty, .plans = {empty, empty}, .scratch = empty, .buffers = empty};
    return workspace;
}

void j2kcuda_workspace_empty(struct workspace *workspace)
{
    for (uint32_t i = 0; i < workspace->worker_count; i++) {
        struct worker_memory *memory = &workspace->workers[i];
        j2kcuda_arena_free(&memory->images);
        j2kcuda_arena_free(&memory->plans[0]);
        j2kcuda_arena_free(&memory->plans[1]);
        memset(memory->patterns, 0, sizeof memory->patterns);
        j2kcuda_arena_free(&memory->scratch);
        j2kcuda_arena_free(&memory->buffers);
    }
}

void j2kcuda_workspace_shrink(struct workspace *workspace)
{
    j2kcuda_workspace_empty(workspace);
    j2kcuda_heap_free_spares(&workspace->heap);
}

void j2kcuda_workspace_destroy(struct workspace *workspace)
{
    j2kcuda_workspace_shrink(workspace);
    free(workspace);
}

void j2kcuda_workspace_settle(struct workspace *workspace)
{
    j2kcuda_heap_lay_in_spares(&workspace->heap, (size_t)(workspace->worker_count - 1U) * ARENAS_OF_A_WORKER);
}

uint64_t j2kcuda_workspace_take_packets(struct workspace *workspace)
{
    uint64_t packets = 0;
    for (uint32_t i = 0; i < workspace->worker_count; i++) {
        packets += workspace->workers[i].packets_read;
        workspace->workers[i].packets_read = 0;
    }
    return packets;
}
