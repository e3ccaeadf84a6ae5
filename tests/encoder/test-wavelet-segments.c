/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* ATK and DFS segments that the decoder must refuse, by name. */
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "support/tap.h"

#define REVERSIBLE "ht-part2-tiles.j2c"
#define IRREVERSIBLE "ht-part2-low-latency.j2c"

/* Offsets from the marker, in those two. */
enum {
    ATK_FORM = 4,
    ATK_INDEX = 5,
    ATK_STEP_COUNT = 6,
    ATK_FIRST_SHIFT = 7,
    ATK_FIRST_WEIGHT_COUNT = 10,
    ATK_GAIN = 6,
    ATK_FIRST_FLOAT_WEIGHT = 12,
    DFS_COUNT = 6,
    COC_LEVELS = 6,
    COC_WAVELET = 10
};

static const char *name_of(enum marker marker)
{
    return marker == ATK ? "ATK" : "DFS";
}

static void expect_stream_refused(struct bytes stream, j2kcuda_status status, enum marker cause)
{
    expect_refusal(planar_request(stream), status, name_of(cause));
    bytes_free(&stream);
}

static struct bytes with_body(const char *name, enum marker marker, struct bytes body)
{
    struct bytes stream = fixture_load(name);
    remove_segment(&stream, marker);
    add_to_main_header(&stream, marker, body.data, body.size);
    return stream;
}

static struct bytes body_in(const char *name, enum marker marker)
{
    struct bytes stream = fixture_load(name);
    const struct bytes body = segment_body(stream, marker);
    bytes_free(&stream);
    return body;
}

static void try_wrong_fields(void)
{
    static const struct {
        const char *what, *fixture;
        enum marker marker;
        uint32_t offset, size, value;
        j2kcuda_status status;
        enum marker cause;
    } edits[] = {
        {"a kernel that no segment has", REVERSIBLE, COC, COC_WAVELET, 1, 8, J2KCUDA_ERROR_CORRUPT, ATK},
        {"splits that no segment has", REVERSIBLE, COC, COC_LEVELS, 1, 0x84, J2KCUDA_ERROR_CORRUPT, DFS},
        {"a kernel with the 5/3's index", REVERSIBLE, ATK, ATK_INDEX, 1, 1, J2KCUDA_ERROR_CORRUPT, ATK},
        {"more steps than are listed", REVERSIBLE, ATK, ATK_STEP_COUNT, 1, 4, J2KCUDA_ERROR_CORRUPT, ATK},
        {"an infinite gain", IRREVERSIBLE, ATK, ATK_GAIN, 4, 0x7F800000, J2KCUDA_ERROR_CORRUPT, ATK},
        {"a gain of zero", IRREVERSIBLE, ATK, ATK_GAIN, 4, 0, J2KCUDA_ERROR_CORRUPT, ATK},
        {"a weight that is no number", IRREVERSIBLE, ATK, ATK_FIRST_FLOAT_WEIGHT, 4, 0x7FC00000,
         J2KCUDA_ERROR_CORRUPT, ATK},
        {"no splits", REVERSIBLE, DFS, DFS_COUNT, 1, 0, J2KCUDA_ERROR_CORRUPT, DFS},
        {"more splits than are listed", REVERSIBLE, DFS, DFS_COUNT, 1, 5, J2KCUDA_ERROR_CORRUPT, DFS},
        {"filters that are not symmetric", REVERSIBLE, ATK, ATK_FORM, 1, 0x51, J2KCUDA_ERROR_UNSUPPORTED,
         ATK},
        {"a first step on odd samples", REVERSIBLE, ATK, ATK_FORM, 1, 0x79, J2KCUDA_ERROR_UNSUPPORTED, ATK},
        {"ends that are not mirrored", REVERSIBLE, ATK, ATK_FORM, 1, 0x19, J2KCUDA_ERROR_UNSUPPORTED, ATK},
        {"weights of 128 bits", IRREVERSIBLE, ATK, ATK_FORM, 1, 0x4C, J2KCUDA_ERROR_UNSUPPORTED, ATK},
        {"two weights in a step", REVERSIBLE, ATK, ATK_FIRST_WEIGHT_COUNT, 1, 2, J2KCUDA_ERROR_UNSUPPORTED,
         ATK},
        {"a shift of 64 bits", REVERSIBLE, ATK, ATK_FIRST_SHIFT, 1, 64, J2KCUDA_ERROR_CORRUPT, ATK},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        tap_begin("%s", edits[i].what);
        struct bytes stream = fixture_load(edits[i].fixture);
        set_field(stream, edits[i].marker, edits[i].offset, edits[i].size, edits[i].value);
        expect_stream_refused(stream, edits[i].status, edits[i].cause);
        tap_end();
    }
}

static void a_missing_segment_is_corrupt(enum marker marker)
{
    struct bytes stream = fixture_load(REVERSIBLE);
    remove_segment(&stream, marker);
    expect_stream_refused(stream, J2KCUDA_ERROR_CORRUPT, marker);
}

static void a_segment_cut_anywhere_is_corrupt(const char *name, enum marker marker)
{
    struct bytes body = body_in(name, marker);
    for (size_t size = 0; size < body.size && !tap_failures(); size++) {
        expect_stream_refused(with_body(name, marker, (struct bytes){body.data, size}), J2KCUDA_ERROR_CORRUPT,
                              marker);
        if (tap_failures())
            tap_fail("that was with %zu bytes", size);
    }
    bytes_free(&body);
}

static void a_segment_in_a_tile_header_is_unsupported(enum marker marker)
{
    struct bytes stream = fixture_load(REVERSIBLE);
    struct bytes body = segment_body(stream, marker);
    add_to_tile_header(&stream, last_tile_part(stream), marker, body.data, body.size);
    expect_stream_refused(stream, J2KCUDA_ERROR_UNSUPPORTED, marker);
    bytes_free(&body);
}

static void nine_steps_are_unsupported(void)
{
    struct bytes body = bytes_copy(LITERAL("\x59\x07\x09"));
    for (int step = 0; step < 9; step++)
        bytes_append(&body, LITERAL("\x02\x00\x02\x01\x00\x01"));
    expect_stream_refused(with_body(REVERSIBLE, ATK, body), J2KCUDA_ERROR_UNSUPPORTED, ATK);
    bytes_free(&body);
}

static void derived_steps_with_splits_are_unsupported(void)
{
    struct bytes body = bytes_copy(LITERAL("\x41\x58\x00"));
    expect_stream_refused(with_body(IRREVERSIBLE, QCD, body), J2KCUDA_ERROR_UNSUPPORTED, DFS);
    bytes_free(&body);
}

static void run_cases(void)
{
    static const enum marker markers[] = {ATK, DFS};
    try_wrong_fields();
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        RUN_WITH(a_missing_segment_is_corrupt, markers[i]);
        RUN_WITH(a_segment_cut_anywhere_is_corrupt, REVERSIBLE, markers[i]);
        RUN_WITH(a_segment_in_a_tile_header_is_unsupported, markers[i]);
    }
    RUN_WITH(a_segment_cut_anywhere_is_corrupt, IRREVERSIBLE, ATK);
    RUN(nine_steps_are_unsupported);
    RUN(derived_steps_with_splits_are_unsupported);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
