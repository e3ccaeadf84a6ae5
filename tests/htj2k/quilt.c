/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/quilt.h"

#include "cleanup/encoder.h"
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "htj2k/synthetic.h"
#include "support/host_memory.h"

enum {
    PATCHES = 7,
    DEPTH = 8,
    MOST_BLOCK_SAMPLES = 4096
};

static int32_t patch_sample(uint32_t patch, uint32_t x, uint32_t y)
{
    static const struct picture source = {.depth = DEPTH, .is_signed = true, .avoids_lowest = true};
    return (int32_t)picture_sample(&source, 0, 64 * patch + x, y);
}

static struct synthetic square_of_blocks(const struct quilt *quilt, uint32_t side)
{
    return (struct synthetic){.width = side,
                              .height = side,
                              .depth = DEPTH,
                              .planes = DEPTH,
                              .log_block_width = quilt->log_block_size,
                              .log_block_height = quilt->log_block_size,
                              .log_precinct_size = quilt->log_block_size,
                              .style = STYLE_HT};
}

static struct bytes patch_packet(const struct quilt *quilt, uint32_t patch)
{
    const uint16_t side = (uint16_t)(1U << quilt->log_block_size);
    int32_t samples[MOST_BLOCK_SAMPLES], unused[MOST_BLOCK_SAMPLES];
    uint8_t coded[MAX_CODED_BYTES];
    j2kcuda_cleanup_job job = {
        .width = side, .height = side, .bit_planes = DEPTH, .skipped_planes = DEPTH - 1, .passes = 1};
    for (uint32_t i = 0; i < (uint32_t)side * side; i++)
        samples[i] = patch_sample(patch, i % side, i / side);
    encode_block(&job, samples, coded, unused);

    const struct synthetic image = square_of_blocks(quilt, side);
    struct bytes stream =
        synthetic_block_stream(&image, DEPTH - 1, true, &(struct packet){{{1, {coded, job.length}}}});
    const size_t part = find_segment(stream, SOT);
    const size_t body = tile_part_body(stream, part);
    const struct bytes packet = bytes_copy(stream.data + body, tile_part_end(stream, part) - body);
    bytes_free(&stream);
    return packet;
}

static uint32_t blocks_across_a_tile(const struct quilt *quilt)
{
    return quilt->tile_size >> quilt->log_block_size;
}

/* Returns their size. `body` is zeroed already, which makes empty packets, or is null. */
static size_t put_packets(const struct quilt *quilt, const struct bytes *patches, uint8_t *body)
{
    size_t size = 0;
    for (uint32_t block = 0; block < blocks_across_a_tile(quilt) * blocks_across_a_tile(quilt); block++) {
        const struct bytes *patch = block % quilt->period ? NULL : &patches[block / quilt->period % PATCHES];
        if (patch && body)
            memcpy(body + size, patch->data, patch->size);
        size += patch ? patch->size : 1;
    }
    return size;
}

struct bytes quilt_stream(const struct quilt *quilt)
{
    struct bytes patches[PATCHES];
    for (uint32_t i = 0; i < PATCHES; i++)
        patches[i] = patch_packet(quilt, i);
    uint8_t *body = test_allocate(put_packets(quilt, patches, NULL));
    const struct synthetic image = square_of_blocks(quilt, quilt->tile_size);
    struct bytes tile = synthetic_stream(&image, body, put_packets(quilt, patches, body));
    const struct bytes stream = synthetic_mosaic(tile, quilt->tile_size, quilt->tiles_across, 1);
    bytes_free(&tile);
    test_free(body);
    for (uint32_t i = 0; i < PATCHES; i++)
        bytes_free(&patches[i]);
    return stream;
}

uint64_t quilt_packets(const struct quilt *quilt)
{
    const uint64_t across = (uint64_t)blocks_across_a_tile(quilt) * quilt->tiles_across;
    return across * across;
}

struct view {
    const struct quilt *quilt;
    j2kcuda_region region;
};

static double quilt_value(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    const struct view *view = data;
    const struct quilt *quilt = view->quilt;
    const uint32_t side = 1U << quilt->log_block_size;
    const uint32_t column = (view->region.x + x) % quilt->tile_size;
    const uint32_t row = (view->region.y + y) % quilt->tile_size;
    const uint32_t block = row / side * blocks_across_a_tile(quilt) + column / side;
    (void)channel;
    return block % quilt->period ? 0
                                 : patch_sample(block / quilt->period % PATCHES, column % side, row % side);
}

bool expect_quilt(const struct job *job, const struct quilt *quilt)
{
    return expect_samples(job, quilt_value, &(struct view){quilt, job->request.region}, 0);
}
