/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Damage after the main header is an error that names its cause, or else the best picture and a warning. */
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "htj2k/repeated.h"
#include "htj2k/synthetic.h"
#include "support/tap.h"

#define TWO_TILES "ht-tiny.j2c"
#define LAYERS "classic-layers.j2c" /* a tile-part to a layer */

enum {
    TILE_WIDTH = 12,
    MID_GREY = 128
};

static size_t part_number(struct bytes stream, uint32_t number)
{
    size_t part = find_segment(stream, SOT);
    while (number-- > 0)
        part = next_tile_part(stream, part);
    return part;
}

static double one_tile_grey(const void *lost_tile, uint32_t channel, uint32_t x, uint32_t y)
{
    return x / TILE_WIDTH == *(const uint32_t *)lost_tile
               ? MID_GREY
               : picture_value(&fixture_named(TWO_TILES)->picture, channel, x, y);
}

static void expect_tile_lost(struct bytes stream, uint32_t tile, j2kcuda_status status, const char *words)
{
    struct job *job = expect_damage(planar_request(stream), status, words);
    expect_samples(job, one_tile_grey, &tile, 0);
    job_free(job);

    j2kcuda_request request = planar_request(stream);
    request.region = (j2kcuda_region){tile == 0 ? TILE_WIDTH : 0, 0, TILE_WIDTH, 1};
    job = decode(request);
    expect_picture_region(job, &fixture_named(TWO_TILES)->picture);
    job_free(job);
    bytes_free(&stream);
}

static void a_damaged_sot_segment_costs_only_its_tile(uint32_t tile)
{
    static const struct {
        uint32_t offset, value;
        const char *words;
    } edits[] = {
        {0, 0x7F, "SOT"}, {1, 0x6E, "SOT"}, {3, 11, "SOT"}, {SOT_TILE, 9, "SOT"}, {SOT_PART, 3, "part 0"}};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        struct bytes stream = fixture_load(TWO_TILES);
        stream.data[part_number(stream, tile) + edits[i].offset] = (uint8_t)edits[i].value;
        expect_tile_lost(stream, tile, J2KCUDA_ERROR_CORRUPT, edits[i].words);
    }
}

/* It could have been any segment of the main header, so no tile is a plain success. */
static void a_wiped_first_sot_segment_leaves_the_other_tiles(void)
{
    struct bytes stream = fixture_load(TWO_TILES);
    memset(stream.data + find_segment(stream, SOT), 0, 2 * SOT_SIZE);
    j2kcuda_request request = planar_request(stream);
    struct job *job = expect_damage(request, J2KCUDA_ERROR_CORRUPT, "no marker");
    expect_samples(job, one_tile_grey, &(uint32_t){0}, 0);
    job_free(job);
    request.region = (j2kcuda_region){TILE_WIDTH, 0, TILE_WIDTH, 1};
    job_free(expect_damage(request, J2KCUDA_ERROR_CORRUPT, "no marker"));
    bytes_free(&stream);
}

/* As COD, say, its bytes would set the number of layers before they turn out to be wrong. */
static void a_first_sot_that_reads_as_any_other_marker_leaves_the_other_tiles(void)
{
    struct bytes stream = fixture_load(TWO_TILES);
    const size_t first = find_segment(stream, SOT);
    j2kcuda_request request = planar_request(stream);
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    for (uint8_t code = 0x50; code < 0x80; code++) {
        stream.data[first + 1] = code;
        struct job *job = decode(request);
        if (!CHECK_EQUAL(job->status, J2KCUDA_PARTIAL) ||
            !expect_samples(job, one_tile_grey, &(uint32_t){0}, 0))
            tap_note("that was the marker FF%02X: %s", code, job->error.message);
        job_free(job);
    }
    bytes_free(&stream);
}

static double mid_grey(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    (void)data, (void)channel, (void)x, (void)y;
    return MID_GREY;
}

