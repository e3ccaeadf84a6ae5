/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The parallel half of the HT cleanup pass: a lane to a quad, a row of quads at a time.
 *
 * A quad's bit count depends only on the row above, so a whole row finds its bits with one prefix sum, and
 * its stores are coalesced. A warp spans 64 columns: narrower blocks share one, and wider ones take several
 * steps.
 */
#include "common/coefficient.h"
#include "common/ht_quads.h"
#include "device/block_threads.h"
#include "device/magsgn_ring.h"

#define WARP_COLUMNS (2U * WARP_LANES)

struct magsgn_shared {
    uint32_t ring[WARP_LANES * RING_WORDS_PER_LANE];
    /* Over 64 columns: the top bit's position in each bottom sample of the last two rows, from column -1. */
    uint8_t exponents[2][MAX_BLOCK_SIDE + 4U];
};

struct magsgn_lane {
    struct block_job job; /* of no size in a group that has no block */
    struct lane_group group;
    struct magsgn_ring ring;
    const uint32_t *state;
    uint32_t significant; /* of the last quad: a byte a sample, 0 or 1 */
    uint32_t values[4];   /* and its samples' MagSgn values, 0 where insignificant */
    uint32_t largest_value, largest_bound;
    uint32_t overhanging; /* not 0 if a significant sample lay outside the block */
};

/* Turns each byte into the sum of itself and the lower ones. No sum may exceed 255. */
INLINE uint32_t running_byte_sums(uint32_t bytes)
{
    return bytes * EACH_BYTE;
}

/*
 * Gives each sample of a quad a word that starts with its bits. Byte i of `ends` is the distance from
 * `position` to the end of sample i:
 *
 *     | sample 3 | sample 2 | sample 1 | sample 0 |
 *     byte 3     byte 2     byte 1     byte 0     position
 */
INLINE void peek_samples(const struct magsgn_lane *lane, uint32_t position, uint32_t ends, uint32_t *bits)
{
    const uint32_t first_word = ring_peek(&lane->ring, lane->group, position);
    bits[0] = first_word;
    if (ballot(byte_of(ends, 3) > 32)) {
        UNROLL
        for (uint32_t i = 1; i < 4; i++)
            bits[i] = ring_peek(&lane->ring, lane->group, position + byte_of(ends, i - 1U));
    } else { /* the usual case: every lane's quad is in one word */
        UNROLL
        for (uint32_t i = 1; i < 4; i++) {
            const uint32_t start = ends >> 8U * (i - 1U); /* the shift below ignores the higher bytes */
            bits[i] = funnel_right(first_word, 0, start);
        }
    }
}

/*
 * A sample's MagSgn value: the stream's bits that the low `mask` covers, under a top bit that VLC has given.
 *
 *     | zeros | top_bit | bits & mask |
 */
INLINE uint32_t magsgn_value(uint32_t bits, uint32_t mask, uint32_t top_bit)
{
    const uint32_t minus_top_weight = ~mask; /* -(mask + 1), and free on the GPU: see low_mask() */
    return (bits & mask) - top_bit * minus_top_weight;
}

/* Works on the four samples at once: `low_bits`, `implied`, `lengths` and `top_bits` have a byte each. */
INLINE void read_quad_values(struct magsgn_lane *lane, uint32_t quad, uint32_t above)
{
    const uint32_t low_bits = spread_nibble(quad);
    const uint32_t implied = spread_nibble(quad >> QUAD_IMPLIED_SHIFT);
    const uint32_t claimed = ht_exponent_bound(quad_significance(quad), quad_residual(quad), above);
    lane->significant = low_bits | implied;
    lane->largest_bound = max_u32(lane->largest_bound, claimed);

    /* A bound that is too large is reported at the end. Until then it must not widen a read. */
    const uint32_t bound = min_u32(claimed, ht_magnitude_bits(&lane->job) + 1U);
    const uint32_t lengths = lane->significant * bound - implied;
    const uint32_t ends = running_byte_sums(lengths);
    const uint32_t position = ring_take(&lane->ring, lane->group, byte_of(ends, 3));
    uint32_t bits[4];
    peek_samples(lane, position, ends, bits);

    const uint32_t top_bits = low_bits & implied;
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t mask = low_mask(byte_of(lengths, i));
        lane->values[i] = magsgn_value(bits[i], mask, byte_of(top_bits, i));
        lane->largest_value = max_u32(lane->largest_value, lane->values[i]);
    }
}

