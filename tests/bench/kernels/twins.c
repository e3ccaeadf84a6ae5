/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "twins.h"

#include "backend/cpu/stages.h"
#include "work/lookup.h"

static struct cpu_scratch scratch;

/* The CPU backend makes each job as it needs it. Here they are kept, unsorted, for all that follows. */
static void expand_grids(const struct piece *piece, uint32_t part)
{
    const struct grid_launch launch = j2kcuda_piece_grid_launch(piece);
    (void)part;
    for (uint32_t block = 0; block < launch.block_count; block++) {
        SECTION(piece, struct block_job, blocks)[block] = job_of_block(&launch, block);
        SECTION(piece, struct block_status, statuses)[block] = (struct block_status){.code = STATUS_NOT_RUN};
    }
}

static void decode_blocks(const struct piece *piece, uint32_t last_kernel)
{
    const struct grid_launch launch = j2kcuda_piece_grid_launch(piece);
    const struct block_tables *tables = j2kcuda_lookup_tables();
    for (uint32_t block = 0; block < launch.block_count; block++)
        if (last_kernel_of(&SECTION(piece, struct block_job, blocks)[block]) == last_kernel)
            j2kcuda_cpu_decode_block(&launch, tables, block, &scratch);
}

static void run_pixel_stage(const struct piece *piece, uint32_t stage)
{
    const struct pixel_launch launch = j2kcuda_piece_pixel_launch(piece, stage);
    for (uint32_t unit = 0; unit < launch.unit_count; unit++)
        if (stage == STAGE_COMPOSE)
            j2kcuda_cpu_run_compose(&launch, unit);
        else
            j2kcuda_cpu_run_wavelet(&launch, unit, &scratch);
}

static void run_generals(const struct piece *piece, uint32_t depth)
{
    struct pixel_launch launch = j2kcuda_piece_pixel_launch(piece, STAGE_GENERAL);
    launch.depth = depth;
    for (uint32_t unit = 0; unit < launch.unit_count; unit++)
        j2kcuda_cpu_run_general(&launch, unit, &scratch);
}

const struct twin twins[KERNEL_COUNT] = {
    [KERNEL_TRANSFER] = {"transfer", NULL, NULL, compare_transfers},
    [KERNEL_EXPAND_GRIDS] = {"expand_grids", NULL, expand_grids, compare_jobs},
    [KERNEL_HT_VLC] = {"ht_vlc", NULL, NULL, NULL},
    [KERNEL_HT_REFINE] = {"ht_refine", NULL, NULL, NULL},
    [KERNEL_HT_MAGSGN] = {"ht_magsgn", "ht_*", decode_blocks, compare_blocks},
    [KERNEL_HT_WIDE] = {"ht_wide", NULL, decode_blocks, compare_blocks},
    [KERNEL_CLASSIC_PASSES] = {"classic_passes", NULL, NULL, NULL},
    [KERNEL_CLASSIC_GATHER] = {"classic_gather", "classic_*", decode_blocks, compare_blocks},
    [KERNEL_ZERO_BLOCKS] = {"zero_blocks", NULL, decode_blocks, compare_blocks},
    [KERNEL_WAVELET_LEVEL] = {"wavelet_level", NULL, run_pixel_stage, compare_wavelets},
    [KERNEL_WAVELET_GREY] = {"wavelet_grey", NULL, run_pixel_stage, compare_wavelets},
    [KERNEL_WAVELET_COLOUR] = {"wavelet_colour", NULL, run_pixel_stage, compare_wavelets},
    [KERNEL_GENERAL_LEVEL] = {"general_level", NULL, run_generals, compare_generals},
    [KERNEL_GENERAL_STORE] = {"general_store", NULL, run_generals, compare_generals},
    [KERNEL_COMPOSE] = {"compose", NULL, run_pixel_stage, compare_composes},
};