static void a_stream_that_has_lost_all_its_parts_is_grey(void)
{
    struct bytes stream = fixture_load(TWO_TILES);
    const size_t first = find_segment(stream, SOT);
    bytes_splice(&stream, first, stream.size - 2 - first, NULL, 0);
    struct job *job = expect_damage(planar_request(stream), J2KCUDA_ERROR_TRUNCATED, "no data");
    expect_samples(job, mid_grey, NULL, 0);
    job_free(job);
    bytes_free(&stream);
}

static void a_damaged_tile_header_costs_only_its_tile(void)
{
    struct bytes stream = fixture_load(TWO_TILES);
    stream.data[part_number(stream, 0) + SOT_SIZE] = 0;
    expect_tile_lost(stream, 0, J2KCUDA_ERROR_CORRUPT, "no marker");
    stream = fixture_load(TWO_TILES);
    add_to_tile_header(&stream, part_number(stream, 0), QCD, LITERAL("\x20H"));
    expect_tile_lost(stream, 0, J2KCUDA_ERROR_CORRUPT, "quantisation steps");
    stream = fixture_load(TWO_TILES);
    add_to_tile_header(&stream, part_number(stream, 1), MCT, LITERAL("\0\0"));
    expect_tile_lost(stream, 1, J2KCUDA_ERROR_UNSUPPORTED, "MCT");
}

static void a_declared_feature_is_no_damage(void)
{
    struct bytes stream = fixture_load(TWO_TILES);
    set_field(stream, SIZ, SIZ_PROFILE, 2, 0xC000);
    add_to_tile_header(&stream, part_number(stream, 1), MCT, LITERAL("\0\0"));
    j2kcuda_request request = planar_request(stream);
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    expect_refusal(request, J2KCUDA_ERROR_UNSUPPORTED, "MCT");
    bytes_free(&stream);
}

/* OpenJPEG's picture of so many layers, or with 0 the source. */
static void expect_layers(struct bytes stream, uint32_t layers, j2kcuda_status status, const char *words)
{
    struct job *job = expect_damage(planar_request(stream), status, words);
    job->request.layers = layers;
    expect_fixture(job, LAYERS);
    job_free(job);
    bytes_free(&stream);
}

static void the_parts_before_a_gap_count(void)
{
    struct bytes stream = fixture_load(LAYERS);
    const size_t middle = part_number(stream, 1);
    bytes_splice(&stream, middle, tile_part_end(stream, middle) - middle, NULL, 0);
    expect_layers(stream, 1, J2KCUDA_ERROR_CORRUPT, "part 1 is missing");
}

static void a_lost_last_part_is_not_a_layer_that_was_never_written(void)
{
    struct bytes stream = fixture_load(LAYERS);
    const size_t last = last_tile_part(stream);
    bytes_splice(&stream, last, tile_part_end(stream, last) - last, NULL, 0);
    expect_layers(stream, 2, J2KCUDA_ERROR_TRUNCATED, "ends");
}

static void a_later_part_may_not_change_the_coding(void)
{
    struct bytes stream = fixture_load(LAYERS);
    struct bytes steps = segment_body(stream, QCD);
    steps.data[1] += 8;
    add_to_tile_header(&stream, part_number(stream, 2), QCD, steps.data, steps.size);
    bytes_free(&steps);
    expect_layers(stream, 2, J2KCUDA_ERROR_CORRUPT, "changes the coding");
}

static void the_packets_before_a_damaged_one_count(void)
{
    struct bytes stream = fixture_load(LAYERS);
    memset(stream.data + tile_part_body(stream, part_number(stream, 2)), 0xFF, 16);
    expect_layers(stream, 2, J2KCUDA_ERROR_CORRUPT, "packet 6");
}

static void data_after_the_last_packet_is_left_out(void)
{
    struct bytes stream = fixture_load(LAYERS);
    set_field(stream, COD, COD_LAYERS, 2, 2);
    expect_layers(stream, 2, J2KCUDA_ERROR_CORRUPT, "left after the last packet");
}

static void a_tail_of_zeros_is_a_truncation(void)
{
    struct bytes stream = fixture_load(LAYERS);
    const size_t start = tile_part_body(stream, part_number(stream, 2));
    memset(stream.data + start, 0, stream.size - start);
    expect_layers(stream, 2, J2KCUDA_ERROR_TRUNCATED, "zeros");
}

