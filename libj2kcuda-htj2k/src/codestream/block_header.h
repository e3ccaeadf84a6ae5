/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * What a packet header says of a code-block that it includes: its passes and their lengths (B.10.6, B.10.7).
 */
#ifndef J2KCUDA_CODESTREAM_BLOCK_HEADER_H
#define J2KCUDA_CODESTREAM_BLOCK_HEADER_H

#include "codestream/header_bits.h"
#include "codestream/precinct.h"

#define FIRST_LENGTH_BITS 3U
#define MAX_LENGTH_BITS 32U
#define MAX_MISSING_PLANES 255U

struct header_reader {
    struct header_bits bits;
    struct arena *arena; /* for the records */
    struct precinct *precinct;
    struct packet_body *packet;
    uint64_t body_length;
    uint32_t contribution_count;
    uint32_t layer;
    uint32_t style;
    j2kcuda_error *error;
};

static inline bool add_to_list(struct arena *arena, const struct precinct *precinct, struct code_block *block,
                               struct contribution contribution)
{
    struct contribution *records = ARENA_NEW(arena, struct contribution, block->sole_passes > 0 ? 2U : 1U);
    if (!records)
        return false;
    if (block->sole_passes > 0) {
        records[1] = sole_contribution(precinct, block);
        contribution.older = &records[1];
    } else {
        contribution.older = block->newest;
    }
    records[0] = contribution;
    block->newest = records;
    block->sole_passes = 0;
    return true;
}

INLINE uint32_t read_pass_count(struct header_bits *bits)
{
    const uint32_t ones = header_bits_run(bits, true, 2);
    if (ones < 2)
        return 1U + ones;
    uint32_t value = header_bits_read(bits, 2);
    if (value < 3)
        return 3U + value;
    value = header_bits_read(bits, 5);
    return value < 31 ? 6U + value : 37U + header_bits_read(bits, 7);
}

/* Returns where in the packet's body the next `length` bytes start. */
INLINE uint32_t take_body_bytes(struct header_reader *reader, uint32_t length)
{
    const uint32_t offset = (uint32_t)min_u64(reader->body_length, UINT32_MAX);
    reader->body_length += length;
    reader->contribution_count++;
    return offset;
}

/* Records that the block's next `passes` passes have `length` bytes. */
INLINE j2kcuda_status contribute(struct header_reader *reader, struct code_block *block, uint32_t passes,
                                 uint32_t length)
{
    const uint32_t offset = take_body_bytes(reader, length);
    if (reader->packet == &reader->precinct->first_packet && block->sole_passes == 0 && !block->newest) {
        block->sole.offset = offset;
        block->sole.length = length;
        block->sole_first_pass = block->passes;
        block->sole_passes = (uint8_t)passes;
    } else if (!add_to_list(reader->arena, reader->precinct, block,
                            (struct contribution){NULL, reader->packet, offset, length, block->passes,
                                                  (uint8_t)passes})) {
        return OUT_OF_MEMORY(reader->error);
    }
    block->passes = (uint8_t)(block->passes + passes);
    return J2KCUDA_OK;
}

INLINE bool starts_segment(const struct code_block *block, uint32_t style, uint32_t pass)
{
    return block->coder == CODER_HT ? pass % 3 != 2 : classic_starts_segment(style, pass);
}

/* Reads a length for each codeword segment that the passes up to number `end` touch. */
INLINE j2kcuda_status read_lengths(struct header_reader *reader, struct code_block *block, uint32_t end)
{
    while (block->passes < end) {
        const bool has_one_segment =
            block->coder != CODER_HT && !(reader->style & (STYLE_BYPASS | STYLE_TERMINATE_PASSES));
        uint32_t passes = has_one_segment ? end - block->passes : 1U;
        while (block->passes + passes < end && !starts_segment(block, reader->style, block->passes + passes))
            passes++;
        const uint32_t length = header_bits_read(&reader->bits, block->length_bits + highest_one(passes));
        TRY(contribute(reader, block, passes, length));
    }
    return J2KCUDA_OK;
}

/*
 * Before its first cleanup pass with bytes, an HT block may get placeholder passes, and in a mixed stream it
 * may turn out to be classic. Only the last cleanup among the new passes can be the real one. An HT encoder
 * marks it by a length that is not zero and, in a mixed stream, by wasting the top bit of a widened length
 * field.
 */
INLINE j2kcuda_status read_undecided_length(struct header_reader *reader, struct code_block *block,
                                            uint32_t end)
{
    const uint32_t passes = end - block->passes;
    const uint32_t cleanup = (end - 1U) / 3U * 3U;
    const bool has_cleanup = cleanup >= block->passes;
    const bool is_mixed = reader->style & STYLE_MIXED;
    const uint32_t width =
        block->length_bits + highest_one(has_cleanup ? cleanup - block->passes + 1U : passes);
    uint32_t length = header_bits_read(&reader->bits, width);
    const bool marked = length >= 2 && block->length_bits > FIRST_LENGTH_BITS && length >> (width - 1U) == 0;
    if (has_cleanup && (is_mixed ? marked : length != 0)) {
        block->coder = CODER_HT;
        block->passes = (uint8_t)cleanup;
        return contribute(reader, block, 1, length);
    }
    const uint32_t further = block->length_bits + highest_one(passes) - width;
    length = length << further | header_bits_read(&reader->bits, further);
    if (length != 0 && !is_mixed)
        return FAIL(reader->error, CORRUPT, "a code-block has refinement bytes before any cleanup pass");
    if (length != 0)
        block->coder = CODER_CLASSIC;
    return contribute(reader, block, passes, length);
}

INLINE j2kcuda_status read_included_block(struct header_reader *reader, struct code_block *block)
{
    const uint32_t passes = read_pass_count(&reader->bits);
    const uint32_t end = block->passes + passes;
    const uint32_t length_bits = block->length_bits + header_bits_run(&reader->bits, true, MAX_LENGTH_BITS);
    if (end > MAX_PASSES || length_bits + highest_one(passes) > MAX_LENGTH_BITS)
        return FAIL(reader->error, CORRUPT, "a code-block has impossibly many passes or bytes");
    block->length_bits = (uint8_t)length_bits;
    if (block->coder == CODER_UNDECIDED)
        TRY(read_undecided_length(reader, block, end));
    return read_lengths(reader, block, end);
}

/* Starts the record of a block in the first packet that includes it. */
INLINE j2kcuda_status open_block(struct header_reader *reader, struct code_block *block,
                                 uint32_t missing_planes)
{
    if (missing_planes >= MAX_MISSING_PLANES)
        return FAIL(reader->error, CORRUPT, "a code-block lacks impossibly many bit planes");
    block->missing_planes = (uint8_t)missing_planes;
    block->length_bits = FIRST_LENGTH_BITS;
    block->coder = reader->style & STYLE_HT ? CODER_UNDECIDED : CODER_CLASSIC;
    return J2KCUDA_OK;
}

#endif
