/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a stream offers for checking is checked on request, and only then. test-classic compares the kernels.
 */
#include "fixtures/random.h"
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "support/tap.h"

static j2kcuda_request strict_request(struct bytes file)
{
    j2kcuda_request request = planar_request(file);
    request.flags = J2KCUDA_STRICT;
    return request;
}

static void every_fixture_passes(void)
{
    for (size_t i = 0; i < fixture_count + reference_count; i++) {
        const struct reference part = i < fixture_count ? (struct reference){.fixture = fixtures[i].name}
                                                        : references[i - fixture_count];
        j2kcuda_request request = fixture_request(part.fixture);
        request.flags = J2KCUDA_STRICT;
        request.reduce = part.reduce;
        request.layers = part.layers;
        struct job *job = decode(request);
        if (!expect_fixture(job, part.fixture))
            tap_fail("that was %s", part.fixture);
        job_free(job);
    }
}

/* The checks are a few bits each, and none follows a segment's last bits, so some flips must pass. */
static void most_flipped_bits_are_found(const char *name, uint32_t least_percent)
{
    struct bytes stream = fixture_load(name);
    struct job *clean = decode(planar_request(stream));
    const size_t part = find_segment(stream, SOT);
    uint64_t random = 0;
    uint32_t harmful = 0;
    uint32_t found = 0;
    while (harmful < 100) {
        uint8_t *byte = &stream.data[random_between(&random, (uint32_t)tile_part_body(stream, part),
                                                    (uint32_t)tile_part_end(stream, part) - 1)];
        const uint8_t bit = (uint8_t)(1U << random_between(&random, 0, 7));
        *byte ^= bit;
        struct job *jobs[] = {decode(planar_request(stream)), decode(strict_request(stream))};
        *byte ^= bit;
        if (jobs[0]->status == J2KCUDA_OK && memcmp(jobs[0]->pixels, clean->pixels, clean->size) != 0) {
            harmful++;
            found += jobs[1]->status == J2KCUDA_ERROR_CORRUPT;
        }
        jobs_free(jobs, COUNT_OF(jobs));
    }
    tap_note("%u of %u", found, harmful);
    CHECK(found >= least_percent);
    job_free(clean);
    bytes_free(&stream);
}

static void segmentation_symbols_show_most_flipped_bits(void)
{
    most_flipped_bits_are_found("classic-segment-marks.j2c", 85);
}

static void predictable_termination_shows_most_flipped_bits(void)
{
    most_flipped_bits_are_found("classic-predictable.j2c", 85);
}

/* Without the option it gives the fixture's picture. */
static void expect_only_strict_objects(struct bytes stream, const char *name, const char *words)
{
    struct job *job = decode(planar_request(stream));
    expect_fixture(job, name);
    job_free(job);
    job_free(expect_damage(strict_request(stream), J2KCUDA_ERROR_CORRUPT, words));
    bytes_free(&stream);
}

static void a_termination_that_is_only_declared_predictable_is_found(void)
{
    struct bytes stream = fixture_load("classic-terminate.j2c");
    set_field(stream, COD, COD_STYLE, 1, 0x14);
    expect_only_strict_objects(stream, "classic-terminate.j2c", "predictable termination");
}

/* The flip is in the last bytes of the last block, so only its lowest plane or two are lost. */
static void the_planes_above_a_fault_are_kept(void)
{
    const char *name = "classic-segment-marks.j2c";
    struct bytes stream = fixture_load(name);
    stream.data[tile_part_end(stream, find_segment(stream, SOT)) - 4] ^= 0x10;
    struct job *job = expect_damage(strict_request(stream), J2KCUDA_ERROR_CORRUPT, "segmentation symbols");
    expect_samples(job, picture_value, &fixture_named(name)->picture, 4);
    job_free(job);
    bytes_free(&stream);
}

static void a_wrong_sop_counter_is_found(void)
{
    struct bytes stream = fixture_load("classic-tiles.j2c");
    const size_t last = last_tile_part(stream);
    stream.data[find_in_packets(stream, last, tile_part_body(stream, last), SOP) + SOP_SIZE - 1]++;
    expect_only_strict_objects(stream, "classic-tiles.j2c", "SOP");
}

enum lie {
    LENGTHS_SWAPPED,
    ENTRY_MISSING,
    ENTRY_ADDED,
    LIE_KINDS
};

static void tell_lie(struct lengths *lengths, enum lie lie)
{
    const struct length first = lengths->entries[0];
    lengths->entries[lengths->count] = first;
    if (lie == LENGTHS_SWAPPED) {
        lengths->entries[0].bytes = lengths->entries[lengths->count - 1].bytes;
        lengths->entries[lengths->count - 1].bytes = first.bytes;
    } else {
        lengths->count = lie == ENTRY_MISSING ? lengths->count - 1 : lengths->count + 1;
    }
}

static void wrong_length_markers_are_found(void)
{
    const char *name = "classic-packet-lengths.j2c";
    for (enum lie lie = 0; lie < LIE_KINDS; lie++) {
        struct lengths lengths;
        struct bytes stream = fixture_load(name);
        get_part_lengths(stream, &lengths);
        tell_lie(&lengths, lie);
        set_part_lengths(&stream, &lengths, (struct spread){0});
        expect_only_strict_objects(stream, name, "TLM");

        stream = fixture_load(name);
        get_packet_lengths(stream, last_tile_part(stream), &lengths);
        tell_lie(&lengths, lie);
        set_packet_lengths(&stream, last_tile_part(stream), &lengths, (struct spread){0});
        renew_part_lengths(&stream, (struct spread){0});
        expect_only_strict_objects(stream, name, "PLT");
    }
}

static void true_length_markers_pass_in_any_spread(void)
{
    struct bytes stream = fixture_load("classic-tiles.j2c");
    renew_length_markers(&stream, (struct spread){2, REVERSED});
    j2kcuda_image *image = open_image(memory_options(stream, TINY_GAP));
    struct job *jobs[] = {decode(planar_request(stream)), decode(strict_request(stream))};
    expect_fixture(jobs[1], "classic-tiles.j2c");
    for (size_t turn = 0; turn < 4; turn++)
        expect_image_gives(image, jobs[turn % 2]);
    jobs_free(jobs, COUNT_OF(jobs));
    j2kcuda_image_release(image);
    bytes_free(&stream);
}

static void run_cases(void)
{
    RUN(a_termination_that_is_only_declared_predictable_is_found);
    RUN(the_planes_above_a_fault_are_kept);
    if (backend.fake)
        return;
    RUN(every_fixture_passes);
    RUN(segmentation_symbols_show_most_flipped_bits);
    RUN(predictable_termination_shows_most_flipped_bits);
    RUN(a_wrong_sop_counter_is_found);
    RUN(wrong_length_markers_are_found);
    RUN(true_length_markers_pass_in_any_spread);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
