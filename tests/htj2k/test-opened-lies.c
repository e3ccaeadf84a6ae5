/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* TLM and PLT segments that are wrong cost speed, never pixels. */
#include "fixtures/random.h"
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "htj2k/repeated.h"
#include "support/tap.h"

enum {
    COPIES = 12,
    PRECINCTS = COPIES * COPIES /* in each of three resolutions */
};

struct subject {
    const struct picture *picture;
    struct bytes stream; /* with true markers */
    uint32_t regions;    /* to try on each lie */
    uint64_t random;
    uint64_t late_doubts; /* lies that got as far as an index */
};

static void expect_region(struct subject *subject, j2kcuda_image *image, j2kcuda_region region)
{
    struct job *job = decode(region_request(image, region));
    if (!expect_picture_region(job, subject->picture))
        tap_fail("that was region %u,%u", region.x, region.y);
    job_free(job);
}

/* Each region gets an image of its own, so that it cannot profit from what another has found out. */
static void expect_true_pixels(struct subject *subject, struct bytes stream)
{
    struct served_file served = {.bytes = stream};
    for (uint32_t i = 0; i < subject->regions; i++) {
        j2kcuda_image *image =
            open_image(i % 2 ? memory_options(stream, TINY_GAP) : served_options(&served, TINY_GAP));
        expect_region(subject, image,
                      (j2kcuda_region){random_between(&subject->random, 0, subject->picture->width - 1),
                                       random_between(&subject->random, 0, subject->picture->height - 1), 1,
                                       1});
        subject->late_doubts += image_stats(image).tiles_indexed > 1;
        if (i == 0 && random_between(&subject->random, 0, 7) == 0)
            expect_region(subject, image, (j2kcuda_region){0});
        j2kcuda_image_release(image);
    }
}

static void change_each_byte_of(struct subject *subject, size_t segment)
{
    const struct bytes stream = subject->stream;
    for (size_t at = segment + 4; at < segment + segment_size(stream, segment) && !tap_failures(); at++) {
        const uint8_t truth = stream.data[at];
        const uint8_t lies[] = {(uint8_t)(truth + 1), (uint8_t)(truth - 1), truth ^ 0x80, truth ? 0 : 0xFF};
        for (size_t i = 0; i < COUNT_OF(lies); i++) {
            stream.data[at] = lies[i];
            expect_true_pixels(subject, stream);
        }
        stream.data[at] = truth;
        if (tap_failures())
            tap_fail("that was byte %zu", at);
    }
}

static void every_byte_changed(struct subject *subject)
{
    const struct bytes stream = subject->stream;
    change_each_byte_of(subject, find_segment(stream, TLM));
    for (size_t part = find_segment(stream, SOT); part; part = next_tile_part(stream, part))
        for (size_t at = part; bytes_get(stream, at, 2) != SOD; at += segment_size(stream, at))
            if (bytes_get(stream, at, 2) == PLT)
                change_each_byte_of(subject, at);
}

enum lie {
    MISSING,
    REST_MISSING,
    EXTRA,
    JOINED_WITH_THE_NEXT,
    SWAPPED_WITH_THE_NEXT,
    LENGTH_SWAPPED_WITH_THE_NEXT,
    BYTE_GIVEN_TO_THE_NEXT,
    BYTE_TAKEN_FROM_THE_NEXT,
    SWAPPED_WITH_ANY,
    BYTES_GIVEN_TO_ANY,
    LIE_KINDS
};

static void tell_lie(struct lengths *lengths, enum lie lie, size_t index, uint64_t *random)
{
    const size_t next = lie >= SWAPPED_WITH_ANY ? random_next(random) : index + 1;
    struct length *entry = &lengths->entries[index];
    struct length *other = &lengths->entries[next % lengths->count];
    const struct length was = *entry;
    if (lie == REST_MISSING) {
        lengths->count = index;
    } else if (lie == MISSING || lie == JOINED_WITH_THE_NEXT) {
        other->bytes += lie == MISSING ? 0 : was.bytes;
        memmove(entry, entry + 1, (--lengths->count - index) * sizeof *entry);
    } else if (lie == EXTRA) {
        memmove(entry + 1, entry, (lengths->count++ - index) * sizeof *entry);
    } else if (lie == SWAPPED_WITH_THE_NEXT || lie == SWAPPED_WITH_ANY) {
        *entry = *other;
        *other = was;
    } else {
        const uint32_t moved = lie == LENGTH_SWAPPED_WITH_THE_NEXT ? was.bytes - other->bytes
                               : lie == BYTES_GIVEN_TO_ANY         ? random_between(random, 0, was.bytes - 1)
                               : lie == BYTE_GIVEN_TO_THE_NEXT     ? 1
                                                                   : UINT32_MAX;
        entry->bytes -= moved;
        other->bytes += moved;
    }
}

