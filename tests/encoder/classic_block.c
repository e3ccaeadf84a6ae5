/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/classic_block.h"

#include "cleanup/encoder.h"
#include "encoder/mq_encoder.h"

#include <stdlib.h>
#include <string.h>

enum pass {
    CLEANUP,
    SIGNIFICANCE,
    REFINEMENT
};

enum {
    HL = 1,
    HH = 3,
    STRIPE = 4,
    NO_PLANE = 0xFF
};

struct coder {
    const int64_t *samples;
    int width, height;
    uint32_t orientation;
    uint32_t plane;
    struct mq_encoder mq;
    int8_t signs[MAX_BLOCK_SAMPLES]; /* 0 until a sample is significant */
    uint8_t last_planes[MAX_BLOCK_SAMPLES];
};

static int sign_at(const struct coder *coder, int x, int y)
{
    return x >= 0 && y >= 0 && x < coder->width && y < coder->height ? coder->signs[y * coder->width + x] : 0;
}

/* How many of the two neighbours on that line are significant. */
static uint32_t pair_count(const struct coder *coder, int x, int y, int dx, int dy)
{
    return (uint32_t)(abs(sign_at(coder, x - dx, y - dy)) + abs(sign_at(coder, x + dx, y + dy)));
}

static uint32_t significance_context(const struct coder *coder, int x, int y)
{
    static const uint8_t by_sides[3][3][3] = {{{0, 1, 2}, {3, 3, 3}, {4, 4, 4}},
                                              {{5, 6, 6}, {7, 7, 7}, {7, 7, 7}},
                                              {{8, 8, 8}, {8, 8, 8}, {8, 8, 8}}};
    static const uint8_t by_corners[5][3] = {{0, 1, 2}, {3, 4, 5}, {6, 7, 7}, {8, 8, 8}, {8, 8, 8}};
    const int turned = coder->orientation == HL;
    const uint32_t along = pair_count(coder, x, y, !turned, turned);
    const uint32_t across = pair_count(coder, x, y, turned, !turned);
    const uint32_t corners = pair_count(coder, x, y, 1, 1) + pair_count(coder, x, y, 1, -1);
    return coder->orientation == HH ? by_corners[corners][along + across < 2 ? along + across : 2]
                                    : by_sides[along][across][corners < 2 ? corners : 2];
}

/* The magnitude down to the present plane. */
static int64_t upper_bits(const struct coder *coder, int x, int y)
{
    return llabs(coder->samples[y * coder->width + x]) >> coder->plane;
}

static void put_sign(struct coder *coder, int x, int y)
{
    const int beside = sign_at(coder, x - 1, y) + sign_at(coder, x + 1, y);
    const int around = sign_at(coder, x, y - 1) + sign_at(coder, x, y + 1);
    const int hint = 3 * ((beside > 0) - (beside < 0)) + (around > 0) - (around < 0);
    const bool is_negative = coder->samples[y * coder->width + x] < 0;
    mq_put(&coder->mq, SIGN_CONTEXT + (uint32_t)abs(hint), is_negative != (hint < 0));
    coder->signs[y * coder->width + x] = is_negative ? -1 : 1;
    coder->last_planes[y * coder->width + x] = (uint8_t)coder->plane;
}

static void put_sample(struct coder *coder, enum pass pass, int x, int y)
{
    uint8_t *last_plane = &coder->last_planes[y * coder->width + x];
    if (*last_plane == coder->plane || (sign_at(coder, x, y) != 0) != (pass == REFINEMENT))
        return;
    const int64_t bits = upper_bits(coder, x, y);
    if (pass == REFINEMENT) {
        mq_put(&coder->mq, REFINEMENT_CONTEXT + (bits > 3 ? 2U : significance_context(coder, x, y) != 0),
               bits & 1);
    } else {
        const uint32_t context = significance_context(coder, x, y);
        if (pass == SIGNIFICANCE && context == 0)
            return;
        mq_put(&coder->mq, context, bits);
        if (bits)
            put_sign(coder, x, y);
    }
    *last_plane = (uint8_t)coder->plane;
}

/* Returns how many of the column's rows that dealt with. */
static int put_run(struct coder *coder, int x, int top)
{
    for (int y = top; y < top + STRIPE; y++)
        if (y >= coder->height || sign_at(coder, x, y) || significance_context(coder, x, y))
            return 0;
    int zeros = 0;
    while (zeros < STRIPE && !upper_bits(coder, x, top + zeros))
        zeros++;
    mq_put(&coder->mq, RUN_CONTEXT, zeros < STRIPE);
    if (zeros == STRIPE)
        return STRIPE;
    mq_put(&coder->mq, UNIFORM_CONTEXT, zeros / 2);
    mq_put(&coder->mq, UNIFORM_CONTEXT, zeros % 2);
    put_sign(coder, x, top + zeros);
    return zeros + 1;
}

static void put_pass(struct coder *coder, enum pass pass)
{
    for (int top = 0; top < coder->height; top += STRIPE)
        for (int x = 0; x < coder->width; x++)
            for (int y = top + (pass == CLEANUP ? put_run(coder, x, top) : 0);
                 y < top + STRIPE && y < coder->height; y++)
                put_sample(coder, pass, x, y);
}

void encode_classic_block(j2kcuda_cleanup_job *job, uint32_t orientation, const int64_t *samples,
                          uint8_t *bytes, int64_t *expected)
{
    struct coder coder = {.samples = samples,
                          .width = job->width,
                          .height = job->height,
                          .orientation = orientation,
                          .plane = job->bit_planes + job->roi_shift - 1U - job->skipped_planes,
                          .mq = mq_begin(bytes)};
    memset(coder.last_planes, NO_PLANE, sizeof coder.last_planes);
    for (uint32_t pass = 0; pass < job->passes; pass++) {
        coder.plane -= pass % 3 == SIGNIFICANCE;
        put_pass(&coder, (enum pass)(pass % 3));
    }
    job->length = mq_end(&coder.mq);
    for (int i = 0; i < job->width * job->height; i++)
        expected[i] = coder.signs[i] ? reconstruct(job, samples[i], coder.last_planes[i]) : 0;
}
