/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Codes one HT block on the CPU. */
#include "backend/cpu/stages.h"

#include <stdatomic.h>
#include <string.h>

/* A stream of bits, whose words are 0 from its end to that of the next word. */
struct bit_stream {
    uint32_t *words;
    uint32_t end;
};

static struct bit_stream empty_stream(uint32_t *words)
{
    words[0] = words[1] = 0;
    return (struct bit_stream){words, 0};
}

INLINE void put_field(struct bit_stream *stream, struct field field)
{
    uint32_t *word = stream->words + stream->end / 32U;
    const uint64_t bits = (uint64_t)field.bits << stream->end % 32U;
    word[0] |= (uint32_t)bits;
    word[1] = (uint32_t)(bits >> 32);
    word[2] = 0;
    stream->end += field.length;
}

/* Cuts all of a stream's whole words, and returns the bits after them. */
INLINE struct field cut_stream(enum direction direction, const struct bit_stream *stream,
                               struct cutter *cutter, uint8_t *bytes)
{
    for (;;) {
        const uint32_t *next = stream->words + cutter->position / 32U;
        const struct field rest = {funnel_right(next[0], next[1], cutter->position),
                                   stream->end - cutter->position};
        if (rest.length < 32)
            return rest;
        const struct field word = cut_word(direction, cutter->previous, rest.bits);
        for (uint32_t i = 0; i < 4; i++)
            bytes[cutter->length++] = (uint8_t)byte_of(word.bits, i);
        cutter->position += word.length;
        cutter->previous = byte_of(word.bits, 3);
    }
}

static uint32_t block_magnitudes(const struct block_job *job)
{
    uint32_t magnitudes = 0;
    for (uint32_t y = 0; y < job->height; y++)
        for (uint32_t x = 0; x < job->width; x++)
            magnitudes |= magnitude_of(block_coefficient(job, x, y));
    return magnitudes;
}

struct cleanup_streams {
    struct bit_stream magsgn, vlc, events;
};

static struct cleanup_streams code_pairs(const struct block_job job, const struct coder_tables *tables,
                                         struct coder_scratch *scratch)
{
    const uint32_t across_log2 = pairs_across_log2(&job);
    struct cleanup_streams streams = {empty_stream(scratch->magsgn), empty_stream(scratch->vlc),
                                      empty_stream(scratch->events)};
    put_field(&streams.vlc, (struct field){VLC_PLACEHOLDER, VLC_PLACEHOLDER_BITS});
    for (uint32_t number = 0, left_rho = 0; number < pair_count(&job); number++) {
        const struct pair_neighbours around = neighbours_of_pair(&job, number, scratch->bottoms, left_rho);
        struct pair pair;
        struct pair_code code;
        load_pair_samples(&job, 4U * (number & low_mask(across_log2)), 2U * (number >> across_log2), &pair);
        measure_pair(&pair, job.plane);
        scratch->bottoms[number] = pair_bottom(&pair);
        left_rho = pair.rho;
        code_pair(&pair, &around, tables, &code);
        for (uint32_t j = 0; pair.rho && j < PAIR_SAMPLES; j++)
            put_field(&streams.magsgn, code.magsgn[j]);
        put_field(&streams.vlc, code.vlc);
        put_field(&streams.events, code.events);
    }
    return streams;
}

static uint32_t code_cleanup(const struct block_job *job, const struct coder_tables *tables,
                             struct coder_scratch *scratch)
{
    const struct cleanup_streams streams = code_pairs(*job, tables, scratch);
    uint8_t *bytes = scratch->bytes;
    struct cutter magsgn = first_cutter(FORWARDS);
    struct cutter vlc = first_cutter(BACKWARDS);
    const struct field magsgn_rest = cut_stream(FORWARDS, &streams.magsgn, &magsgn, bytes);
    const struct field vlc_rest = cut_stream(BACKWARDS, &streams.vlc, &vlc, scratch->vlc_bytes);
    const struct field open = cut_last_bytes(BACKWARDS, &vlc, vlc_rest, scratch->vlc_bytes);
    const uint32_t magsgn_length = end_magsgn(magsgn, magsgn_rest, bytes);
    struct mel_writer mel = {bytes, magsgn_length, {0, 0}};
    code_mel(&mel, streams.events.words, streams.events.end);
    end_mel_and_vlc(&mel, open, vlc.length);
    const uint32_t length = mel.length + vlc.length + 1U;
    for (uint32_t i = 0; i < vlc.length; i++)
        bytes[length - 2U - i] = scratch->vlc_bytes[i];
    store_suffix_length(bytes, length, length - magsgn_length);
    return length;
}

/* Returns the length, which is 0 if no sample is new. */
static uint32_t code_sigprop(const struct block_job *job, struct coder_scratch *scratch, uint8_t *bytes)
{
    struct bit_stream stream = empty_stream(scratch->magsgn);
    struct cutter cutter = first_cutter(FORWARDS);
    uint32_t marks = 0;
    for (uint32_t number = 0; number < sigprop_group_count(job); number++) {
        scratch->groups[number] = mark_group(job, number);
        marks |= scratch->groups[number].marks;
    }
    if (!(marks >> NEW_SHIFT))
        return 0;
    for (uint32_t number = 0; number < sigprop_group_count(job); number++)
        put_field(&stream, code_group(job, scratch->groups, number));
    const struct field rest = cut_stream(FORWARDS, &stream, &cutter, bytes);
    return end_sigprop(cutter, rest, bytes);
}

static struct coded_block code_block(const struct block_job *job, const struct coder_tables *tables,
                                     struct coder_scratch *scratch)
{
    struct coded_block block =
        first_verdict(job, job->block_class == CLASS_ZERO ? 0U : block_magnitudes(job));
    if (block.passes == 0)
        return block;
    block.length = code_cleanup(job, tables, scratch);
    if (job->passes > 1)
        note_sigprop(&block, code_sigprop(job, scratch, scratch->bytes + block.length));
    return block;
}

void j2kcuda_cpu_encode_block(const struct coding_launch *launch, const struct block_tables *tables,
                              uint32_t index, struct cpu_scratch *scratch)
{
    const struct block_job job = coding_job_of_block(launch, index);
    const bool is_kept = job.block_class < CLASS_CLASSIC;
    struct coded_block block = is_kept ? kept_block(&job) : code_block(&job, &tables->coder, &scratch->coder);
    if (block.length > 0) {
        const uint32_t line = atomic_fetch_add(AT(_Atomic uint32_t, launch->lines_taken),
                                               divide_up(coded_length(&block), CODED_LINE_BYTES));
        block.bytes = launch->lines + (uint64_t)line * CODED_LINE_BYTES;
        memcpy(AT(uint8_t, block.bytes), is_kept ? AT(const uint8_t, job.data) : scratch->coder.bytes,
               coded_length(&block));
    }
    AT(struct coded_block, launch->results)[index] = block;
}
