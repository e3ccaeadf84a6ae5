/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The parallel half of the HT cleanup pass: a lane to a quad, a row of quads at a time.
 *
 * A quad's bit count depends only on the row above, so a whole row finds its bits with one prefix sum, and
 * its stores are coalesced. A warp spans 64 columns: narrower blocks share one, and wider ones take several
 * steps.
 */
#include "block_threads.h"
#include "coefficient.h"
#include "ht_quads.h"
#include "magsgn_ring.h"

#define WARP_COLUMNS (2U * WARP_LANES)

struct magsgn_shared {
    uint32_t ring[WARP_LANES * RING_WORDS_PER_LANE];
    /* For wide blocks: the top bit's position in each bottom sample of the last two rows, from column -1. */
    uint8_t exponents[2][MAX_BLOCK_SIDE + 4U];
};

struct magsgn_lane {
    struct block_job job; /* of no size in a group that has no block */
    struct lane_group group;
    struct magsgn_ring ring;
    const uint32_t *state;
    uint32_t values[4]; /* of the last quad's samples; 0 where insignificant */
    uint32_t largest_value;
    uint32_t faults;
    bool stores_pairs; /* two neighbouring coefficients are aligned for one store */
};

INLINE uint32_t load_quad(const struct magsgn_lane *lane, uint32_t x, uint32_t y)
{
    if (x >= lane->job.width || y >= lane->job.height)
        return 0;
    return ((const uint16_t *)lane->state)[y * ht_row_words(lane->job.width) + x / 2U];
}

INLINE void read_quad_values(struct magsgn_lane *lane, uint32_t quad, uint32_t above)
{
    const uint32_t significance = quad_significance(quad);
    const uint32_t implied = quad >> 4 & 0xFU;
    const uint32_t limit = ht_magnitude_bits(&lane->job) + 1U;
    const uint32_t claimed = ht_exponent_bound(significance, quad >> 8, above);
    const uint32_t bound = min_u32(claimed, limit);
    lane->faults |= claimed > limit ? (uint32_t)FAULT_MAGNITUDE : 0U;

    uint32_t position =
        ring_take(&lane->ring, lane->group, bound * count_ones(significance) - count_ones(implied));
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t bits = significance >> i & 1U ? bound - (implied >> i & 1U) : 0U;
        const uint32_t mask = low_mask(bits);
        const uint32_t top = (quad & implied) >> i & 1U ? mask + 1U : 0U;
        lane->values[i] = (ring_peek(&lane->ring, lane->group, position) & mask) | top;
        lane->largest_value = max_u32(lane->largest_value, lane->values[i]);
        position += bits;
    }
}

INLINE void store_row_of_quad(const struct magsgn_lane *lane, uint32_t x, uint32_t y, uint32_t left,
                              uint32_t right)
{
    const struct block_job *job = &lane->job;
    const uint64_t pair = ((uint64_t)y * job->stride + x) / 2U;
    if (y >= job->height)
        return;
    if (!lane->stores_pairs) {
        store_coefficient(job, x, y, left);
        if (x + 1U < job->width)
            store_coefficient(job, x + 1U, y, right);
    } else if (job->format & FORMAT_NARROW) {
        AT(uint32_t, job->output)[pair] = pack_halves(left, right);
    } else {
        const struct words2 both = {{left, right}};
        AT(struct words2, job->output)[pair] = both;
    }
}

INLINE void store_quad(struct magsgn_lane *lane, uint32_t x, uint32_t y, uint32_t significance)
{
    const struct block_job *job = &lane->job;
    uint32_t out[4];
    if (ht_is_plain(job)) {
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            out[i] = significance >> i & 1U ? ht_plain_coefficient(job, lane->values[i]) : 0U;
    } else {
        const uint32_t refinement = ht_quad_refinement(job, lane->state, x, y);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            out[i] = ht_coefficient(job, significance >> i & 1U, lane->values[i],
                                    refinement >> ht_refinement_shift(i));
    }
    lane->faults |= significance & ht_overhang(job, x, y) ? (uint32_t)FAULT_OUTSIDE_BLOCK : 0U;
    store_row_of_quad(lane, x, y, out[0], out[2]);
    store_row_of_quad(lane, x, y + 1U, out[1], out[3]);
}

INLINE void decode_lane_quad(struct magsgn_lane *lane, uint32_t x, uint32_t y, uint32_t quad, uint32_t above)
{
    read_quad_values(lane, quad, above);
    if (x < lane->job.width && y < lane->job.height)
        store_quad(lane, x, y, quad_significance(quad));
}

/* For blocks that fit their lane group: the row above is in the neighbouring lanes' registers. */
INLINE void decode_narrow_block(struct magsgn_lane *lane)
{
    const struct lane_group group = lane->group;
    const uint32_t x = 2U * group.lane;
    uint32_t quad = load_quad(lane, x, 0);
    NO_UNROLL
    for (uint32_t y = 0; ballot(y < lane->job.height); y += 2U) {
        const uint32_t next = load_quad(lane, x, y + 2U);
        /* At the ends of the group a shuffle returns the lane's own value, which is in the OR anyway. */
        const uint32_t above = lane->values[1] | lane->values[3] |
                               shuffle_up(lane->values[3], 1, group.lanes) |
                               shuffle_down(lane->values[1], 1, group.lanes);
        decode_lane_quad(lane, x, y, quad, above);
        quad = next;
    }
}

