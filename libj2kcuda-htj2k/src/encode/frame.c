/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/frame.h"

#include "codestream/box_writer.h"
#include "codestream/segment_writer.h"

#define MOST_LISTING_SEGMENTS 256U /* of TLM, or of PLT in one header */
#define TLM_FORM 0x60U             /* two bytes for the tile and four for the length */
#define TLM_ENTRY_BYTES 6U
#define TLM_ENTRIES ((MOST_SEGMENT_BYTES - 2U) / TLM_ENTRY_BYTES)
#define PLT_DIGIT_BITS 7U

/* More than a tile-part's SOT, SOD, entry in TLM and start of PLT, or than a packet's entry in PLT. */
#define MOST_PART_BYTES 32U
#define MOST_PLT_ENTRY_BYTES 11U

uint64_t j2kcuda_bound_file(const struct draft *draft)
{
    const bool is_transcoded = !draft->picture; /* HT blocks then keep their bytes, however many */
    uint64_t length = draft->boxes_before.length + 2U * BOX_HEADER_BYTES + draft->main_header.length + 2U +
                      draft->boxes_after.length + (is_transcoded ? draft->image.source.length : 0U);
    for (uint32_t number = 0; number < tile_count(&draft->image.stream); number++) {
        const struct tile *tile = &draft->tiles[number].tile;
        length = size_add(length, draft->tiles[number].segments.length +
                                      (uint64_t)MOST_PART_BYTES * tile->resolution_count);
        length = size_add(length, packet_header_room(tile->precinct_count, 0));
        length = size_add(length, size_multiply(tile->precinct_count, MOST_PLT_ENTRY_BYTES));
        for (struct band_walk walk = walk_all_bands(tile); next_band(&walk);) {
            const uint64_t lines =
                band_block_lines(walk.resolution, walk.band, walk.band->planes, is_transcoded);
            length = size_add(length, size_multiply(rect_area(walk.band->block_cells),
                                                    lines * CODED_LINE_BYTES + packet_header_room(0, 1)));
        }
    }
    return length;
}

/* Returns the number of segments. */
static uint64_t put_plt(struct writer *writer, const struct draft_part *part)
{
    uint64_t segments = 0;
    uint64_t start = 0;
    for (const struct packet *packet = part->packets; packet < part->packets + part->packet_count; packet++) {
        const uint64_t length = packet->header_length + packet->body_length;
        const uint32_t digits = highest_one64(length) / PLT_DIGIT_BITS + 1U;
        if (segments == 0 || writer->length - (start + 2U) + digits > MOST_SEGMENT_BYTES) {
            start = begin_segment(writer, MARKER_PLT);
            put_number(writer, segments++, 1);
        }
        for (uint32_t i = digits; i-- > 0;)
            put_number(writer, (length >> i * PLT_DIGIT_BITS & 0x7FU) | (i > 0 ? 0x80U : 0U), 1);
        end_segment(writer, start);
    }
    return segments;
}

/* Returns the number of its PLT segments. */
static uint64_t put_part(struct writer *writer, const struct draft_part *part, uint32_t flags)
{
    const uint64_t start = begin_segment(writer, MARKER_SOT);
    put_number(writer, part->tile->tile.number, 2);
    put_number(writer, part->length, 4);
    put_number(writer, part->number, 1);
    put_number(writer, part->count, 1);
    end_segment(writer, start);
    if (part->number == 0)
        put_span(writer, part->tile->segments);
    const uint64_t segments = flags & J2KCUDA_WRITE_PLT ? put_plt(writer, part) : 0U;
    put_number(writer, MARKER_SOD, 2);
    for (struct packet *packet = part->packets; packet < part->packets + part->packet_count; packet++) {
        put_span(writer, (struct span){packet->header, (size_t)packet->header_length});
        packet->body_offset = writer->length;
        writer->length += packet->body_length;
    }
    return segments;
}

static void put_tlm(struct writer *writer, const struct draft *draft)
{
    for (size_t first = 0; first < draft->part_count; first += TLM_ENTRIES) {
        const uint64_t start = begin_segment(writer, MARKER_TLM);
        put_number(writer, first / TLM_ENTRIES, 1);
        put_number(writer, TLM_FORM, 1);
        for (size_t i = first; i < min_u64(first + TLM_ENTRIES, draft->part_count); i++) {
            put_number(writer, draft->parts[i].tile->tile.number, 2);
            put_number(writer, draft->parts[i].length, 4);
        }
        end_segment(writer, start);
    }
}

/* All before the first tile-part. */
static void put_front(struct writer *writer, const struct draft *draft)
{
    put_span(writer, draft->boxes_before);
    if (draft->has_boxes)
        j2kcuda_put_box_header(writer, BOX_CODESTREAM, draft->codestream_length);
    put_span(writer, draft->main_header);
    if (draft->flags & J2KCUDA_WRITE_TLM)
        put_tlm(writer, draft);
}

j2kcuda_status j2kcuda_measure_frame(struct draft *draft, uint64_t *length, j2kcuda_error *error)
{
    struct writer tlm = {NULL, 0};
    struct writer front = {NULL, 0};
    uint64_t rest = 2; /* EOC */
    for (struct draft_part *part = draft->parts; part < draft->parts + draft->part_count; part++) {
        struct writer own = {NULL, 0};
        if (put_part(&own, part, draft->flags) > MOST_LISTING_SEGMENTS)
            return FAIL(error, TOO_LARGE,
                        "a tile-part has more packets than PLT can list: use smaller tiles");
        if (own.length > UINT32_MAX)
            return FAIL(error, TOO_LARGE, "a tile-part would take 4 GiB or more: use smaller tiles");
        rest += part->length = own.length;
    }
    if (draft->flags & J2KCUDA_WRITE_TLM) {
        if (draft->part_count > (size_t)MOST_LISTING_SEGMENTS * TLM_ENTRIES)
            return FAIL(error, TOO_LARGE, "there are more tile-parts than TLM can list");
        put_tlm(&tlm, draft);
    }
    draft->codestream_length = draft->main_header.length + tlm.length + rest;
    put_front(&front, draft);
    *length = front.length + rest + draft->boxes_after.length;
    return J2KCUDA_OK;
}

void j2kcuda_write_frame(struct draft *draft)
{
    struct writer writer = {draft->destination, 0};
    put_front(&writer, draft);
    for (size_t i = 0; i < draft->part_count; i++)
        (void)put_part(&writer, &draft->parts[i], draft->flags);
    put_number(&writer, MARKER_EOC, 2);
    put_span(&writer, draft->boxes_after);
}