/* Stores a quad of any block, sample by sample. */
INLINE void store_any_quad(struct magsgn_lane *lane, uint32_t x, uint32_t y, uint32_t quad)
{
    const struct block_job *job = &lane->job;
    if (x >= job->width || y >= job->height)
        return;
    const uint32_t refinement = ht_quad_refinement(job, lane->state, x, y);
    const uint32_t overhang = ht_overhang(job, x, y);
    lane->overhanging |= quad_significance(quad) & overhang;
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t significant = byte_of(lane->significant, i);
        const uint32_t coefficient =
            ht_is_plain(job)
                ? ht_plain_coefficient(job, significant, lane->values[i])
                : ht_coefficient(job, significant, lane->values[i], refinement >> ht_refinement_shift(i));
        if (!(overhang >> i & 1U))
            store_coefficient(job, x + i / 2U, y + i % 2U, coefficient);
    }
}

/* A regular block is plain, has whole quads, and has each row of a quad aligned for one store. */
INLINE bool is_regular(const struct block_job *job)
{
    return ht_is_plain(job) && (job->width | job->height | job->stride) % 2U == 0 &&
           (job->output & (2U * coefficient_bytes(job->format) - 1U)) == 0;
}

INLINE void store_regular_quad(const struct block_job *job, uint32_t x, uint32_t y,
                               const uint32_t *coefficients)
{
    if (x >= job->width || y >= job->height)
        return;
    const uint32_t bytes = coefficient_bytes(job->format);
    const uint64_t pitch = (uint64_t)job->stride * bytes;
    const uint64_t top = job->output + (uint64_t)x * bytes + y * pitch;
    if (job->format & FORMAT_NARROW) {
        *AT(uint32_t, top) = pack_halves(coefficients[0], coefficients[2]);
        *AT(uint32_t, top + pitch) = pack_halves(coefficients[1], coefficients[3]);
    } else {
        const struct words2 rows[2] = {{{coefficients[0], coefficients[2]}},
                                       {{coefficients[1], coefficients[3]}}};
        *AT(struct words2, top) = rows[0];
        *AT(struct words2, top + pitch) = rows[1];
    }
}

/* `regular` holds for every block of the warp, and is a compile-time constant. */
INLINE void decode_lane_quad(struct magsgn_lane *lane, bool regular, uint32_t x, uint32_t y, uint32_t quad,
                             uint32_t above)
{
    uint32_t coefficients[4] = {0, 0, 0, 0};
    if (!regular) {
        read_quad_values(lane, quad, above);
        store_any_quad(lane, x, y, quad);
        return;
    }
    lane->values[1] = lane->values[3] = 0;
    if (ballot(quad != 0)) { /* at low rates most rows are empty */
        read_quad_values(lane, quad, above);
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            coefficients[i] =
                ht_plain_coefficient(&lane->job, byte_of(lane->significant, i), lane->values[i]);
    }
    store_regular_quad(&lane->job, x, y, coefficients);
}

INLINE uint32_t load_quad(const struct magsgn_lane *lane, uint32_t x, uint32_t y)
{
    if (x >= lane->job.width || y >= lane->job.height)
        return 0;
    /* The row of quads is y / 2, and each of its words has two quads: the twos cancel. */
    return ((const uint16_t *)lane->state)[y * ht_row_words(lane->job.width) + x / 2U];
}

/* For blocks that fit their lane group: the row above is in the neighbouring lanes' registers. */
INLINE void decode_narrow_block(struct magsgn_lane *lane, bool regular)
{
    const struct lane_group group = lane->group;
    const uint32_t x = 2U * group.lane;
    uint32_t quad = load_quad(lane, x, 0);
    uint32_t next = load_quad(lane, x, 2);
    NO_UNROLL
    for (uint32_t y = 0; ballot(y < lane->job.height); y += 2U) {
        const uint32_t after_next = load_quad(lane, x, y + 4U);
        /* At the ends of the group a shuffle returns the lane's own value, which is in the OR anyway. */
        const uint32_t above = lane->values[1] | lane->values[3] |
                               shuffle_up(lane->values[3], 1, group.lanes) |
                               shuffle_down(lane->values[1], 1, group.lanes);
        decode_lane_quad(lane, regular, x, y, quad, above);
        quad = next;
        next = after_next;
    }
}

/* For blocks wider than the warp: the row above passes through shared memory. */
INLINE void decode_long_rows(struct magsgn_lane *lane, bool regular, struct magsgn_shared *shared)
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
        for (uint32_t left = 0; left < columns; left += WARP_COLUMNS) {
            const uint32_t x = left + 2U * lane->group.lane;
            const uint32_t top =
                max_u32(max_u32(upper[x], upper[x + 1U]), max_u32(upper[x + 2U], upper[x + 3U]));
            decode_lane_quad(lane, regular, x, y, load_quad(lane, x, y), 1U << top);
            lower[x + 1U] = (uint8_t)highest_one(lane->values[1] | 1U);
            lower[x + 2U] = (uint8_t)highest_one(lane->values[3] | 1U);
        }
    }
}

