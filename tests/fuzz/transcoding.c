/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Any bytes as a file to transcode. What is written must give its source's samples, in a true layout. */
#include "fixtures/catalogue.h"
#include "fixtures/random.h"
#include "fuzz/targets.h"
#include "htj2k/variants.h"
#include "support/tap.h"
#include "writing/verdicts.h"

enum {
    OPTION_BYTES = 4,
    FIRST_CAPACITY = 3000
};

/* Work within the default limits can take a minute under the sanitizers. */
static const j2kcuda_encoder_options limits = {
    .threads = 1, .max_samples = 1 << 17, .max_blocks = 1 << 13, .max_packets = 1 << 14};

static j2kcuda_transcoding choose_options(struct bytes file)
{
    j2kcuda_transcoding transcoding = transcoding_of(file);
    uint64_t random = file.size >= OPTION_BYTES ? bytes_get(file, file.size - OPTION_BYTES, OPTION_BYTES) : 0;
    transcoding.boxes = (j2kcuda_boxes)random_between(&random, 0, J2KCUDA_BOXES_NEVER);
    transcoding.sets_progression = one_in(&random, 2);
    transcoding.progression = (j2kcuda_progression)random_between(&random, 0, J2KCUDA_PROGRESSION_CPRL);
    transcoding.flags = random_between(&random, 0, one_in(&random, 4) ? 15 : 3);
    transcoding.is_strict = one_in(&random, 3);
    transcoding.capacity = FIRST_CAPACITY;
    return transcoding;
}

static void check_result(const struct task *task)
{
    size_t bound = 0;
    if (task->status != J2KCUDA_OK) {
        CHECK(task->status != J2KCUDA_ERROR_INTERNAL && task->status != J2KCUDA_ERROR_OUTPUT_TOO_SMALL);
        expect_failure(task, task->status, "");
        return;
    }
    expect_transcoded(task);
    CHECK_EQUAL(j2kcuda_transcoding_bound(&task->transcoding, &bound, NULL), J2KCUDA_OK);
    CHECK(task->file.size <= bound);
}

void fuzz_transcoding(const uint8_t *data, size_t size)
{
    struct bytes file = bytes_copy(data, size);
    j2kcuda_encoder *encoder = backend_encoder(limits);
    struct task *task = run_with(encoder, transcoding_task(choose_options(file)));
    if (task->status == J2KCUDA_ERROR_OUTPUT_TOO_SMALL) {
        task_set_capacity(task, task->file.size);
        CHECK_EQUAL(run_with(encoder, task)->file.size, task_capacity(task));
    }
    check_result(task);
    task_free(task);
    j2kcuda_encoder_release(encoder);
    bytes_free(&file);
}

static size_t variants_to_pass;
static struct bytes chosen_variant;

static void choose_variant(const char *fixture, const char *description, void (*edit)(struct bytes *))
{
    (void)description;
    if (strncmp(fixture, LITERAL("classic")) != 0 || variants_to_pass-- != 0)
        return;
    chosen_variant = fixture_load(fixture);
    edit(&chosen_variant);
}

/* No fixture has packed headers, comments in its tiles or tile-header parameters, but its variants do. */
struct bytes transcoding_seed(size_t index)
{
    variants_to_pass = index;
    chosen_variant = (struct bytes){0};
    try_variants(choose_variant);
    return chosen_variant.data ? chosen_variant : file_seed(variants_to_pass);
}