/* In the PLT of `part`, or with 0 in TLM. */
static void try_lengths(struct subject *subject, size_t part, const struct lengths *lengths,
                        struct spread spread)
{
    struct bytes stream = bytes_copy(subject->stream.data, subject->stream.size);
    if (part) {
        set_packet_lengths(&stream, part, lengths, spread);
        renew_part_lengths(&stream, (struct spread){0});
    } else {
        set_part_lengths(&stream, lengths, spread);
    }
    expect_true_pixels(subject, stream);
    bytes_free(&stream);
}

static void lie_about(struct subject *subject, size_t part, const struct lengths *truth)
{
    for (size_t index = 0; index < truth->count && !tap_failures(); index++) {
        /* The first kinds change the count of packets, which is seen alike wherever it happens. */
        for (enum lie lie = part && index % 8 ? LENGTH_SWAPPED_WITH_THE_NEXT : 0; lie < LIE_KINDS; lie++) {
            struct lengths lengths = *truth;
            const unsigned failures = tap_failures();
            tell_lie(&lengths, lie, index, &subject->random);
            try_lengths(subject, part, &lengths, (struct spread){0});
            if (tap_failures() > failures)
                tap_fail("that was lie %d about entry %zu of the part at %zu", (int)lie, index, part);
        }
    }
    for (size_t entries = 1; entries < truth->count; entries += 1 + entries / 2)
        for (enum segment_order order = IN_ORDER; order <= MISNUMBERED; order++)
            try_lengths(subject, part, truth, (struct spread){entries, order});
}

static void wrong_entries_in_tlm(struct subject *subject)
{
    struct lengths truth;
    get_part_lengths(subject->stream, &truth);
    lie_about(subject, 0, &truth);
}

static void wrong_entries_in_plt(struct subject *subject)
{
    const struct bytes stream = subject->stream;
    struct lengths truth;
    subject->late_doubts = 0;
    for (size_t part = find_segment(stream, SOT); part; part = next_tile_part(stream, part)) {
        get_packet_lengths(stream, part, &truth);
        lie_about(subject, part, &truth);
    }
    CHECK(subject->late_doubts > 0);
}

static void lie_in(const char *name, bool has_packet_lengths)
{
    struct subject subject = {&fixture_named(name)->picture, fixture_load(name), 1,
                              setting("J2KCUDA_TEST_SEED", 0), 0};
    tap_begin("%s: every byte of TLM and PLT changed", name);
    if (has_packet_lengths)
        renew_length_markers(&subject.stream, (struct spread){0});
    every_byte_changed(&subject);
    tap_end();
    subject.regions = setting("J2KCUDA_TEST_REGIONS", 3);
    tap_begin("%s: wrong entries in TLM", name);
    wrong_entries_in_tlm(&subject);
    tap_end();
    if (has_packet_lengths) {
        tap_begin("%s: wrong entries in PLT", name);
        wrong_entries_in_plt(&subject);
        tap_end();
    }
    bytes_free(&subject.stream);
}

/* With the parameters of the main header alone, a tile would be refused and not merely lack data. */
static void a_tile_that_tlm_leaves_out_keeps_its_own_parameters(void)
{
    struct bytes stream = fixture_load("ht-tiny.j2c");
    struct bytes steps = segment_body(stream, QCD);
    struct lengths lengths;
    for (size_t part = find_segment(stream, SOT); part; part = next_tile_part(stream, part))
        add_to_tile_header(&stream, part, QCD, steps.data, steps.size);
    remove_segment(&stream, QCD);
    add_to_main_header(&stream, QCD, LITERAL("\x22\0\0\0\0\0\0\0\0\0\0\0\0\0\0")); /* steps, for 5/3 */
    get_part_lengths(stream, &lengths);
    lengths.count--;
    set_part_lengths(&stream, &lengths, (struct spread){0});
    expect_opened_fixture(stream, "ht-tiny.j2c");
    bytes_free(&steps);
    bytes_free(&stream);
}

/*
 * Most lengths of the top resolution lead to the packet after their own. Only the first and last two give
 * that away. The first packet of the fifth row is emptied, so that the shift shows at the end of the fourth.
 */
static struct bytes with_shifted_packet_lengths(void)
{
    struct bytes stream = repeated_in_precincts(COPIES);
    const size_t part = find_segment(stream, SOT);
    struct lengths lengths;
    get_packet_lengths(stream, part, &lengths);
    struct length *top = &lengths.entries[2 * PRECINCTS];
    const size_t emptied = tile_part_end(stream, part) - (PRECINCTS - 4 * COPIES) * top->bytes;
    splice_tile_part(&stream, part, emptied, top->bytes, NULL, 1);
    top[4 * COPIES].bytes = 1;
    tell_lie(&lengths, JOINED_WITH_THE_NEXT, 2 * PRECINCTS, NULL);
    lengths.entries[lengths.count - 1].bytes--;
    lengths.entries[lengths.count++].bytes = 1;
    set_packet_lengths(&stream, part, &lengths, (struct spread){0});
    return stream;
}