/* TLM leads past the walk that would find the zeros. */
static void a_tail_of_zeros_gives_what_a_cut_gives(const char *name)
{
    struct bytes whole = fixture_load(name);
    for (size_t zeros = 3; zeros < whole.size / 2; zeros = 2 * zeros + 1) {
        struct bytes stream = bytes_copy(whole.data, whole.size);
        j2kcuda_request cut = planar_request(stream);
        for (cut.length -= zeros; cut.bytes[cut.length - 1] == 0;)
            cut.length--;
        memset(stream.data + stream.size - zeros, 0, zeros);
        cut.flags = J2KCUDA_ACCEPT_PARTIAL;
        struct job *jobs[] = {expect_damage(planar_request(stream), J2KCUDA_ERROR_TRUNCATED, ""),
                              decode(cut)};
        expect_same_outcome(jobs[0], jobs[1]);
        jobs_free(jobs, COUNT_OF(jobs));
        bytes_free(&stream);
    }
    bytes_free(&whole);
}

static void surplus_passes_are_left_out(bool is_ht)
{
    const char *name = is_ht ? "ht-one-block.j2c" : "classic-one-block.j2c";
    const struct picture *picture = &fixture_named(name)->picture;
    struct bytes source = fixture_load(name);
    uint32_t missing;
    struct piece block = only_block(source, &missing);
    const struct synthetic image = {.width = picture->width,
                                    .height = picture->height,
                                    .depth = picture->depth,
                                    .planes = missing + (block.passes + 2) / 3,
                                    .style = is_ht ? STYLE_HT : STYLE_CLASSIC};
    const struct packet classic = {{{block.passes + 4, block.data}}};
    const struct packet ht = {{block, {2, {block.data.data, 4}}}};
    struct bytes stream = synthetic_block_stream(&image, missing, is_ht, is_ht ? &ht : &classic);
    struct job *job = expect_damage(planar_request(stream), J2KCUDA_ERROR_CORRUPT, "more passes");
    expect_samples(job, picture_value, picture, 0);
    job_free(job);
    bytes_free(&stream);
    bytes_free(&block.data);
    bytes_free(&source);
}

static double zero(const void *data, uint32_t channel, uint32_t x, uint32_t y)
{
    (void)data, (void)channel, (void)x, (void)y;
    return 0;
}

/* The first fault is one for the VLC kernel, and the second for MagSgn. */
static void a_malformed_block_is_zeros(void)
{
    for (uint32_t is_late = 0; is_late < 2; is_late++) {
        struct bytes stream = fixture_load("ht-one-block.j2c");
        const size_t part = find_segment(stream, SOT);
        const size_t start = tile_part_body(stream, part) + 8;
        if (is_late)
            memset(stream.data + start, 0xFF, (tile_part_end(stream, part) - start) / 2);
        else
            stream.data[tile_part_end(stream, part) - 1] = 0xFE;
        struct job *job = expect_damage(planar_request(stream), J2KCUDA_ERROR_CORRUPT, "code-block 0");
        expect_samples(job, zero, NULL, 0);
        job_free(job);
        bytes_free(&stream);
    }
}

/* With PLT, a region that wants the damaged packet gets what plain bytes give, however it is sliced. */
static void a_region_of_a_damaged_tile_is_the_same_by_every_way(void)
{
    enum {
        COPIES = 6
    };
    struct bytes stream = repeated_in_precincts(COPIES);
    const size_t part = find_segment(stream, SOT);
    struct lengths lengths;
    get_packet_lengths(stream, part, &lengths);
    const size_t length = lengths.entries[lengths.count - 1].bytes;
    memset(stream.data + tile_part_end(stream, part) - 3 * COPIES * length, 0xFF, 16);
    j2kcuda_request request = planar_request(stream);
    request.region = (j2kcuda_region){0, COPY_SIDE, 3 * COPY_SIDE, (COPIES - 1) * COPY_SIDE};
    struct job *plain = expect_damage(request, J2KCUDA_ERROR_CORRUPT, "packet");

    j2kcuda_decoder *decoder = backend_decoder((j2kcuda_decoder_options){.working_bytes = 2 << 20});
    j2kcuda_image *image = open_image(memory_options(stream, TINY_GAP));
    struct job *sliced = decode_with(decoder, of_image(plain->request, image), TO_HOST);
    expect_same_outcome(sliced, plain);
    request = region_request(image, middle_of_copy(COPIES - 1, COPIES - 1));
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    struct job *beyond = decode(request);
    expect_copies(beyond);
    jobs_free((struct job *[]){plain, sliced, beyond}, 3);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    bytes_free(&stream);
}

