/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A cut file that has every packet that a request wants is a plain success. */
#include "fixtures/random.h"
#include "htj2k/lengths.h"
#include "htj2k/opened.h"
#include "support/tap.h"

enum {
    STAGES = 3
};

/* A fixture of one tile, each of whose three parts adds a resolution or a layer. */
struct stages {
    const char *name;
    struct bytes stream;
    struct job *wanted[STAGES];
    size_t ends[STAGES]; /* of the packets that each one wants */
};

static j2kcuda_request cut_request(const struct job *wanted, struct bytes cut, uint32_t flags)
{
    j2kcuda_request request = wanted->request;
    request.bytes = cut.data;
    request.length = cut.size;
    request.flags = flags;
    return request;
}

static struct job *decode_stage(const struct stages *stages, size_t stage, struct bytes cut, uint32_t flags)
{
    struct job *job = decode(cut_request(stages->wanted[stage], cut, flags));
    if (cut.size < stages->ends[stage])
        expect_status(job, flags ? J2KCUDA_PARTIAL : J2KCUDA_ERROR_TRUNCATED);
    else if (expect_status(job, J2KCUDA_OK))
        expect_same_bytes(job, stages->wanted[stage]);
    return job;
}

static void try_cut(const struct stages *stages, size_t length, uint64_t *random)
{
    static const uint8_t orders[][STAGES] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                             {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    struct served_file served = {.bytes = bytes_copy(stages->stream.data, length)};
    const j2kcuda_image_options ways[] = {memory_options(served.bytes, TINY_GAP),
                                          served_options(&served, TINY_GAP), served_options(&served, 0)};
    j2kcuda_image *image = open_image(ways[length % COUNT_OF(ways)]);
    const uint8_t *order = orders[random_next(random) % COUNT_OF(orders)];
    for (size_t i = 0; i < STAGES; i++) {
        const uint32_t flags = random_between(random, 0, 3) ? 0 : J2KCUDA_ACCEPT_PARTIAL;
        struct job *job = decode_stage(stages, order[i], served.bytes, flags);
        expect_image_gives(image, job);
        job_free(job);
    }
    if (tap_failures())
        tap_fail("that was at %zu of %zu bytes", length, stages->stream.size);
    j2kcuda_image_release(image);
    bytes_free(&served.bytes);
}

/* The emulated kernels are slow, and the same whatever the cut. */
static bool is_worth_trying(const struct stages *stages, size_t length)
{
    for (size_t i = 0; i < STAGES; i++)
        if (length + 1 >= stages->ends[i] && length <= stages->ends[i] + 1)
            return true;
    return !backend.driver;
}

static void find_ends(struct stages *stages)
{
    size_t part = find_segment(stages->stream, SOT);
    for (size_t i = 0; i < STAGES; i++, part = next_tile_part(stages->stream, part))
        stages->ends[i] = tile_part_end(stages->stream, part);
}

/* The same packets in one part, whose length is then 0. */
static void join_stages(struct stages *stages)
{
    size_t later[STAGES] = {0}; /* the bytes of packets after each stage */
    size_t part = find_segment(stages->stream, SOT);
    for (size_t i = 0; i < STAGES; i++, part = next_tile_part(stages->stream, part))
        for (size_t earlier = 0; earlier < i; earlier++)
            later[earlier] += stages->ends[i] - tile_part_body(stages->stream, part);
    join_tile_parts(&stages->stream);
    for (size_t i = 0; i < STAGES; i++)
        stages->ends[i] = stages->stream.size - 2 - later[i];
}

static void cut_at_every_length(const struct stages *stages, const char *form)
{
    tap_begin("%s, %s", stages->name, form);
    uint64_t random = 0;
    for (size_t length = find_segment(stages->stream, SOT) + 2; length <= stages->stream.size; length++)
        if (is_worth_trying(stages, length) && !tap_failures())
            try_cut(stages, length, &random);
    tap_end();
}

static void cut_fixture(const char *name, bool is_by_layers, bool has_length)
{
    struct stages stages = {.name = name, .stream = fixture_load(name)};
    tap_begin("%s, uncut", name);
    for (uint32_t i = 0; i < STAGES; i++) {
        j2kcuda_request request = fixture_request(name);
        request.layers = is_by_layers ? (i + 1) % STAGES : 0;
        request.reduce = is_by_layers ? 0 : STAGES - 1 - i;
        stages.wanted[i] = decode(request);
        expect_fixture(stages.wanted[i], name);
    }
    tap_end();
    find_ends(&stages);
    cut_at_every_length(&stages, "in three parts");
    join_stages(&stages);
    if (!has_length)
        bytes_put(stages.stream, find_segment(stages.stream, SOT) + SOT_LENGTH, 4, 0);
    cut_at_every_length(&stages, has_length ? "in one part" : "in one part of length 0");
    jobs_free(stages.wanted, STAGES);
    bytes_free(&stages.stream);
}

static void run_cases(void)
{
    cut_fixture("ht-resolution-parts.j2c", false, true);
    cut_fixture("classic-packet-lengths.j2c", false, false);
    cut_fixture("classic-layers.j2c", true, true);
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
