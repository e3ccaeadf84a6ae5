/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/from_pixels.h"

#include "codestream/box_writer.h"
#include "codestream/geometry.h"
#include "codestream/segment_writer.h"
#include "encode/steps.h"

struct header_facts {
    const struct picture *picture;
    uint8_t *steps; /* the entries of each component */
    size_t step_bytes;
    struct capabilities capabilities;
    bool has_floats;
};

static struct span steps_of(const struct header_facts *facts, uint32_t component)
{
    return (struct span){facts->steps + component * facts->step_bytes, facts->step_bytes};
}

static uint32_t guard_bits(const j2kcuda_encoding *encoding)
{
    return is_lossless(encoding) ? REVERSIBLE_GUARD_BITS : IRREVERSIBLE_GUARD_BITS;
}

static j2kcuda_status gather_facts(struct header_facts *facts, struct arena *arena, j2kcuda_error *error)
{
    const j2kcuda_encoding *encoding = &facts->picture->encoding;
    const uint32_t bands = 3U * encoding->levels + 1U;
    const size_t entry_bytes = is_lossless(encoding) ? 1 : 2;
    facts->step_bytes = bands * entry_bytes;
    facts->steps = ARENA_NEW(arena, uint8_t, (uint64_t)encoding->channel_count * facts->step_bytes);
    if (!facts->steps)
        return OUT_OF_MEMORY(error);
    struct writer writer = {facts->steps, 0};
    for (uint32_t component = 0; component < encoding->channel_count; component++) {
        j2kcuda_put_steps(&writer, facts->picture, component);
        facts->has_floats |= facts->picture->components[component].has_nlt;
        for (uint32_t band = 0; band < bands; band++) {
            const uint32_t exponent = steps_of(facts, component).data[band * entry_bytes] >> 3;
            note_band_planes(&facts->capabilities, (int32_t)(guard_bits(encoding) + exponent - 1U),
                             encoding->levels - (max_u32(band, 1U) - 1U) / 3U, is_lossless(encoding));
        }
    }
    return J2KCUDA_OK;
}

static void put_siz(struct writer *writer, const struct header_facts *facts)
{
    const struct picture *picture = facts->picture;
    const struct rect area = picture->area;
    const uint32_t width = picture->encoding.tile_width;
    const uint32_t height = picture->encoding.tile_height;
    const uint32_t fields[] = {area.x1,
                               area.y1,
                               area.x0,
                               area.y0,
                               width,
                               height,
                               area.x0 / width * width,
                               area.y0 / height * height};
    const uint64_t start = begin_segment(writer, MARKER_SIZ);
    put_number(writer, PROFILE_HAS_CAP | (facts->has_floats ? PROFILE_HAS_PART_2 | PROFILE_HAS_NLT : 0U), 2);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        put_number(writer, fields[i], 4);
    put_number(writer, picture->encoding.channel_count, 2);
    for (uint32_t i = 0; i < picture->encoding.channel_count; i++) {
        const struct component *component = &picture->components[i];
        put_number(writer, depth_byte(component->depth, component->is_signed), 1);
        put_number(writer, component->dx, 1);
        put_number(writer, component->dy, 1);
    }
    end_segment(writer, start);
}

static void put_cod(struct writer *writer, const struct picture *picture)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    const uint32_t precincts =
        highest_one(encoding->precinct_height) << 4 | highest_one(encoding->precinct_width);
    const uint64_t start = begin_segment(writer, MARKER_COD);
    put_number(writer, precincts != LARGEST_PRECINCTS ? CODING_PRECINCTS : 0U, 1);
    put_number(writer, encoding->progression, 1);
    put_number(writer, 1, 2); /* layers */
    put_number(writer, picture->has_transform, 1);
    put_number(writer, encoding->levels, 1);
    put_number(writer, highest_one(encoding->block_width) - 2U, 1);
    put_number(writer, highest_one(encoding->block_height) - 2U, 1);
    put_number(writer, STYLE_HT, 1);
    put_number(writer, is_lossless(encoding) ? WAVELET_5_3 : WAVELET_9_7, 1);
    for (uint32_t i = 0; precincts != LARGEST_PRECINCTS && i <= encoding->levels; i++)
        put_number(writer, precincts, 1);
    end_segment(writer, start);
}