/* Every length leads into one long chain of markers, which ends in junk or at the file's very end. */
static void wrong_lengths_cost_one_look_at_the_file(bool ends_in_junk)
{
    enum {
        PARTS = 200,
        PART_SIZE = SOT_SIZE + 2,
        MARKERS = 100000
    };
    struct served_file served = {.bytes = fixture_load(TWO_TILES)};
    struct bytes *file = &served.bytes;
    const size_t first = find_segment(*file, SOT);
    bytes_splice(file, first, file->size - first, NULL, 0);
    for (uint32_t part = 0; part < PARTS; part++) {
        bytes_append(file, LITERAL("\xFF\x90\0\12\0\0"));
        bytes_append_number(file, 4, (PARTS - part) * PART_SIZE);
        bytes_append_number(file, 2, part << 8);
        bytes_append_number(file, 2, SOD);
    }
    const size_t chain = file->size;
    bytes_append(file, NULL, 2 * MARKERS);
    for (size_t at = chain; at < file->size; at += 2)
        bytes_put(*file, at, 2, 0xFF30);
    bytes_append(file, ends_in_junk ? "junk\xFF\xD9" : "\xFF\x64\0\4\xFF\xD9", 6);

    /* With so little memory, whatever is looked at again is read again. */
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.threads = 1, .planning_bytes = 256 << 10});
    j2kcuda_image *image = open_image(served_options(&served, 0));
    j2kcuda_request request = region_request(image, (j2kcuda_region){0});
    request.flags = J2KCUDA_ACCEPT_PARTIAL;
    struct job *job = decode_with(decoder, request, TO_HOST);
    expect_status(job, J2KCUDA_PARTIAL);
    CHECK(served.bytes_read < 6 * file->size);
    job_free(job);
    j2kcuda_image_release(image);
    j2kcuda_decoder_release(decoder);
    bytes_free(file);
}

static void run_cases(void)
{
    RUN(a_malformed_block_is_zeros);
    RUN_WITH(surplus_passes_are_left_out, false);
    RUN_WITH(surplus_passes_are_left_out, true);
    RUN(the_packets_before_a_damaged_one_count);
    if (backend.fake) /* the rest is settled before a backend is reached */
        return;
    RUN_WITH(a_damaged_sot_segment_costs_only_its_tile, 0);
    RUN_WITH(a_damaged_sot_segment_costs_only_its_tile, 1);
    RUN(a_wiped_first_sot_segment_leaves_the_other_tiles);
    RUN(a_first_sot_that_reads_as_any_other_marker_leaves_the_other_tiles);
    RUN(a_stream_that_has_lost_all_its_parts_is_grey);
    RUN(a_damaged_tile_header_costs_only_its_tile);
    RUN(a_declared_feature_is_no_damage);
    RUN(the_parts_before_a_gap_count);
    RUN(a_lost_last_part_is_not_a_layer_that_was_never_written);
    RUN(a_later_part_may_not_change_the_coding);
    RUN(data_after_the_last_packet_is_left_out);
    RUN(a_tail_of_zeros_is_a_truncation);
    RUN_WITH(a_tail_of_zeros_gives_what_a_cut_gives, "classic-length-markers.j2c");
    RUN_WITH(a_tail_of_zeros_gives_what_a_cut_gives, "ht-tiles.j2c");
    RUN(a_region_of_a_damaged_tile_is_the_same_by_every_way);
    RUN_WITH(wrong_lengths_cost_one_look_at_the_file, false);
    RUN_WITH(wrong_lengths_cost_one_look_at_the_file, true);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
