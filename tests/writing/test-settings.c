/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What each setting does to a file: its loss, its size, its layout and its boxes. */
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "support/tap.h"
#include "writing/verdicts.h"

#include <math.h>

struct outcome {
    size_t length;
    double squared_error; /* the mean */
};

static struct outcome outcome_of(const struct subject *subject)
{
    struct task *task = encoded(subject);
    struct outcome outcome = {task->file.size, 0};
    if (expect_subject(task, INFINITY)) {
        const j2kcuda_encoding *encoding = &subject->encoding;
        const uint32_t area = encoding->width * encoding->height;
        struct job *job = read_back(task->file, 0);
        for (uint32_t i = 0; i < area * encoding->channel_count; i++) {
            const uint32_t x = i % encoding->width;
            const uint32_t y = i % area / encoding->width;
            outcome.squared_error +=
                pow(job_sample(job, i / area, x, y) - subject_value(subject, i / area, x, y), 2);
        }
        outcome.squared_error /= area * encoding->channel_count;
        job_free(job);
    }
    task_free(task);
    return outcome;
}

static void a_higher_quality_takes_more_bytes_and_loses_less(void)
{
    static const uint32_t qualities[] = {1, 20, 50, 75, 90, 100};
    struct subject *subject = subject_create(80, 60, 3, J2KCUDA_SAMPLE_U8, LANDSCAPE);
    struct outcome last = {0, INFINITY};
    for (size_t i = 0; i < COUNT_OF(qualities); i++) {
        subject->encoding.quality = qualities[i];
        const struct outcome next = outcome_of(subject);
        CHECK(next.length > last.length && next.squared_error < last.squared_error);
        last = next;
    }
    subject_free(subject);
}

/*
 * In noise, every coefficient's error is spread evenly over a step, so its mean square is a twelfth of the
 * step's. That reaches the samples unchanged only if each subband has the right weight.
 */
static void the_step_is_a_part_of_the_range_at_any_number_of_levels(void)
{
    struct subject *subject = subject_create(80, 60, 1, J2KCUDA_SAMPLE_U16, NOISE);
    size_t last_length = SIZE_MAX;
    for (uint32_t levels = 0; levels <= 6; levels++) {
        const double step = 8 << levels;
        subject->encoding.levels = levels;
        subject->encoding.step = (float)(step / 65536);
        const struct outcome outcome = outcome_of(subject);
        if (!CHECK(fabs(outcome.squared_error / (step * step / 12) - 1) < 0.15))
            tap_note("with %u levels and a step of %g it is %g", levels, step, outcome.squared_error);
        CHECK(outcome.length < last_length);
        last_length = outcome.length;
    }
    subject_free(subject);
}

static void a_size_limit_is_met_from_below_within_3_percent(uint32_t channels, j2kcuda_sample_type type)
{
    struct subject *subject = subject_create(160, 120, channels, type, LANDSCAPE);
    subject->encoding.container = channels == 1 ? J2KCUDA_CONTAINER_NONE : J2KCUDA_CONTAINER_JPH;
    subject->encoding.flags = channels == 1 ? 0 : J2KCUDA_WRITE_TLM | J2KCUDA_WRITE_PLT;
    double last_error = INFINITY;
    for (size_t limit = 1000; limit < (backend.fake ? 1001 : 12000); limit = limit * 3 / 2) {
        subject->encoding.size_limit = limit;
        const struct outcome outcome = outcome_of(subject);
        if (!CHECK(outcome.length <= limit && 100 * outcome.length >= 97 * limit))
            tap_note("a limit of %zu gave %zu bytes", limit, outcome.length);
        CHECK(outcome.squared_error < last_error);
        last_error = outcome.squared_error;
    }
    subject_free(subject);
}

