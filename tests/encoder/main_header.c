/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/main_header.h"

#include "htj2k/edit.h"
#include "htj2k/synthetic.h"

enum {
    FIRST_ATK_INDEX = 2,
    DFS_INDEX = 3,
    HAS_PRECINCTS = 1
};

static struct bytes image_body(const struct picture *picture, const struct component *components)
{
    const struct recipe *recipe = components->recipe;
    const uint32_t fields[] = {picture->x0 + picture->width,
                               picture->y0 + picture->height,
                               picture->x0,
                               picture->y0,
                               recipe->tile_size[ACROSS],
                               recipe->tile_size[DOWN],
                               recipe->tile_origin[ACROSS],
                               recipe->tile_origin[DOWN]};
    struct bytes body = {0};
    bytes_append_number(&body, 2,
                        (recipe->is_classic ? 0 : 0x4000U) | (recipe->split_count ? 0x8020U : 0) |
                            (recipe->wavelet.index >= FIRST_ATK_INDEX ? 0x8080U : 0));
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        bytes_append_number(&body, 4, fields[i]);
    bytes_append_number(&body, 2, picture->components);
    for (const struct component *component = components; component < components + picture->components;
         component++) {
        bytes_append_number(&body, 1, (picture->is_signed ? 0x80 : 0) | (component->depth - 1));
        bytes_append_number(&body, 2, component->subsampling[ACROSS] << 8 | component->subsampling[DOWN]);
    }
    return body;
}

/* Appends what COD and COC share. */
static struct bytes with_coding_style(struct bytes body, const struct recipe *recipe, uint32_t levels_byte)
{
    const uint8_t fields[] = {(uint8_t)levels_byte, (uint8_t)(recipe->log_block[ACROSS] - 2),
                              (uint8_t)(recipe->log_block[DOWN] - 2),
                              recipe->is_classic ? STYLE_CLASSIC : STYLE_HT, (uint8_t)recipe->wavelet.index};
    bytes_append(&body, fields, sizeof fields);
    for (uint32_t r = 0; r <= recipe->levels; r++)
        bytes_append_number(&body, 1,
                            log_precinct_at(recipe, r, DOWN) << 4 | log_precinct_at(recipe, r, ACROSS));
    return body;
}

/* Of QCD for the first component, else of QCC. */
static struct bytes steps_body(const struct component *component)
{
    const bool is_reversible = component->recipe->wavelet.is_reversible;
    struct bytes body = {0};
    bytes_append_number(&body, component->index > 0, component->index);
    bytes_append_number(&body, 1, component->guard_bits << 5 | (is_reversible ? 0 : 2));
    for (const struct band *band = component->bands; band < component->bands + component->band_count; band++)
        bytes_append_number(&body, is_reversible ? 1 : 2,
                            is_reversible ? band->exponent << 3 : band->exponent << 11 | band->mantissa);
    return body;
}

static struct bytes splits_body(const struct recipe *recipe)
{
    struct bytes body = {0};
    bytes_append_number(&body, 3, DFS_INDEX << 8 | recipe->split_count);
    bytes_append(&body, NULL, divide_up(recipe->split_count, 4));
    for (uint32_t i = 0; i < recipe->split_count; i++)
        body.data[3 + i / 4] |= (uint8_t)(recipe->splits[i] << (6 - i % 4 * 2));
    return body;
}

static void append_weight(struct bytes *body, enum weight_type type, double weight)
{
    const union {
        float value;
        uint32_t bits;
    } narrow = {(float)weight};
    const union {
        double value;
        uint64_t bits;
    } wide = {weight};
    const uint64_t bits = type == WEIGHT_FLOAT ? narrow.bits : wide.bits;
    bytes_append_number(body, (size_t)1 << type, type < WEIGHT_FLOAT ? (uint64_t)(int64_t)weight : bits);
}

static struct bytes wavelet_body(const struct wavelet *wavelet)
{
    enum {
        SYMMETRIC_AND_MIRRORED = 0x4800,
        REVERSIBLE = 0x1000
    };
    struct bytes body = {0};
    bytes_append_number(&body, 2,
                        SYMMETRIC_AND_MIRRORED | (wavelet->is_reversible ? REVERSIBLE : 0U) |
                            wavelet->type << 8 | wavelet->index);
    if (!wavelet->is_reversible)
        append_weight(&body, wavelet->type, wavelet->gain);
    bytes_append_number(&body, 1, wavelet->step_count);
    for (const struct lifting_step *step = wavelet->steps; step < wavelet->steps + wavelet->step_count;
         step++) {
        if (wavelet->is_reversible) {
            bytes_append_number(&body, 1, step->shift);
            append_weight(&body, wavelet->has_short_offsets ? WEIGHT_INT8 : WEIGHT_INT16, step->offset);
        }
        bytes_append_number(&body, 1, 1);
        append_weight(&body, wavelet->type, step->weight);
    }
    return body;
}

static void append_component(struct bytes *header, const struct component *component)
{
    const struct recipe *recipe = component->recipe;
    const uint8_t style[] = {(uint8_t)component->index, HAS_PRECINCTS};
    const uint8_t region[] = {(uint8_t)component->index, 0, (uint8_t)component->roi_shift};
    if (recipe->split_count && (component->index == 0 || !recipe->splits_only_first))
        append_segment(header, COC,
                       with_coding_style(bytes_copy(style, sizeof style), recipe, 0x80 | DFS_INDEX));
    append_segment(header, component->index ? QCC : QCD, steps_body(component));
    if (component->roi_shift)
        append_segment(header, RGN, bytes_copy(region, sizeof region));
}

struct bytes main_header(const struct picture *picture, const struct component *components)
{
    const struct recipe *recipe = components->recipe;
    const uint8_t style[] = {HAS_PRECINCTS, (uint8_t)recipe->order, 0, 1, recipe->transforms_colour};
    struct bytes header = {0};
    bytes_append_number(&header, 2, SOC);
    append_segment(&header, SIZ, image_body(picture, components));
    if (!recipe->is_classic) /* permits RGN, the irreversible path and any magnitude */
        append_segment(&header, CAP, bytes_copy(LITERAL("\x00\x02\x00\x00\x10\x3F")));
    append_segment(&header, COD, with_coding_style(bytes_copy(style, sizeof style), recipe, recipe->levels));
    for (uint32_t c = 0; c < picture->components; c++)
        append_component(&header, &components[c]);
    if (recipe->split_count)
        append_segment(&header, DFS, splits_body(recipe));
    if (recipe->wavelet.index >= FIRST_ATK_INDEX)
        append_segment(&header, ATK, wavelet_body(&recipe->wavelet));
    return header;
}
