/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * The HT block coder: a warp to a block, and a lane to a pair of quads. A prefix sum places each lane's bits
 * in the streams. Only MEL and the last few bytes are left to one lane.
 */
#include "common/ht_code_sigprop.h"
#include "device/bit_ring.h"

struct coder_memory {
    uint32_t magsgn[BIT_RING_WORDS]; /* then SigProp */
    uint32_t vlc[BIT_RING_WORDS];    /* then SigProp's bytes */
    uint32_t events[MOST_EVENT_WORDS];
    union {
        uint32_t bottoms[MOST_BLOCK_PAIRS];
        uint32_t vlc_bytes[MOST_VLC_WORDS];
        struct sigprop_group groups[MOST_BLOCK_GROUPS];
    };
};

/* Where the three streams end, in bits. */
struct stream_ends {
    uint32_t magsgn, vlc, events;
};

/*
 * One prefix sum serves all three, as a warp adds at most 8,192, 960 and 96 bits:
 *
 *     | 31..24 | 23..14 | 13..0  |
 *     | events | VLC    | MagSgn |
 */
INLINE uint32_t pack_lengths(uint32_t magsgn, uint32_t vlc, uint32_t events)
{
    return magsgn | vlc << 14 | events << 24;
}

INLINE struct stream_ends ends_after(struct stream_ends ends, uint32_t lengths)
{
    const struct stream_ends after = {ends.magsgn + (lengths & 0x3FFFU), ends.vlc + (lengths >> 14 & 0x3FFU),
                                      ends.events + (lengths >> 24)};
    return after;
}

INLINE void load_row_of_pair(const struct block_job *job, uint64_t index, uint32_t row, struct pair *pair)
{
    if (job->format & FORMAT_NARROW) {
        const struct words2 halves = *AT(const struct words2, job->output + 2U * index);
        UNROLL
        for (uint32_t x = 0; x < 4; x++)
            pair->coefficients[2U * x + row] = (int32_t)(halves.word[x / 2U] << (x % 2U ? 0U : 16U)) >> 16;
    } else {
        const struct words4 words = *AT(const struct words4, job->output + 4U * index);
        UNROLL
        for (uint32_t x = 0; x < 4; x++)
            pair->coefficients[2U * x + row] = (int32_t)words.word[x];
    }
}

/* Strides are multiples of four, so only a block at a subband's left edge can be misaligned. */
INLINE void load_pair(const struct block_job *job, uint32_t number, struct pair *pair)
{
    const uint32_t x = 4U * (number & low_mask(pairs_across_log2(job)));
    const uint32_t y = 2U * (number >> pairs_across_log2(job));
    const bool is_aligned = (job->output & (4U * coefficient_bytes(job->format) - 1U)) == 0;
    if (!is_aligned || x + 4U > job->width || y + 2U > job->height) {
        load_pair_samples(job, x, y, pair);
        return;
    }
    load_row_of_pair(job, (uint64_t)y * job->stride + x, 0, pair);
    load_row_of_pair(job, (uint64_t)(y + 1U) * job->stride + x, 1, pair);
}

INLINE uint32_t block_magnitudes(const struct block_job *job)
{
    uint32_t magnitudes = 0;
    NO_UNROLL
    for (uint32_t number = lane_index(); number < pair_count(job); number += WARP_LANES) {
        struct pair pair;
        load_pair(job, number, &pair);
        magnitudes |= pair_magnitudes(&pair);
    }
    UNROLL
    for (uint32_t by = 1; by < WARP_LANES; by *= 2U)
        magnitudes |= shuffle(magnitudes, lane_index() ^ by, WARP_LANES);
    return magnitudes;
}

/* The bits mean something only if there are up to 32. */
INLINE struct field quad_magsgn(const struct field *samples)
{
    struct field quad = samples[0];
    UNROLL
    for (uint32_t j = 1; j < 4; j++)
        append_field(&quad, samples[j].bits, samples[j].length);
    return quad;
}