/* For blocks wider than the warp: the row above passes through shared memory. */
INLINE void decode_wide_block(struct magsgn_lane *lane, struct magsgn_shared *shared)
{
    const uint32_t columns = divide_up(lane->job.width, WARP_COLUMNS) * WARP_COLUMNS;
    for (uint32_t x = lane->group.lane; x < columns + 2U; x += WARP_LANES)
        shared->exponents[0][x] = shared->exponents[1][x] = 0;
    NO_UNROLL
    for (uint32_t y = 0; y < lane->job.height; y += 2U) {
        const uint8_t *upper = shared->exponents[y / 2U % 2U];
        uint8_t *lower = shared->exponents[1U - y / 2U % 2U];
        sync_warp();
        NO_UNROLL
        for (uint32_t x = 2U * lane->group.lane; x < columns; x += WARP_COLUMNS) {
            const uint32_t top =
                max_u32(max_u32(upper[x], upper[x + 1U]), max_u32(upper[x + 2U], upper[x + 3U]));
            decode_lane_quad(lane, x, y, load_quad(lane, x, y), 1U << top);
            lower[x + 1U] = (uint8_t)highest_one(lane->values[1] | 1U);
            lower[x + 2U] = (uint8_t)highest_one(lane->values[3] | 1U);
        }
    }
}

INLINE void open_lane(struct magsgn_lane *lane, const struct block_launch *launch, uint32_t index,
                      bool has_job)
{
    struct block_job *job = &lane->job;
    *job = AT(const struct block_job, launch->jobs)[index];
    if (!has_job)
        job->width = job->height = 0;
    const uint8_t *segment = job_bytes(launch, job);
    const uint32_t pair_bytes = 2U * coefficient_bytes(job->format);
    ring_open(&lane->ring, lane->group, segment, job->length - ht_suffix_length(segment, job->length));
    lane->state = AT(const uint32_t, job_state(launch, job));
    lane->values[1] = lane->values[3] = 0;
    lane->largest_value = 0;
    lane->faults = 0;
    lane->stores_pairs = (job->output & (pair_bytes - 1U)) == 0 && (job->stride | job->width) % 2U == 0;
}

/* The faults that any lane of the group has seen. */
INLINE uint32_t gather_faults(const struct magsgn_lane *lane)
{
    uint32_t faults = lane->faults;
    faults |=
        ht_magnitude(lane->largest_value) >> ht_magnitude_bits(&lane->job) ? (uint32_t)FAULT_MAGNITUDE : 0U;
    faults |= ring_overran(&lane->ring) ? (uint32_t)FAULT_MAGSGN_OVERRUN : 0U;
    UNROLL
    for (uint32_t distance = 1; distance < lane->group.lanes; distance *= 2U)
        faults |= shuffle_down(faults, distance, lane->group.lanes);
    return faults;
}

/* Runs warp number `warp` of a class whose jobs start at `first_job`. */
INLINE void decode_warp_of_class(const struct block_launch *launch, uint32_t block_class, uint32_t first_job,
                                 uint32_t warp, struct magsgn_shared *shared)
{
    const uint32_t groups = magsgn_blocks_per_warp(block_class);
    struct magsgn_lane lane;
    lane.group.lanes = WARP_LANES / groups;
    lane.group.lane = lane_index() % lane.group.lanes;
    lane.ring.words = shared->ring + (size_t)(lane_index() - lane.group.lane) * RING_WORDS_PER_LANE;

    const uint32_t index = warp * groups + lane_index() / lane.group.lanes;
    const bool has_job = index < launch->ht_class_jobs[block_class];
    open_lane(&lane, launch, first_job + (has_job ? index : 0U), has_job);
    if (block_class == CLASS_HT_WIDE)
        decode_wide_block(&lane, shared);
    else
        decode_narrow_block(&lane);
    const uint32_t faults = gather_faults(&lane);
    if (has_job && lane.group.lane == 0)
        complete_status(launch, &lane.job, faults);
}

KERNEL(j2kcuda_ht_magsgn, struct block_launch, BLOCK_KERNEL_THREADS)
{
    SHARED struct magsgn_shared shared[BLOCK_KERNEL_WARPS];
    uint32_t warp = block_warp_index();
    uint32_t first_job = 0;
    UNROLL /* so that each class gets code for its own group size */
        for (uint32_t block_class = 0; block_class < CLASS_CLASSIC; block_class++)
    {
        const uint32_t warps =
            divide_up(args.ht_class_jobs[block_class], magsgn_blocks_per_warp(block_class));
        if (warp < warps)
            decode_warp_of_class(&args, block_class, first_job, warp, &shared[thread_index() / WARP_LANES]);
        warp -= warps; /* wraps, past any count, once the warp's class has run */
        first_job += args.ht_class_jobs[block_class];
    }
}
