/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * A region of interest's shift, added to a stream that had none, moves every block up by that many planes and
 * puts every coefficient in the region. So the picture stays, and blocks of any style become wide.
 */
#include "htj2k/edit.h"
#include "htj2k/expect.h"
#include "support/tap.h"

enum {
    LEAST_WIDE_PLANES = 32,
    MOST_PLANES = 62
};

static uint32_t most_planes(struct bytes stream)
{
    struct bytes body = segment_body(stream, QCD);
    const size_t entry_size = body.data[0] % 32 ? 2 : 1;
    uint32_t exponent = 0;
    for (size_t at = 1; at < body.size; at += entry_size)
        exponent = body.data[at] / 8U > exponent ? body.data[at] / 8U : exponent;
    const uint32_t planes = body.data[0] / 32U + exponent - 1;
    bytes_free(&body);
    return planes;
}

/* Only the last component is raised, so that wide blocks meet others in the colour transform. */
static struct bytes raised_to(const char *name, uint32_t planes)
{
    struct bytes stream = fixture_load(name);
    const uint8_t region[] = {(uint8_t)(fixture_named(name)->picture.components - 1), 0,
                              (uint8_t)(planes - most_planes(stream))};
    add_to_main_header(&stream, RGN, region, sizeof region);
    return stream;
}

static void try_planes(const struct reference *part, uint32_t planes)
{
    struct bytes stream = raised_to(part->fixture, planes);
    j2kcuda_request request = planar_request(stream);
    request.reduce = part->reduce;
    request.layers = part->layers;
    request.flags = J2KCUDA_STRICT;
    struct job *job = decode(request);
    if (!expect_fixture(job, part->fixture))
        tap_fail("with %u planes", planes);
    job_free(job);
    bytes_free(&stream);
}

static void more_planes_are_refused(const char *name)
{
    struct bytes stream = raised_to(name, MOST_PLANES + 1);
    expect_refusal(planar_request(stream), J2KCUDA_ERROR_UNSUPPORTED, "63 bit planes");
    bytes_free(&stream);
}

static void run_cases(void)
{
    static const struct reference parts[] = {
        {.fixture = "classic-bypass.j2c"},
        {.fixture = "classic-bypass.j2c", .layers = 2},
        {.fixture = "classic-reset.j2c"},
        {.fixture = "classic-terminate.j2c"},
        {.fixture = "classic-causal.j2c"},
        {.fixture = "classic-predictable-bypass.j2c"},
        {.fixture = "classic-all-styles.j2c"},
        {.fixture = "classic-blocks-1024x4.j2c"},
        {.fixture = "classic-blocks-4x1024.j2c"},
        {.fixture = "classic-styles-64x64.j2c", .layers = 1},
        {.fixture = "classic-tiles.j2c", .reduce = 1, .layers = 1},
        {.fixture = "classic-lossy-rgb.j2c"},
        {.fixture = "ht-blocks-1024x4.j2c"},
        {.fixture = "ht-blocks-4x1024.j2c"},
        {.fixture = "ht-rgb.j2c", .reduce = 1},
        {.fixture = "ht-lossy-rgb.j2c"},
    };
    for (const struct reference *part = parts; part < parts + COUNT_OF(parts); part++) {
        tap_begin("%s, reduce %u, layers %u", part->fixture, part->reduce, part->layers);
        try_planes(part, LEAST_WIDE_PLANES);
        try_planes(part, MOST_PLANES);
        tap_end();
    }
    RUN_WITH(more_planes_are_refused, "ht-tiny.j2c");
    RUN_WITH(more_planes_are_refused, "classic-tiny.j2c");
}

int main(void)
{
    on_each_backend(run_cases);
    return tap_finish();
}
