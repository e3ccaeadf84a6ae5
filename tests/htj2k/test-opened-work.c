/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The reads and the parsing that regions of an opened image cost, counted. */
#include "fixtures/random.h"
#include "htj2k/boxes.h"
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "htj2k/repeated.h"
#include "support/tap.h"

enum {
    COPIES = 36,
    PACKETS = 3 * COPIES * COPIES,
    FEW_READS = 20
};

static void decode_copies(j2kcuda_image *image, j2kcuda_region region)
{
    struct job *job = decode(region_request(image, region));
    expect_copies(job);
    job_free(job);
}

static void note_work(const j2kcuda_image *image, struct bytes file)
{
    const j2kcuda_image_stats stats = image_stats(image);
    tap_note("%u reads, %u of %zu bytes, %u packets", (unsigned)stats.reads, (unsigned)stats.bytes_read,
             file.size, (unsigned)stats.packets);
}

/* Opening counts too. */
static void expect_little_is_read(struct bytes file, uint32_t column, uint32_t row)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image *image = open_image(served_options(&served, 2048));
    decode_copies(image, middle_of_copy(column, row));
    note_work(image, file);
    CHECK(served.bytes_read < file.size / 50);
    CHECK(served.reads <= FEW_READS);
    CHECK(image_stats(image).packets < 50);
    j2kcuda_image_release(image);
}

static void a_cold_region_reads_little(struct bytes file)
{
    expect_little_is_read(file, 20, 30);
    expect_little_is_read(file, COPIES - 1, COPIES - 1);
}

static void segments_may_come_in_any_order(struct bytes file)
{
    struct bytes stream = bytes_copy(file.data, file.size);
    const struct spread spread = {500, REVERSED};
    if (find_segment(stream, TLM))
        renew_part_lengths(&stream, spread);
    else
        renew_length_markers(&stream, spread);
    expect_little_is_read(stream, 20, 30);
    bytes_free(&stream);
}

static void a_last_part_of_length_0_reads_little_too(struct bytes file)
{
    struct bytes stream = bytes_copy(file.data, file.size);
    bytes_put(stream, last_tile_part(stream) + SOT_LENGTH, 4, 0);
    expect_little_is_read(stream, COPIES - 1, COPIES - 1);
    const struct picture picture = {.width = COPIES * COPY_SIDE, .height = COPIES * COPY_SIDE, 1, 8};
    struct bytes boxed = wrap_in_boxes(stream, "jph ", &picture, LITERAL(GREY_BOX));
    append_box(&boxed, "xml ", LITERAL("<after/>"));
    expect_little_is_read(boxed, COPIES - 1, COPIES - 1);
    bytes_free(&boxed);
    bytes_free(&stream);
}

static void the_markers_can_be_ignored(struct bytes file)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image_options options = served_options(&served, 0);
    options.ignore_length_markers = true;
    j2kcuda_image *image = open_image(options);
    decode_copies(image, middle_of_copy(COPIES - 1, COPIES - 1));
    note_work(image, file);
    CHECK(served.bytes_read > file.size / 2 && served.reads <= 2 * FEW_READS);
    j2kcuda_image_release(image);
}

static void the_thousandth_region_parses_no_packet_again(struct bytes file)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image *image = open_image(served_options(&served, 0));
    j2kcuda_image_stats first = {0};
    for (int round = 0; round < 2; round++) {
        uint64_t random = 1;
        first = image_stats(image);
        for (int i = 0; i < 500; i++) {
            const uint32_t copy = random_between(&random, 0, COPIES * COPIES - 1);
            j2kcuda_region region = middle_of_copy(copy % COPIES, copy / COPIES);
            region.width = region.height = 4;
            decode_copies(image, region);
        }
    }
    const j2kcuda_image_stats second = image_stats(image);
    CHECK(first.packets > 500 && first.packets <= PACKETS);
    CHECK(second.packets == first.packets && second.tiles_indexed == first.tiles_indexed);
    CHECK(second.reads - first.reads <= 3 * 500); /* one for each resolution's bytes */
    j2kcuda_image_release(image);
}

static void the_whole_picture_is_read_about_once(struct bytes file)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image *image = open_image(served_options(&served, 0));
    j2kcuda_request request = region_request(image, (j2kcuda_region){0});
    struct job *job = decode(request);
    expect_copies(job);
    note_work(image, file);
    const j2kcuda_image_stats stats = image_stats(image);
    CHECK_EQUAL(stats.packets, PACKETS);
    CHECK(stats.bytes_read < file.size + file.size / 10 && stats.reads <= stats.tiles_indexed + FEW_READS);
    job_free(job);
    j2kcuda_image_release(image);
}

