/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/wavelet_segments.h"

#include <math.h>

#define FIRST_OWN_FILTER 2U /* after 9/7 and 5/3 */
#define MAX_STEP_SHIFT 63U

/* The 16 bits that start ATK, above its index. */
enum atk_style {
    ATK_TYPE_SHIFT = 8,
    ATK_SYMMETRIC = 0x0800,
    ATK_REVERSIBLE = 0x1000,
    ATK_ODD_FIRST = 0x2000,
    ATK_MIRRORED = 0x4000
};

enum atk_type {
    ATK_INT8,
    ATK_INT16,
    ATK_FLOAT,
    ATK_DOUBLE
};

enum dfs_type {
    DFS_NEITHER,
    DFS_BOTH,
    DFS_HORIZONTAL,
    DFS_VERTICAL
};

const struct general_filter *j2kcuda_part1_filter(enum sample_type type)
{
    static const struct general_filter filters[] = {
        [INTEGER_SAMPLES] = {{{1, 2, 2}, {-1, 1, 1}}, 1, 2, INTEGER_SAMPLES},
        [FLOAT_SAMPLES] = {
            {{.weight = DELTA_9_7}, {.weight = GAMMA_9_7}, {.weight = BETA_9_7}, {.weight = ALPHA_9_7}},
            GAIN_9_7,
            4,
            FLOAT_SAMPLES}};
    return &filters[type];
}

static size_t coefficient_size(enum atk_type type)
{
    return (size_t)1 << type;
}

static double take_coefficient(struct span *body, enum atk_type type)
{
    switch (type) {
    case ATK_INT8:
        return (int8_t)span_byte(body);
    case ATK_INT16:
        return (int16_t)span_number(body, 2);
    case ATK_FLOAT:
        return (double)bits_float(span_number(body, 4));
    default:
        break;
    }
    const uint64_t high = span_number(body, 4);
    return bits_double(high << 32 | span_number(body, 4));
}

static j2kcuda_status read_steps(struct segment *segment, enum atk_type type, struct general_filter *filter,
                                 j2kcuda_error *error)
{
    struct span *body = &segment->body;
    const bool is_reversible = filter->sample_type == INTEGER_SAMPLES;
    /* Writers differ on whether an 8-bit filter's offsets take one byte or two, so the length decides. */
    const enum atk_type offset_type =
        type == ATK_INT8 && body->length == 4U * (size_t)filter->step_count ? ATK_INT8 : ATK_INT16;
    const size_t step_bytes =
        (is_reversible ? 1U + coefficient_size(offset_type) : 0U) + 1U + coefficient_size(type);
    for (struct lifting_step *step = filter->steps; step < filter->steps + filter->step_count; step++) {
        if (body->length < step_bytes)
            return j2kcuda_malformed("ATK", "is too short", segment, error);
        step->shift = is_reversible ? span_byte(body) : 0U;
        step->offset = is_reversible ? (int32_t)take_coefficient(body, offset_type) : 0;
        if (span_byte(body) != 1)
            return FAIL(error, UNSUPPORTED,
                        "a wavelet kernel (ATK) without exactly one weight to each step is not supported");
        step->weight = take_coefficient(body, type);
        if (!isfinite(step->weight) || step->shift > MAX_STEP_SHIFT)
            return j2kcuda_malformed("ATK", "has an impossible weight or shift", segment, error);
    }
    return J2KCUDA_OK;
}

