/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Classic (Part 1) block decoding: the serial passes, then the gathering of their bit planes. A warp ends a
 * block about four times as soon as a lane does, and takes about four times as much of the GPU for it.
 */
#include "common/coefficient.h"
#include "device/classic_lanes.h"
#include "device/classic_warp.h"

/*
 * Jobs come sorted from the most work to the least. The first `warp_jobs` get a warp each, the others a lane.
 */
LEAN_KERNEL(j2kcuda_classic_passes, struct block_launch, WARP_LANES, 20)
{
    SHARED union {
        struct warp_memory warp;
        struct {
            struct classic_tables tables;
            uint32_t states[WARP_STATES];
        } lanes;
    } memory;
    if (block_index() < args.warp_jobs) {
        decode_in_warp(&args, block_index(), &memory.warp);
        return;
    }
    const uint32_t warp = block_index() - args.warp_jobs;
    copy_table(&memory.lanes.tables, args.tables + offsetof(struct block_tables, classic),
               sizeof memory.lanes.tables, WARP_LANES);
    sync_warp();
    decode_in_lanes(&args, args.warp_jobs + warp * WARP_LANES, &memory.lanes.tables,
                    memory.lanes.states + opaque(lane_index()));
}

/*
 * A column's four bits from up to eight planes, `step` words apart. A multiplication spreads each plane's, so
 * that each row's magnitude grows in a byte:
 *
 *     | 31..24 | 23..16 | 15..8 | 7..0  |
 *     | row 3  | row 2  | row 1 | row 0 |
 */
INLINE uint32_t gather_bytes(const uint32_t *words, uint32_t step, uint32_t shift, uint32_t planes)
{
    uint32_t bytes = 0;
    for (uint32_t plane = 0; plane < planes; plane++)
        bytes = 2U * bytes + spread_nibble(words[plane * step] >> shift);
    return bytes;
}

INLINE void gather_column(const struct block_job *job, const struct group_record *records, uint32_t x,
                          uint32_t y)
{
    const uint32_t count = classic_group_count(job);
    const uint32_t planes = classic_plane_count(job);
    const uint32_t group = y / 4U * classic_groups_across(job) + x / 8U;
    const uint32_t half = sample_bit(x, 0) / 32U;
    const uint32_t shift = sample_bit(x, 0) % 32U;
    const uint32_t negative = ((const uint32_t *)&records[group].signs.negative)[half] >> shift;
    const uint32_t *words = (const uint32_t *)(records + count) + 2U * group + half;
    uint32_t magnitudes[4] = {0, 0, 0, 0};
    NO_UNROLL
    for (uint32_t plane = 0; plane < planes; plane += 8U) {
        const uint32_t some = min_u32(planes - plane, 8U);
        const uint32_t bytes = gather_bytes(words + 2U * count * plane, 2U * count, shift, some);
        UNROLL
        for (uint32_t row = 0; row < 4; row++)
            magnitudes[row] = magnitudes[row] << some | byte_of(bytes, row);
    }
    UNROLL
    for (uint32_t row = 0; row < 4; row++)
        if (y + row < job->height)
            store_coefficient(job, x, y + row,
                              classic_coefficient(job, magnitudes[row], negative >> row & 1U));
}

INLINE void gather_wide_block(const struct block_job *job, const struct group_record *records)
{
    const uint32_t count = classic_group_count(job);
    NO_UNROLL
    for (uint32_t i = lane_index(); i < job->width * job->height; i += WARP_LANES) {
        const uint32_t x = i % job->width;
        const uint32_t y = i / job->width;
        const uint32_t group = y / 4U * classic_groups_across(job) + x / 8U;
        store_wide_classic(job, x, y, (const uint64_t *)(records + count) + group, count,
                           records[group].signs.negative);
    }
}

INLINE void gather_block(const struct block_job *job, const struct group_record *records)
{
    NO_UNROLL
    for (uint32_t y = 0; y < job->height; y += 4U) {
        NO_UNROLL
        for (uint32_t x = lane_index(); x < job->width; x += WARP_LANES)
            gather_column(job, records, x, y);
    }
}

/* A warp to a block, and a lane to a column of a stripe. */
KERNEL(j2kcuda_classic_gather, struct block_launch, BLOCK_KERNEL_THREADS)
{
    struct block_job job;
    if (!take_warp_job(&args, &job))
        return;
    if ((job.format & FORMAT_CHECKED) && status_of(&args, &job)->code == STATUS_MALFORMED) {
        job.passes = (uint8_t)status_of(&args, &job)->sound_passes;
        if (job.passes == 0) {
            clear_coefficients(&job, lane_index(), WARP_LANES);
            return;
        }
    }
    const struct group_record *records = AT(const struct group_record, job_state(&args, &job));
    if (job.format & FORMAT_WIDE)
        gather_wide_block(&job, records);
    else
        gather_block(&job, records);
    sync_warp(); /* all lanes have seen the status */
    if (lane_index() == 0)
        complete_status(&args, &job, 0);
}