/* Sizes jump with the step for such pictures, so only the limit itself is promised. */
static void no_content_exceeds_a_size_limit(void)
{
    struct subject *subjects[CONTENTS];
    struct task *tasks[CONTENTS];
    for (enum content content = 0; content < CONTENTS; content++) {
        subjects[content] = subject_create(33, 30, 1 + content % 3, J2KCUDA_SAMPLE_U8, content);
        subjects[content]->encoding.levels = content % 4;
        subjects[content]->encoding.size_limit = content == CONSTANT ? UINT64_MAX : 250 + 60U * content;
        tasks[content] = encoding_task(subjects[content], content % 2 ? FROM_DEVICE : FROM_HOST);
    }
    (void)tasks_run(tasks, CONTENTS);
    for (enum content content = 0; content < CONTENTS; content++) {
        expect_subject(tasks[content], content == CONSTANT ? 1 : INFINITY);
        CHECK(tasks[content]->file.size <= subjects[content]->encoding.size_limit);
        task_free(tasks[content]);
        subject_free(subjects[content]);
    }
}

static void a_size_limit_that_nothing_meets_tells_the_least_that_would_do(void)
{
    struct subject *subject = subject_create(40, 30, 1, J2KCUDA_SAMPLE_U8, LANDSCAPE);
    subject->encoding.size_limit = 50;
    struct task *task = encoding_task(subject, FROM_HOST);
    task_set_capacity(task, 5000);
    if (expect_failure(run_alone(task), J2KCUDA_ERROR_OUTPUT_TOO_SMALL, "limit") &&
        CHECK(task->file.size > 50)) {
        subject->encoding.size_limit = task->file.size;
        CHECK(outcome_of(subject).length <= task->file.size);
    }
    task_free(task);
    subject_free(subject);
}

static void a_destination_below_the_size_limit_is_told_a_length_that_serves(void)
{
    struct subject *subject = subject_create(40, 30, 1, J2KCUDA_SAMPLE_U8, NOISE);
    subject->encoding.size_limit = 900;
    struct task *task = encoding_task(subject, FROM_HOST);
    task_set_capacity(task, 300);
    if (CHECK_EQUAL(run_alone(task)->status, J2KCUDA_ERROR_OUTPUT_TOO_SMALL)) {
        task_set_capacity(task, task->file.size);
        expect_subject(run_alone(task), INFINITY);
    }
    task_free(task);
    subject_free(subject);
}

static size_t count_tile_parts(struct bytes stream)
{
    size_t count = 0;
    for (size_t part = find_segment(stream, SOT); part; part = next_tile_part(stream, part))
        count++;
    return count;
}

static void tile_parts_start_where_they_are_asked_to(void)
{
    enum {
        BOTH = J2KCUDA_PARTS_BY_RESOLUTION | J2KCUDA_PARTS_BY_COMPONENT
    };
    static const struct {
        j2kcuda_progression order;
        uint32_t flags, parts;
    } cases[] = {{J2KCUDA_PROGRESSION_PCRL, 0, 1},
                 {J2KCUDA_PROGRESSION_RPCL, J2KCUDA_PARTS_BY_RESOLUTION, 4},
                 {J2KCUDA_PROGRESSION_LRCP, J2KCUDA_PARTS_BY_RESOLUTION, 4},
                 {J2KCUDA_PROGRESSION_CPRL, J2KCUDA_PARTS_BY_COMPONENT, 3},
                 {J2KCUDA_PROGRESSION_RLCP, BOTH, 12}};
    struct subject *subject = subject_create(40, 30, 3, J2KCUDA_SAMPLE_U8, QUILTED);
    subject->encoding.levels = 3;
    subject->encoding.tile_width = 24;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        subject->encoding.progression = cases[i].order;
        subject->encoding.flags = cases[i].flags | J2KCUDA_WRITE_TLM;
        struct task *task = encoded(subject);
        if (expect_subject(task, 0))
            CHECK_EQUAL(count_tile_parts(task->file), 2 * cases[i].parts);
        task_free(task);
    }
    subject_free(subject);
}

/* One segment holds 10,921 tile-parts, or 65,532 short packets. */
static void length_markers_go_on_in_further_segments(uint32_t side, uint32_t tile, uint32_t precinct)
{
    struct subject *subject = subject_create(side, side, 1, J2KCUDA_SAMPLE_U8, SPARSE);
    subject->encoding.levels = 0;
    subject->encoding.tile_width = subject->encoding.tile_height = tile;
    subject->encoding.precinct_width = subject->encoding.precinct_height = precinct;
    subject->encoding.flags = J2KCUDA_WRITE_TLM | J2KCUDA_WRITE_PLT;
    struct task *task = encoding_task(subject, FROM_DEVICE);
    expect_subject(run_alone(task), 0);
    task_free(task);
    subject_free(subject);
}