INLINE void put_pair(const struct pair_code *code, struct coder_memory *memory, struct stream_ends *ends)
{
    const struct field a = quad_magsgn(code->magsgn);
    const struct field b = quad_magsgn(code->magsgn + 4);
    const uint32_t own = pack_lengths(a.length + b.length, code->vlc.length, code->events.length);
    const uint32_t sum = running_sum(own);
    const struct stream_ends start = ends_after(*ends, sum - own);
    const struct stream_ends end = ends_after(*ends, shuffle(sum, WARP_LANES - 1U, WARP_LANES));
    clear_ring_ahead(memory->magsgn, ends->magsgn, end.magsgn);
    clear_ring_ahead(memory->vlc, ends->vlc, end.vlc);
    sync_warp();
    put_in_ring(memory->vlc, start.vlc, code->vlc.bits);
    put_in_ring(memory->events, start.events, code->events.bits);
    if (!ballot(max_u32(a.length, b.length) > 32U)) {
        put_in_ring(memory->magsgn, start.magsgn, a.bits);
        put_in_ring(memory->magsgn, start.magsgn + a.length, b.bits);
    } else {
        UNROLL
        for (uint32_t j = 0, position = start.magsgn; j < PAIR_SAMPLES; position += code->magsgn[j++].length)
            put_in_ring(memory->magsgn, position, code->magsgn[j].bits);
    }
    sync_warp();
    *ends = end;
}

/* Leaves VLC and the events in `memory`, and MagSgn there as far as it has not gone to `words`. */
INLINE struct stream_ends code_pairs(const struct block_job *job, const struct coder_tables *tables,
                                     struct coder_memory *memory, struct cutter *magsgn, uint32_t *words)
{
    const uint32_t lane = lane_index();
    struct stream_ends ends = {0, VLC_PLACEHOLDER_BITS, 0};
    uint32_t last_rho = 0;
    for (uint32_t word = lane; word < MOST_EVENT_WORDS; word += WARP_LANES)
        memory->events[word] = 0;
    if (lane == 0)
        memory->vlc[0] = VLC_PLACEHOLDER;
    NO_UNROLL
    for (uint32_t first = 0; first < pair_count(job); first += WARP_LANES) {
        struct pair pair;
        struct pair_code code;
        load_pair(job, first + lane, &pair);
        measure_pair(&pair, job->plane);
        memory->bottoms[first + lane] = pair_bottom(&pair);
        const uint32_t left_rho =
            shuffle(lane == WARP_LANES - 1U ? last_rho : pair.rho, (lane - 1U) % WARP_LANES, WARP_LANES);
        last_rho = pair.rho;
        sync_warp();
        const struct pair_neighbours around =
            neighbours_of_pair(job, first + lane, memory->bottoms, left_rho);
        code_pair(&pair, &around, tables, &code);
        put_pair(&code, memory, &ends);
        cut_ring(FORWARDS, memory->magsgn, ends.magsgn, 32U * WARP_LANES, magsgn, words);
    }
    return ends;
}

/* Returns the length of the segment, which it leaves at `scratch`. */
INLINE uint32_t code_cleanup(const struct block_job *job, const struct coder_tables *tables,
                             struct coder_memory *memory, uint64_t scratch)
{
    uint8_t *bytes = AT(uint8_t, scratch);
    uint8_t *vlc_bytes = (uint8_t *)memory->vlc_bytes;
    struct cutter magsgn = first_cutter(FORWARDS);
    struct cutter vlc = first_cutter(BACKWARDS);
    const struct stream_ends ends = code_pairs(job, tables, memory, &magsgn, AT(uint32_t, scratch));
    const struct field magsgn_rest =
        drain_ring(FORWARDS, memory->magsgn, ends.magsgn, &magsgn, AT(uint32_t, scratch));
    const struct field vlc_rest = drain_ring(BACKWARDS, memory->vlc, ends.vlc, &vlc, memory->vlc_bytes);
    struct mel_writer mel = {bytes, 0, {0, 0}};
    sync_warp();
    if (lane_index() == 0) {
        mel.length = magsgn.length = end_magsgn(magsgn, magsgn_rest, bytes);
        code_mel(&mel, memory->events, ends.events);
        const struct field open = cut_last_bytes(BACKWARDS, &vlc, vlc_rest, vlc_bytes);
        end_mel_and_vlc(&mel, open, vlc.length);
    }
    sync_warp();
    const uint32_t vlc_length = shuffle(vlc.length, 0, WARP_LANES);
    const uint32_t length = shuffle(mel.length, 0, WARP_LANES) + vlc_length + 1U;
    NO_UNROLL
    for (uint32_t i = lane_index(); i < vlc_length; i += WARP_LANES)
        bytes[length - 2U - i] = vlc_bytes[i];
    sync_warp();
    if (lane_index() == 0)
        store_suffix_length(bytes, length, length - magsgn.length);
    return length;
}