static j2kcuda_status read_filter(struct segment *segment, uint32_t style, struct general_filter *filter,
                                  j2kcuda_error *error)
{
    struct span *body = &segment->body;
    const bool is_reversible = style & ATK_REVERSIBLE;
    const enum atk_type type = (enum atk_type)(style >> ATK_TYPE_SHIFT & 7U);
    if ((style & (ATK_SYMMETRIC | ATK_ODD_FIRST | ATK_MIRRORED)) != (ATK_SYMMETRIC | ATK_MIRRORED))
        return FAIL(
            error, UNSUPPORTED,
            "a wavelet kernel (ATK) is supported only if it is symmetric, is mirrored at the ends, and "
            "starts with the even samples");
    if (type > (is_reversible ? ATK_INT16 : ATK_DOUBLE))
        return FAIL(error, UNSUPPORTED, "a wavelet kernel (ATK) with weights of type %u is not supported",
                    type);
    if (body->length < (is_reversible ? 0U : coefficient_size(type)) + 1U)
        return j2kcuda_malformed("ATK", "is too short", segment, error);
    filter->sample_type = is_reversible ? INTEGER_SAMPLES : FLOAT_SAMPLES;
    filter->low_pass_gain = is_reversible ? 1.0 : take_coefficient(body, type);
    filter->step_count = span_byte(body);
    if (!isnormal(filter->low_pass_gain))
        return j2kcuda_malformed("ATK", "has an impossible gain", segment, error);
    if (filter->step_count == 0 || filter->step_count > MAX_GENERAL_STEPS)
        return FAIL(error, UNSUPPORTED,
                    "a wavelet kernel (ATK) of %u steps is not supported, only of 1 to %u",
                    filter->step_count, MAX_GENERAL_STEPS);
    return read_steps(segment, type, filter, error);
}

static j2kcuda_status read_atk(struct wavelet_segments *segments, struct segment *segment,
                               struct arena *arena, j2kcuda_error *error)
{
    const uint32_t style = span_number(&segment->body, 2);
    const uint32_t index = style % FILTER_INDICES;
    if (index < FIRST_OWN_FILTER)
        return j2kcuda_malformed("ATK", "has the index of a Part 1 wavelet", segment, error);
    struct general_filter *filter = ARENA_ZEROED(arena, struct general_filter, 1);
    segments->filters[index] = filter;
    return filter ? read_filter(segment, style, filter, error) : OUT_OF_MEMORY(error);
}

/* If there are too few types, the last goes on, as in OpenJPH. */
static j2kcuda_status read_dfs(struct wavelet_segments *segments, struct segment *segment,
                               struct arena *arena, j2kcuda_error *error)
{
    struct span *body = &segment->body;
    const uint32_t index = span_number(body, 2);
    const uint32_t count = span_byte(body);
    if (count == 0 || body->length < divide_up64(count, 4))
        return j2kcuda_malformed("DFS", "is too short", segment, error);
    struct decomposition *decomposition = ARENA_ZEROED(arena, struct decomposition, 1);
    if (!decomposition)
        return OUT_OF_MEMORY(error);
    for (uint32_t level = 0; level < MAX_LEVELS; level++) {
        const uint32_t place = min_u32(level, count - 1U);
        const enum dfs_type type = (enum dfs_type)(body->data[place / 4U] >> (6U - place % 4U * 2U) & 3U);
        decomposition->unsplit_x |= type == DFS_NEITHER || type == DFS_VERTICAL ? 1U << level : 0U;
        decomposition->unsplit_y |= type == DFS_NEITHER || type == DFS_HORIZONTAL ? 1U << level : 0U;
    }
    if (index < DECOMPOSITION_INDICES) /* no COC can name a higher one */
        segments->decompositions[index] = decomposition;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_wavelet_segment(struct wavelet_segments **segments, struct segment segment,
                                            struct arena *arena, j2kcuda_error *error)
{
    const bool is_atk = segment.marker == MARKER_ATK;
    if (segment.body.length < 3)
        return j2kcuda_malformed(is_atk ? "ATK" : "DFS", "is too short", &segment, error);
    if (!*segments)
        *segments = ARENA_ZEROED(arena, struct wavelet_segments, 1);
    if (!*segments)
        return OUT_OF_MEMORY(error);
    return is_atk ? read_atk(*segments, &segment, arena, error) : read_dfs(*segments, &segment, arena, error);
}