static void dicom_rpcl_meets_its_transfer_syntax(uint32_t width, uint32_t height)
{
    struct subject *subject = subject_create(width, height, 1, J2KCUDA_SAMPLE_I16, SPARSE);
    subject->encoding.levels = 0;
    subject->encoding.quality = 50;
    subject->encoding.container = J2KCUDA_CONTAINER_JPH;
    subject->encoding.progression = J2KCUDA_PROGRESSION_CPRL;
    subject->encoding.flags = J2KCUDA_PARTS_BY_COMPONENT;
    j2kcuda_encoding_set_dicom_rpcl(&subject->encoding);
    struct task *task = encoded(subject);
    if (expect_subject(task, 0)) {
        const j2kcuda_info info = info_of(task->file);
        REQUIRE(info.container == J2KCUDA_CONTAINER_NONE);
        CHECK(info.reversible && info.progression == J2KCUDA_PROGRESSION_RPCL &&
              find_segment(task->file, TLM));
        CHECK(divide_up(width, 1U << info.levels) <= 64 && divide_up(height, 1U << info.levels) <= 64);
        CHECK_EQUAL(count_tile_parts(task->file), info.levels + 1);
    }
    task_free(task);
    subject_free(subject);
}

/* Frees the subject. */
static j2kcuda_info info_after_encoding(struct subject *subject)
{
    subject_paint(subject);
    struct task *task = encoded(subject);
    const j2kcuda_info info = expect_subject(task, 0) ? info_of(task->file) : (j2kcuda_info){0};
    task_free(task);
    subject_free(subject);
    return info;
}

static struct subject *jph_subject(uint32_t channels, j2kcuda_colour_space space)
{
    struct subject *subject = subject_create(9, 7, channels, J2KCUDA_SAMPLE_U8, NOISE);
    subject->encoding.container = J2KCUDA_CONTAINER_JPH;
    subject->encoding.colour_space = space;
    subject->encoding.channels = subject->channels;
    return subject;
}