/* The first region may have to look through the file. */
static void expect_one_scan(struct bytes file, j2kcuda_status status)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image_options options = served_options(&served, 0);
    options.ignore_length_markers = status != J2KCUDA_ERROR_TRUNCATED;
    j2kcuda_image *image = open_image(options);
    for (uint32_t i = 0; i < 4; i++) {
        const j2kcuda_image_stats before = image_stats(image);
        struct job *job = decode(region_request(image, middle_of_copy(COPIES - 1 - i, COPIES - 1)));
        if (expect_status(job, status) && status == J2KCUDA_OK)
            expect_copies(job);
        const j2kcuda_image_stats after = image_stats(image);
        CHECK(after.bytes_read - before.bytes_read < (i == 0 ? 2 * file.size : file.size / 100));
        CHECK(i == 0 || after.packets - before.packets <= 3);
        job_free(job);
    }
    j2kcuda_image_release(image);
}

static void a_length_of_0_or_a_cut_or_damage_costs_one_scan(struct bytes file)
{
    struct bytes stream = bytes_copy(file.data, file.size);
    const size_t last = last_tile_part(stream);
    expect_one_scan((struct bytes){stream.data, stream.size - 50000}, J2KCUDA_ERROR_TRUNCATED);
    bytes_put(stream, last + SOT_LENGTH, 4, 0);
    expect_one_scan(stream, J2KCUDA_OK);
    for (size_t part = find_segment(stream, SOT); part < last; part = tile_part_end(stream, part))
        stream.data[part + SOT_PART] = 9;
    stream.data[last + SOT_PART] = 9;
    expect_one_scan(stream, J2KCUDA_ERROR_CORRUPT);
    bytes_free(&stream);
}

/* Returns the reads of the first try, opening included. Neither that nor the second reads much twice. */
static uint64_t expect_read_about_once(struct bytes file, uint64_t gap_bytes, uint32_t reduce)
{
    struct served_file served = {.bytes = file};
    j2kcuda_image *image = open_image(served_options(&served, gap_bytes));
    j2kcuda_request request = planar_request(file);
    request.reduce = reduce;
    struct job *job = decode(request);
    if (reduce == 0)
        expect_copies(job);
    expect_image_gives(image, job);
    note_work(image, file);
    const j2kcuda_image_stats cold = image_stats(image);
    expect_image_gives(image, job);
    CHECK(cold.bytes_read < file.size + file.size / 10);
    CHECK(served.bytes_read - cold.bytes_read <= file.size);
    job_free(job);
    j2kcuda_image_release(image);
    return cold.reads;
}

static void finding_the_tiles_without_tlm_reads_nothing_twice(void)
{
    struct bytes file = repeated_in_tiles(COPIES);
    while (find_segment(file, TLM))
        remove_segment(&file, TLM);
    for (uint32_t reduce = 0; reduce < 2; reduce++) {
        CHECK(expect_read_about_once(file, 0, reduce) <= 2 * FEW_READS);
        CHECK(expect_read_about_once(file, 1 << 20, reduce) <= 2 * FEW_READS);
    }
    bytes_free(&file);
}

static void adjacent_parts_share_a_read(void)
{
    struct bytes file = repeated_in_parts(COPIES, BY_TILE);
    CHECK(expect_read_about_once(file, 0, 1) <= COPIES * COPIES + FEW_READS);
    bytes_free(&file);
}

static void a_wide_gap_does_not_span_other_tiles(void)
{
    struct bytes file = repeated_in_parts(COPIES, BY_RESOLUTION);
    CHECK(expect_read_about_once(file, UINT64_MAX, 0) <= 3 * COPIES * COPIES + FEW_READS);
    bytes_free(&file);
}

static void count_work(const char *prefix, struct bytes file)
{
    tap_set_prefix(prefix);
    RUN_WITH(a_cold_region_reads_little, file);
    RUN_WITH(segments_may_come_in_any_order, file);
    RUN_WITH(a_last_part_of_length_0_reads_little_too, file);
    RUN_WITH(the_markers_can_be_ignored, file);
    RUN_WITH(the_thousandth_region_parses_no_packet_again, file);
    RUN_WITH(the_whole_picture_is_read_about_once, file);
    RUN_WITH(a_length_of_0_or_a_cut_or_damage_costs_one_scan, file);
    bytes_free(&file);
}

int main(void)
{
    backend_open(NULL, 0); /* no backend has a part in reading */
    RUN(finding_the_tiles_without_tlm_reads_nothing_twice);
    RUN(adjacent_parts_share_a_read);
    RUN(a_wide_gap_does_not_span_other_tiles);
    count_work("tiles and TLM: ", repeated_in_tiles(COPIES));
    count_work("precincts and PLT: ", repeated_in_precincts(COPIES));
    j2kcuda_decoder_release(backend.decoder);
    return tap_finish();
}
