/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A tile's headers, and the order of the steps that read it. */
#include "codestream/tile.h"

#include <inttypes.h>

/* Tiles report in lumps, or their threads would take turns at one cache line for every precinct. */
#define MOST_UNREPORTED 4096U

static const char blocks_name[] = "code-blocks and precincts";
static const char packets_name[] = "packets";

static j2kcuda_status spend(struct allowance *allowance, struct spending *spending, uint64_t count,
                            uint64_t most_unreported, const char *what, j2kcuda_error *error)
{
    spending->total = size_add(spending->total, count);
    spending->unreported = size_add(spending->unreported, count);
    bool is_over = spending->total > allowance->tile_limit;
    if (!is_over && spending->unreported > most_unreported) {
        is_over = atomic_fetch_add_explicit(&allowance->spent, spending->unreported, memory_order_relaxed) >
                  allowance->slice_limit - spending->unreported;
        spending->unreported = 0;
    }
    if (is_over)
        return FAIL(error, LIMIT, "there are more %s than the limit of %" PRIu64, what,
                    allowance->tile_limit);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_spend_blocks(struct tile *tile, uint64_t count, j2kcuda_error *error)
{
    return spend(tile->request->blocks, &tile->blocks_spent, count, MOST_UNREPORTED, blocks_name, error);
}

j2kcuda_status j2kcuda_spend_packets(struct tile *tile, uint64_t count, j2kcuda_error *error)
{
    return spend(tile->request->packets, &tile->packets_spent, count, MOST_UNREPORTED, packets_name, error);
}

static j2kcuda_status report_spending(struct tile *tile, j2kcuda_error *error)
{
    TRY(spend(tile->request->blocks, &tile->blocks_spent, 0, 0, blocks_name, error));
    return spend(tile->request->packets, &tile->packets_spent, 0, 0, packets_name, error);
}

/* Packets cannot hold the EOC marker's bytes, except in the counter of an SOP segment. */
static struct span before_eoc(struct span body)
{
    for (size_t at = 0; at + 1 < body.length; at++) {
        const struct span rest = {body.data + at, body.length - at};
        if (starts_with_marker(rest, MARKER_EOC))
            return (struct span){body.data, at};
        if (starts_with_marker(rest, MARKER_SOP))
            at += SOP_BYTES - 1U;
    }
    return body;
}

static bool sets_coding(uint32_t marker)
{
    return marker == MARKER_COD || marker == MARKER_COC || marker == MARKER_QCD || marker == MARKER_QCC ||
           marker == MARKER_RGN;
}

static j2kcuda_status read_part_header(struct tile *tile, const struct tile_part *part,
                                       struct part_data *data, j2kcuda_error *error)
{
    struct packed_headers packed = {NULL, 0};
    struct span rest = part->bytes;
    while (!starts_with_marker(rest, MARKER_SOD)) {
        struct segment segment;
        TRY(j2kcuda_take_segment(&rest, tile->request->stream->file, &segment, error));
        if (sets_coding(segment.marker) && tile->parts)
            return FAIL(error, CORRUPT,
                        "the segment at byte %zu changes the coding after the first tile-part",
                        segment.offset);
        if (segment.marker == MARKER_PPT && !part->packed_headers.data)
            TRY(j2kcuda_packed_headers_add(&packed, &segment, tile->arena, error));
        else
            TRY(j2kcuda_apply_segment(&tile->parameters, &segment, FROM_TILE_HEADER, tile->arena, error));
    }
    span_take(&rest, 2);
    *data = (struct part_data){NULL, part->is_open ? before_eoc(rest) : rest, part->packed_headers,
                               part->is_open};
    return j2kcuda_packed_headers_join(&packed, tile->arena, &data->packed_headers, error);
}

static j2kcuda_status copy_parameters(struct tile *tile, j2kcuda_error *error)
{
    const struct parameters *main_header = &tile->request->stream->parameters;
    tile->parameters = *main_header;
    tile->parameters.components =
        ARENA_NEW(tile->arena, struct component_parameters, main_header->component_count);
    if (!tile->parameters.components)
        return OUT_OF_MEMORY(error);
    memcpy(tile->parameters.components, main_header->components,
           main_header->component_count * sizeof *main_header->components);
    return J2KCUDA_OK;
}

static j2kcuda_status read_part_headers(struct tile *tile, j2kcuda_error *error)
{
    struct part_data **link = &tile->parts;
    for (const struct tile_part *part = tile->request->stream->tiles[tile->index]; part; part = part->next) {
        if (part->bytes.length == 0) /* some writers leave even SOD out of an empty part */
            continue;
        struct part_data *data = ARENA_NEW(tile->arena, struct part_data, 1);
        if (!data)
            return OUT_OF_MEMORY(error);
        const j2kcuda_status status = read_part_header(tile, part, data, error);
        if (status == J2KCUDA_ERROR_TRUNCATED && !part->is_open)
            return FAIL(error, CORRUPT, "the header of part %u runs past the part's end", part->number);
        TRY(status);
        tile->has_packed_headers |= data->packed_headers.data != NULL;
        *link = data;
        link = &data->next;
    }
    return J2KCUDA_OK;
}

static j2kcuda_status forgive_truncation(struct tile *tile, j2kcuda_status status)
{
    if (status != J2KCUDA_ERROR_TRUNCATED || !tile->request->accept_partial)
        return status;
    tile->is_partial = true;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_read_tile(const struct tile_request *request, uint32_t index, struct arena *arena,
                                 struct tile *tile, j2kcuda_error *error)
{
    *tile = (struct tile){.request = request, .arena = arena, .index = index};
    tile->area = tile_area(request->stream, index);
    TRY(j2kcuda_spend_blocks(tile, request->stream->parameters.component_count, error));
    TRY(copy_parameters(tile, error));
    TRY(forgive_truncation(tile, read_part_headers(tile, error)));
    if (!tile->parts) /* half a header could pair one segment's levels with another's steps */
        tile->parameters = request->stream->parameters;
    TRY(j2kcuda_build_geometry(tile, error));
    TRY(forgive_truncation(tile, j2kcuda_read_packets(tile, error)));
    return report_spending(tile, error);
}