static void a_lie_that_only_the_last_slice_meets_spoils_no_other(void)
{
    enum {
        START = 2 * COPY_SIDE,
        SIDE = COPIES * COPY_SIDE - START
    };
    struct served_file served = {.bytes = with_shifted_packet_lengths()};
    j2kcuda_decoder *decoder =
        backend_decoder((j2kcuda_decoder_options){.threads = 1, .working_bytes = 2 << 20});
    for (int is_warm = 0; is_warm < 2; is_warm++) {
        j2kcuda_image *image = open_image(served_options(&served, 0));
        if (is_warm) /* then the index already serves the first slices */
            job_free(decode(region_request(image, (j2kcuda_region){START, START, SIDE, SIDE - START})));
        struct job *job =
            decode_with(decoder, region_request(image, (j2kcuda_region){START, START, SIDE, SIDE}), TO_HOST);
        expect_copies(job);
        job_free(job);
        j2kcuda_image_release(image);
    }
    j2kcuda_decoder_release(decoder);
    bytes_free(&served.bytes);
}

/* Both requests get the same in either order, and again afterwards. */
static void expect_only_one_fails(struct bytes stream, j2kcuda_region sound, j2kcuda_region damaged)
{
    struct served_file served = {.bytes = stream};
    for (int first = 0; first < 2; first++) {
        j2kcuda_image *image = open_image(served_options(&served, 0));
        for (int turn = first; turn < first + 4; turn++) {
            struct job *job = decode(region_request(image, turn % 2 ? damaged : sound));
            if (turn % 2)
                expect_status(job, J2KCUDA_ERROR_CORRUPT);
            else
                expect_copies(job);
            job_free(job);
        }
        j2kcuda_image_release(image);
    }
}

/* Without PLT, the zeros pass for empty packets until the tile's end. */
static void damaged_packets_fail_only_the_requests_that_want_them(void)
{
    struct bytes stream = repeated_in_precincts(COPIES);
    const size_t part = find_segment(stream, SOT);
    struct lengths lengths;
    get_packet_lengths(stream, part, &lengths);
    const size_t length = lengths.entries[2 * PRECINCTS].bytes;
    memset(stream.data + tile_part_end(stream, part) - (PRECINCTS - 4 * COPIES) * length, 0, length);
    expect_only_one_fails(stream, middle_of_copy(9, 9), (j2kcuda_region){0});
    expect_only_one_fails(stream, middle_of_copy(9, 9), middle_of_copy(0, 4));
    bytes_free(&stream);
}

/* The last tile has a byte too many, and the first an SOT that hides all others or is refused. */
static void a_damaged_tile_part_does_not_take_tlm_from_other_tiles(void)
{
    for (int is_refused = 0; is_refused < 2; is_refused++) {
        struct bytes stream = repeated_in_tiles(2);
        const size_t last = last_tile_part(stream);
        splice_tile_part(&stream, last, tile_part_end(stream, last), 0, LITERAL("x"));
        renew_part_lengths(&stream, (struct spread){0});
        bytes_put(stream, find_segment(stream, SOT) + SOT_LENGTH, 4, is_refused ? 1 : 0);
        struct served_file served = {.bytes = stream};
        j2kcuda_image *image = open_image(served_options(&served, 0));
        j2kcuda_request request = region_request(image, (j2kcuda_region){40, 40, 8, 8});
        request.reduce = 1;
        struct job *before = decode(request);
        expect_status(before, J2KCUDA_OK);
        struct job *failing = decode(region_request(image, middle_of_copy(1, 1)));
        expect_status(failing, J2KCUDA_ERROR_CORRUPT);
        expect_image_gives(image, before);
        job_free(failing);
        job_free(before);
        j2kcuda_image_release(image);
        bytes_free(&stream);
    }
}

int main(void)
{
    backend_open(NULL, 1); /* no backend has a part in finding packets */
    lie_in("classic-packet-lengths.j2c", true);
    lie_in("classic-length-markers.j2c", true);
    lie_in("classic-tiles.j2c", true);
    lie_in("ht-tiles.j2c", false);
    RUN(a_tile_that_tlm_leaves_out_keeps_its_own_parameters);
    RUN(a_lie_that_only_the_last_slice_meets_spoils_no_other);
    RUN(damaged_packets_fail_only_the_requests_that_want_them);
    RUN(a_damaged_tile_part_does_not_take_tlm_from_other_tiles);
    j2kcuda_decoder_release(backend.decoder);
    return tap_finish();
}