static void the_colour_space_is_stored_and_decides_the_transform(void)
{
    static const struct {
        uint32_t channels;
        j2kcuda_colour_space given, stored;
        bool is_transformed;
    } cases[] = {{1, J2KCUDA_COLOUR_UNSPECIFIED, J2KCUDA_COLOUR_GREY, false},
                 {2, J2KCUDA_COLOUR_UNSPECIFIED, J2KCUDA_COLOUR_GREY, false},
                 {3, J2KCUDA_COLOUR_UNSPECIFIED, J2KCUDA_COLOUR_SRGB, true},
                 {4, J2KCUDA_COLOUR_SRGB, J2KCUDA_COLOUR_SRGB, true},
                 {3, J2KCUDA_COLOUR_GREY, J2KCUDA_COLOUR_GREY, false},
                 {3, J2KCUDA_COLOUR_SYCC, J2KCUDA_COLOUR_SYCC, false},
                 {4, J2KCUDA_COLOUR_CMYK, J2KCUDA_COLOUR_CMYK, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const j2kcuda_info info = info_after_encoding(jph_subject(cases[i].channels, cases[i].given));
        CHECK_EQUAL(info.colour_space, cases[i].stored);
        CHECK_EQUAL(info.component_transform, cases[i].is_transformed);
    }
}

static void the_transform_can_be_forced_and_is_otherwise_for_like_channels(void)
{
    struct subject *subject = jph_subject(3, J2KCUDA_COLOUR_SYCC);
    subject->encoding.transform = J2KCUDA_TRANSFORM_ON;
    CHECK(info_after_encoding(subject).component_transform);
    subject = jph_subject(3, J2KCUDA_COLOUR_SRGB);
    subject->encoding.transform = J2KCUDA_TRANSFORM_OFF;
    CHECK(!info_after_encoding(subject).component_transform);
    subject = jph_subject(3, J2KCUDA_COLOUR_SRGB);
    subject->channels[2].depth = 7;
    CHECK(!info_after_encoding(subject).component_transform);
}

static void roles_and_the_profile_come_back(j2kcuda_role opacity)
{
    struct bytes profile = bytes_copy(NULL, 70001); /* longer than any marker segment */
    memset(profile.data + 128, 0xFF, profile.size - 128);
    bytes_put(profile, 0, 4, profile.size);
    memcpy(profile.data + 12, "mntrRGB XYZ ", 12);
    memcpy(profile.data + 36, "acsp", 4);
    struct subject *subject = jph_subject(4, J2KCUDA_COLOUR_UNSPECIFIED);
    subject->encoding.icc_profile = profile.data;
    subject->encoding.icc_profile_length = profile.size;
    for (uint32_t c = 0; c < 4; c++) { /* blue comes first */
        subject->channels[c].role = c < 3 ? J2KCUDA_ROLE_COLOUR : opacity;
        subject->channels[c].colour = 3 - c;
    }
    struct task *task = encoded(subject);
    if (expect_subject(task, 0)) {
        j2kcuda_channel channels[4];
        j2kcuda_info info;
        j2kcuda_info_init(&info);
        CHECK_EQUAL(j2kcuda_probe(task->file.data, task->file.size, &info, channels, 4, NULL), J2KCUDA_OK);
        CHECK(info.colour_space == J2KCUDA_COLOUR_ICC && info.icc_profile_length == profile.size &&
              memcmp(info.icc_profile, profile.data, profile.size) == 0);
        for (uint32_t c = 0; c < 4; c++)
            CHECK(channels[c].role == subject->channels[c].role && channels[c].colour == 3 - c);
    }
    task_free(task);
    subject_free(subject);
    bytes_free(&profile);
}

static void the_most_channels_come_back(void)
{
    struct subject *subject = subject_create(2, 1, J2KCUDA_DEFAULT_MAX_COMPONENTS, J2KCUDA_SAMPLE_U8, NOISE);
    subject->encoding.levels = 0;
    CHECK_EQUAL(info_after_encoding(subject).component_count, J2KCUDA_DEFAULT_MAX_COMPONENTS);
}

static void a_picture_may_lie_at_the_far_end_of_the_grid(void)
{
    struct subject *subject = subject_create(21, 13, 1, J2KCUDA_SAMPLE_U8, NOISE);
    subject->encoding.origin_x = UINT32_MAX - 21;
    subject->encoding.origin_y = UINT32_MAX - 13;
    subject->encoding.tile_width = 16;
    subject->encoding.levels = 32;
    CHECK_EQUAL(info_after_encoding(subject).width, 21);
}

static void run_cases(void)
{
    RUN_WITH(a_size_limit_is_met_from_below_within_3_percent, 1, J2KCUDA_SAMPLE_U16);
    RUN(no_content_exceeds_a_size_limit);
    RUN(a_size_limit_that_nothing_meets_tells_the_least_that_would_do);
    RUN(a_destination_below_the_size_limit_is_told_a_length_that_serves);
    RUN(tile_parts_start_where_they_are_asked_to);
    RUN(a_picture_may_lie_at_the_far_end_of_the_grid);
    if (backend.fake) /* the rest differ only in the host's work, or are large */
        return;
    RUN_WITH(a_size_limit_is_met_from_below_within_3_percent, 3, J2KCUDA_SAMPLE_U8);
    RUN(a_higher_quality_takes_more_bytes_and_loses_less);
    RUN(the_step_is_a_part_of_the_range_at_any_number_of_levels);
    RUN_WITH(length_markers_go_on_in_further_segments, 105, 1, 0);
    RUN_WITH(length_markers_go_on_in_further_segments, 514, 0, 2);
    RUN_WITH(dicom_rpcl_meets_its_transfer_syntax, 64, 64);
    RUN_WITH(dicom_rpcl_meets_its_transfer_syntax, 4097, 3);
    RUN_WITH(dicom_rpcl_meets_its_transfer_syntax, 5, 2049);
    RUN(the_colour_space_is_stored_and_decides_the_transform);
    RUN(the_transform_can_be_forced_and_is_otherwise_for_like_channels);
    RUN_WITH(roles_and_the_profile_come_back, J2KCUDA_ROLE_OPACITY);
    RUN_WITH(roles_and_the_profile_come_back, J2KCUDA_ROLE_PREMULTIPLIED_OPACITY);
    RUN(the_most_channels_come_back);
}

int main(void)
{
    on_each_encoder(run_cases);
    return tap_finish();
}
