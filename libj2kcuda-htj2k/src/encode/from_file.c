/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/from_file.h"

#include "codestream/part_search.h"
#include "decode/decoding.h"
#include "encode/kept_boxes.h"
#include "encode/segments.h"

static j2kcuda_status check_transcoding(const j2kcuda_transcoding *transcoding, j2kcuda_error *error)
{
    if (!transcoding->bytes && transcoding->length > 0)
        return FAIL(error, INVALID_ARGUMENT, "the transcoding has a length but no bytes");
    if ((uint32_t)transcoding->boxes > J2KCUDA_BOXES_NEVER)
        return FAIL(error, INVALID_ARGUMENT, "there is no choice of boxes %u", (uint32_t)transcoding->boxes);
    if (transcoding->sets_progression && (uint32_t)transcoding->progression > J2KCUDA_PROGRESSION_CPRL)
        return FAIL(error, INVALID_ARGUMENT, "there is no progression %u",
                    (uint32_t)transcoding->progression);
    return J2KCUDA_OK;
}

/* A failure would then cost the caller the source. */
static bool overwrites_source(const j2kcuda_transcoding *transcoding)
{
    const uintptr_t source = (uintptr_t)transcoding->bytes;
    const uintptr_t destination = (uintptr_t)transcoding->destination;
    return destination < source ? source - destination < transcoding->capacity
                                : destination - source < transcoding->length;
}

static j2kcuda_status in_tile(uint32_t number, j2kcuda_status status, j2kcuda_error *error)
{
    if (status != J2KCUDA_OK)
        j2kcuda_error_prefix(error, "tile %u: ", number);
    return status;
}

static j2kcuda_status read_tile_headers(struct draft *draft, const j2kcuda_transcoding *transcoding,
                                        uint32_t number, j2kcuda_error *error)
{
    struct image *image = &draft->image;
    struct tile_index *index;
    TRY(j2kcuda_index_create(&image->stream, &image->walked_parts, number,
                             transcoding->is_strict ? INDEX_STRICT : INDEX_PLAIN,
                             &(struct reader){.source = &image->source}, &draft->arena, &index, error));
    if (index->tile.damage) {
        *error = *index->tile.damage;
        return error->status;
    }
    draft->tiles[number] = (struct draft_tile){.tile = index->tile, .index = index};
    struct parameters *parameters = &draft->tiles[number].tile.parameters;
    parameters->layers = 1;
    parameters->changes = NULL;
    if (transcoding->sets_progression)
        parameters->order = transcoding->progression;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_draft_from_file(struct draft *draft, const j2kcuda_transcoding *transcoding,
                                       const j2kcuda_decoder_options *options, j2kcuda_error *error)
{
    const struct codestream *stream = &draft->image.stream;
    draft->is_strict = transcoding->is_strict;
    draft->flags = transcoding->flags;
    draft->destination = transcoding->destination;
    draft->capacity = transcoding->capacity;
    TRY(check_transcoding(transcoding, error));
    if (options && transcoding->destination && overwrites_source(transcoding))
        return FAIL(error, INVALID_ARGUMENT, "the destination overlaps the source");
    TRY(j2kcuda_image_borrow((struct span){transcoding->bytes, transcoding->length}, &draft->arena,
                             &draft->image, error));
    if (options)
        TRY(j2kcuda_check_structure(stream, options, error));
    if (stream->container.has_more_codestreams || j2kcuda_has_second_codestream(stream, transcoding->bytes))
        return FAIL(error, UNSUPPORTED, "the file has further codestreams, which would be lost");
    struct part_walk walk = {.stream = stream, .arena = &draft->arena, .comments = &draft->stray_comments};
    TRY(j2kcuda_walk_tile_parts(&walk, &(struct reader){.source = &draft->image.source},
                                &draft->image.walked_parts, error));
    draft->tiles = ARENA_NEW(&draft->arena, struct draft_tile, tile_count(stream));
    if (!draft->tiles)
        return OUT_OF_MEMORY(error);
    for (uint32_t number = 0; number < tile_count(stream); number++)
        TRY(in_tile(number, read_tile_headers(draft, transcoding, number, error), error));
    TRY(j2kcuda_check_file_flags(draft, error));
    if (transcoding->boxes == J2KCUDA_BOXES_ALWAYS ||
        (transcoding->boxes == J2KCUDA_BOXES_AS_SOURCE && stream->container.kind != J2KCUDA_CONTAINER_NONE))
        TRY(j2kcuda_keep_boxes(draft, error));
    return j2kcuda_rewrite_segments(draft, transcoding, error);
}

j2kcuda_status j2kcuda_read_source_packets(struct draft *draft, const j2kcuda_decoder_options *options,
                                           _Atomic uint64_t *packets, j2kcuda_error *error)
{
    const struct tile_need all = {
        .is_for_whole_image = true, .covers_tile = true, .is_strict = draft->is_strict};
    struct reader reader = {.source = &draft->image.source};
    struct limits limits;
    j2kcuda_limits_init(&limits, options->max_blocks, options->max_packets, reader.source->length);
    for (uint32_t number = 0; number < tile_count(&draft->image.stream); number++) {
        struct tile_index *index = draft->tiles[number].index;
        struct index_tools tools = {.reader = &reader, .scratch = &draft->arena};
        TRY(in_tile(number, j2kcuda_charge_tile(&limits, &index->tile, 0, true, error), error));
        TRY(in_tile(number, j2kcuda_index_extend(index, &all, &tools, error), error));
        *packets += tools.packets_read;
    }
    return J2KCUDA_OK;
}