INLINE void decode_block(struct magsgn_lane *lane, uint32_t block_class, bool regular,
                         struct magsgn_shared *shared)
{
    if (block_class == CLASS_HT_1024)
        decode_long_rows(lane, regular, shared);
    else
        decode_narrow_block(lane, regular);
}

INLINE void open_lane(struct magsgn_lane *lane, const struct block_launch *launch, uint32_t index,
                      bool has_job)
{
    struct block_job *job = &lane->job;
    *job = AT(const struct block_job, launch->jobs)[index];
    if (!has_job)
        job->width = job->height = 0;
    const uint32_t suffix = ht_suffix_length(job_bytes(job), job->length);
    ring_open(&lane->ring, lane->group, job->data, job->length - suffix);
    lane->state = AT(const uint32_t, job_state(launch, job));
    lane->values[1] = lane->values[3] = 0;
    lane->largest_value = lane->largest_bound = lane->overhanging = 0;
}

/* The faults that any lane of the group has seen. */
INLINE uint32_t gather_faults(const struct magsgn_lane *lane)
{
    const uint32_t bits = ht_magnitude_bits(&lane->job);
    const bool too_large = lane->largest_bound > bits + 1U || ht_magnitude(lane->largest_value) >> bits;
    const uint32_t own_group = low_mask(lane->group.lanes) << (thread_index() - lane->group.lane);
    uint32_t faults = ring_overran(&lane->ring) ? (uint32_t)FAULT_MAGSGN_OVERRUN : 0U;
    faults |= ballot(too_large) & own_group ? (uint32_t)FAULT_MAGNITUDE : 0U;
    faults |= ballot(lane->overhanging != 0) & own_group ? (uint32_t)FAULT_OUTSIDE_BLOCK : 0U;
    return faults;
}

/* Runs warp number `warp` of a class whose jobs start at `first_job`. */
INLINE void decode_warp_of_class(const struct block_launch *launch, uint32_t block_class, uint32_t first_job,
                                 uint32_t warp, struct magsgn_shared *shared)
{
    const uint32_t groups = magsgn_blocks_per_warp(block_class);
    const uint32_t group = groups == 1 ? 0U : thread_index() / (WARP_LANES / groups);
    struct magsgn_lane lane;
    lane.group.lanes = WARP_LANES / groups;
    lane.group.lane = thread_index() % lane.group.lanes;
    lane.ring.words = shared->ring + (size_t)group * lane.group.lanes * RING_WORDS_PER_LANE;

    const uint32_t index = warp * groups + group;
    const bool has_job = index < launch->ht_class_jobs[block_class];
    open_lane(&lane, launch, first_job + (has_job ? index : 0U), has_job);
    if (ballot(has_job && !is_regular(&lane.job)))
        decode_block(&lane, block_class, false, shared);
    else
        decode_block(&lane, block_class, true, shared);
    const uint32_t faults = gather_faults(&lane);
    const uint32_t earlier = has_job ? status_of(launch, &lane.job)->code : STATUS_NOT_RUN;
    sync_warp(); /* all lanes have stored their quads, and seen the status */
    if (faults || earlier == STATUS_MALFORMED)
        clear_coefficients(&lane.job, lane.group.lane, lane.group.lanes);
    if (has_job && lane.group.lane == 0 && earlier == STATUS_HALF_DONE)
        write_status(launch, &lane.job, STATUS_DONE, faults);
}

/*
 * The classes share one launch. They follow one another in its warps as they do in its jobs:
 *
 *     class           | 1024 | 64 | 32 | 16 |
 *     blocks a warp   | 1    | 1  | 2  | 4  |
 *
 * The loop is unrolled so that each class gets code for its own group size. Leaving it early would let the
 * compiler move the decoding out of it, and lose that.
 */
KERNEL(j2kcuda_ht_magsgn, struct block_launch, MAGSGN_KERNEL_THREADS)
{
    SHARED struct magsgn_shared shared;
    uint32_t first_warp = 0;
    uint32_t first_job = 0;
    UNROLL
    for (uint32_t block_class = 0; block_class < CLASS_HT_WIDE; block_class++) {
        const uint32_t jobs = args.ht_class_jobs[block_class];
        const uint32_t warps = divide_up(jobs, magsgn_blocks_per_warp(block_class));
        if (is_in_range(block_index(), first_warp, warps))
            decode_warp_of_class(&args, block_class, first_job, block_index() - first_warp, &shared);
        first_warp += warps;
        first_job += jobs;
    }
}