INLINE void copy_in_warp(uint8_t *to, const uint8_t *from, uint32_t length)
{
    for (uint32_t i = lane_index(); i < length; i += WARP_LANES)
        to[i] = from[i];
}

/* A lane to a group. Returns the length, which is 0 if no sample is new. */
INLINE uint32_t code_sigprop(const struct block_job *job, struct coder_memory *memory, uint8_t *bytes)
{
    const uint32_t count = sigprop_group_count(job);
    uint32_t marks = 0;
    uint32_t end = 0;
    NO_UNROLL
    for (uint32_t number = lane_index(); number < count; number += WARP_LANES) {
        memory->groups[number] = mark_group(job, number);
        marks |= memory->groups[number].marks;
    }
    sync_warp();
    if (!ballot(marks >> NEW_SHIFT))
        return 0;
    NO_UNROLL
    for (uint32_t number = lane_index(); number - lane_index() < count; number += WARP_LANES) {
        const struct field none = {0, 0};
        const struct field code = number < count ? code_group(job, memory->groups, number) : none;
        const uint32_t own_end = end + running_sum(code.length);
        const uint32_t last_end = shuffle(own_end, WARP_LANES - 1U, WARP_LANES);
        clear_ring_ahead(memory->magsgn, end, last_end);
        sync_warp();
        put_in_ring(memory->magsgn, own_end - code.length, code.bits);
        sync_warp();
        end = last_end;
    }
    struct cutter cutter = first_cutter(FORWARDS);
    const struct field rest = drain_ring(FORWARDS, memory->magsgn, end, &cutter, memory->vlc);
    if (lane_index() == 0)
        cutter.length = end_sigprop(cutter, rest, (uint8_t *)memory->vlc);
    sync_warp();
    const uint32_t length = shuffle(cutter.length, 0, WARP_LANES);
    copy_in_warp(bytes, (const uint8_t *)memory->vlc, length);
    return length;
}

INLINE struct coded_block code_block(const struct block_job *job, const struct coder_tables *tables,
                                     struct coder_memory *memory, uint64_t scratch)
{
    struct coded_block block =
        first_verdict(job, job->block_class == CLASS_ZERO ? 0U : block_magnitudes(job));
    if (block.passes == 0)
        return block;
    block.length = code_cleanup(job, tables, memory, scratch);
    if (job->passes > 1)
        note_sigprop(&block, code_sigprop(job, memory, AT(uint8_t, scratch + block.length)));
    return block;
}

/* Takes lines of the host's memory for the block's bytes, and returns their address. */
INLINE uint64_t deliver_bytes(const struct coding_launch *launch, uint64_t scratch, uint32_t length)
{
    uint32_t line = 0;
    if (lane_index() == 0)
        line = global_add(launch->lines_taken, divide_up(length, CODED_LINE_BYTES));
    const uint64_t address = launch->lines + (uint64_t)shuffle(line, 0, WARP_LANES) * CODED_LINE_BYTES;
    sync_warp();
    for (uint32_t at = 16U * lane_index(); at < length; at += 16U * WARP_LANES)
        store_words4(address + at, *AT(const struct words4, scratch + at));
    return address;
}

LEAN_KERNEL(j2kcuda_encode_blocks, struct coding_launch, CODING_KERNEL_THREADS, 32)
{
    SHARED struct coder_memory memory;
    const struct block_job job = coding_job_of_block(&args, block_index());
    const uint64_t scratch = args.state + (uint64_t)job.state * STATE_UNIT;
    struct coded_block block = kept_block(&job);
    if (job.block_class < CLASS_CLASSIC)
        copy_in_warp(AT(uint8_t, scratch), job_bytes(&job), coded_length(&block));
    else
        block = code_block(&job, &AT(const struct block_tables, args.tables)->coder, &memory, scratch);
    if (block.length > 0)
        block.bytes = deliver_bytes(&args, scratch, coded_length(&block));
    if (lane_index() == 0)
        AT(struct coded_block, args.results)[block_index()] = block;
}