/* QCD has the first component's steps, and any that differs gets a QCC. */
static void put_quantisation(struct writer *writer, const struct header_facts *facts, uint32_t component)
{
    const j2kcuda_encoding *encoding = &facts->picture->encoding;
    const struct span steps = steps_of(facts, component);
    if (component > 0 && memcmp(steps.data, facts->steps, steps.length) == 0)
        return;
    const uint64_t start = begin_segment(writer, component > 0 ? MARKER_QCC : MARKER_QCD);
    if (component > 0)
        put_number(writer, component, component_index_bytes(encoding->channel_count));
    put_number(
        writer,
        guard_bits(encoding) << 5 | (is_lossless(encoding) ? QUANTISATION_NONE : QUANTISATION_EXPOUNDED), 1);
    put_span(writer, steps);
    end_segment(writer, start);
}

static void put_nlt(struct writer *writer, const struct component *component, uint32_t index)
{
    const uint64_t start = begin_segment(writer, MARKER_NLT);
    put_number(writer, index, 2);
    put_number(writer, depth_byte(component->depth, component->is_signed), 1);
    put_number(writer, NLT_SIGN_MAGNITUDE, 1);
    end_segment(writer, start);
}

/* With an SOT marker after it, at which reading stops. */
static void put_main_header(struct writer *writer, const struct header_facts *facts)
{
    const struct picture *picture = facts->picture;
    put_number(writer, MARKER_SOC, 2);
    put_siz(writer, facts);
    put_cap(writer, &facts->capabilities);
    put_cod(writer, picture);
    for (uint32_t i = 0; i < picture->encoding.channel_count; i++)
        put_quantisation(writer, facts, i);
    for (uint32_t i = 0; i < picture->encoding.channel_count; i++)
        if (picture->components[i].has_nlt)
            put_nlt(writer, &picture->components[i], i);
    put_number(writer, MARKER_SOT, 2);
}

static j2kcuda_status make_main_header(struct draft *draft, j2kcuda_error *error)
{
    struct header_facts facts = {.picture = draft->picture};
    struct writer writer = {NULL, 0};
    TRY(gather_facts(&facts, &draft->arena, error));
    put_main_header(&writer, &facts);
    if (!give_writer_room(&writer, &draft->arena))
        return OUT_OF_MEMORY(error);
    put_main_header(&writer, &facts);
    draft->main_header = (struct span){writer.bytes, (size_t)writer.length - 2U};
    return j2kcuda_image_borrow(written_span(&writer), &draft->arena, &draft->image, error);
}

static j2kcuda_status make_boxes(struct draft *draft, j2kcuda_error *error)
{
    const j2kcuda_encoding *encoding = &draft->picture->encoding;
    const struct picture_boxes boxes = {.stream = &draft->image.stream,
                                        .colour_space = encoding->colour_space,
                                        .icc_profile = {encoding->icc_profile, encoding->icc_profile_length},
                                        .channels = encoding->channels};
    draft->has_boxes = true;
    return j2kcuda_make_picture_boxes(&boxes, &draft->arena, &draft->boxes_before, error);
}

j2kcuda_status j2kcuda_draft_from_pixels(struct draft *draft, const struct picture *picture,
                                         j2kcuda_error *error)
{
    const struct codestream *stream = &draft->image.stream;
    draft->picture = picture;
    draft->flags = picture->encoding.flags;
    draft->destination = picture->encoding.destination;
    draft->capacity = picture->encoding.capacity;
    TRY(make_main_header(draft, error));
    if (picture->encoding.container == J2KCUDA_CONTAINER_JPH)
        TRY(make_boxes(draft, error));
    draft->tiles = ARENA_NEW(&draft->arena, struct draft_tile, tile_count(stream));
    if (!draft->tiles)
        return OUT_OF_MEMORY(error);
    for (uint32_t number = 0; number < tile_count(stream); number++) {
        draft->tiles[number] = (struct draft_tile){.tile = {.stream = stream,
                                                            .number = number,
                                                            .area = tile_area(stream, number),
                                                            .parameters = stream->parameters}};
        TRY(j2kcuda_build_geometry(&draft->tiles[number].tile, &draft->arena, error));
    }
    return j2kcuda_check_file_flags(draft, error);
}
