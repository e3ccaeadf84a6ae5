/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/repeated.h"

#include "htj2k/expect.h"
#include "htj2k/lengths.h"
#include "htj2k/synthetic.h"
#include "support/tap.h"

#define SOURCE "ht-resolution-parts.j2c" /* a tile-part for each of its three packets */

enum {
    RESOLUTIONS = 3,
    RIM = 8, /* further than two levels of the 5/3 wavelet reach */
    ENTRIES_IN_A_SEGMENT = 1000
};

struct bytes repeated_in_tiles(uint32_t count)
{
    struct bytes source = fixture_load(SOURCE);
    join_tile_parts(&source);
    struct bytes stream = synthetic_mosaic(source, COPY_SIDE, count, 1);
    renew_part_lengths(&stream, (struct spread){ENTRIES_IN_A_SEGMENT, IN_ORDER});
    bytes_free(&source);
    return stream;
}

static void append_part(struct bytes *stream, struct bytes source, uint32_t tile, uint32_t number)
{
    const size_t at = stream->size;
    size_t part = find_segment(source, SOT);
    for (uint32_t i = 0; i < number; i++)
        part = next_tile_part(source, part);
    bytes_append(stream, source.data + part, tile_part_end(source, part) - part);
    bytes_put(*stream, at + SOT_TILE, 2, tile);
}

struct bytes repeated_in_parts(uint32_t count, enum part_order order)
{
    struct bytes source = fixture_load(SOURCE);
    struct bytes stream = bytes_copy(source.data, find_segment(source, SOT));
    const uint32_t tiles = count * count;
    for (uint32_t i = 0; i < RESOLUTIONS * tiles; i++)
        append_part(&stream, source, order == BY_TILE ? i / RESOLUTIONS : i % tiles,
                    order == BY_TILE ? i % RESOLUTIONS : i / tiles);
    bytes_append_number(&stream, 2, EOC);
    set_field(stream, SIZ, SIZ_WIDTH, 4, count * COPY_SIDE);
    set_field(stream, SIZ, SIZ_HEIGHT, 4, count * COPY_SIDE);
    set_field(stream, SIZ, SIZ_TILE_WIDTH, 4, COPY_SIDE);
    set_field(stream, SIZ, SIZ_TILE_HEIGHT, 4, COPY_SIDE);
    renew_part_lengths(&stream, (struct spread){ENTRIES_IN_A_SEGMENT, IN_ORDER});
    bytes_free(&source);
    return stream;
}

static void make_precincts(struct bytes *stream, uint32_t count)
{
    struct bytes coding = segment_body(*stream, COD);
    coding.data[0] |= 1;
    bytes_append(&coding, LITERAL("\x44\x55\x66"));
    remove_segment(stream, COD);
    add_to_main_header(stream, COD, coding.data, coding.size);
    bytes_free(&coding);
    static const size_t sides[] = {SIZ_WIDTH, SIZ_HEIGHT, SIZ_TILE_WIDTH, SIZ_TILE_HEIGHT};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        set_field(*stream, SIZ, sides[i], 4, count * COPY_SIDE);
}

static void repeat_packet(struct bytes *stream, size_t part, size_t copies, struct lengths *lengths)
{
    const size_t body = tile_part_body(*stream, part);
    const size_t size = tile_part_end(*stream, part) - body;
    if (lengths->count + copies > MAX_LENGTHS)
        tap_bail_out("too many copies");
    splice_tile_part(stream, part, body + size, 0, NULL, (copies - 1) * size);
    for (size_t i = 0; i < copies; i++) {
        memmove(stream->data + body + i * size, stream->data + body, size);
        lengths->entries[lengths->count++].bytes = (uint32_t)size;
    }
}

struct bytes repeated_in_precincts(uint32_t count)
{
    struct bytes stream = fixture_load(SOURCE);
    struct lengths lengths = {0};
    make_precincts(&stream, count);
    for (size_t part = find_segment(stream, SOT); part; part = next_tile_part(stream, part))
        repeat_packet(&stream, part, (size_t)count * count, &lengths);
    join_tile_parts(&stream);
    set_packet_lengths(&stream, find_segment(stream, SOT), &lengths,
                       (struct spread){ENTRIES_IN_A_SEGMENT, IN_ORDER});
    return stream;
}

j2kcuda_region middle_of_copy(uint32_t column, uint32_t row)
{
    return (j2kcuda_region){column * COPY_SIDE + RIM, row * COPY_SIDE + RIM, COPY_SIDE - 2 * RIM,
                            COPY_SIDE - 2 * RIM};
}

struct copies {
    const struct job *job;
    const struct picture *picture;
};

static double copied_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct copies *copies = data;
    const uint32_t across = (copies->job->request.region.x + x) % COPY_SIDE;
    const uint32_t down = (copies->job->request.region.y + y) % COPY_SIDE;
    const bool is_in_middle = across - RIM < COPY_SIDE - 2 * RIM && down - RIM < COPY_SIDE - 2 * RIM;
    return is_in_middle ? picture_value(copies->picture, channel, across, down)
                        : job_sample(copies->job, channel, x, y);
}

bool expect_copies(const struct job *job)
{
    return expect_samples(job, copied_value, &(struct copies){job, &fixture_named(SOURCE)->picture}, 0);
}
