/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/segments.h"

#include "codestream/segment_writer.h"

#define QUANTISATION_STYLE_BITS 0x1FU
#define EXPONENT_ONE 0x800U

struct rewriter {
    struct draft *draft;
    const j2kcuda_transcoding *transcoding;
    struct capabilities capabilities;
    uint32_t most_levels; /* of any tile-component */
    struct writer writer;
};

static void survey_tiles(struct rewriter *rewriter)
{
    for (uint32_t number = 0; number < tile_count(&rewriter->draft->image.stream); number++) {
        for (struct band_walk walk = walk_all_bands(&rewriter->draft->tiles[number].tile);
             next_band(&walk);) {
            const struct tile_component *component = &walk.tile->components[walk.component];
            note_band_planes(&rewriter->capabilities, walk.band->planes,
                             component->levels + 1U - max_u32(walk.number, 1U),
                             component->filter.sample_type == INTEGER_SAMPLES);
            rewriter->most_levels = max_u32(rewriter->most_levels, component->levels);
        }
    }
}

static void put_component_index(struct rewriter *rewriter, struct span *body)
{
    const uint32_t count = rewriter->draft->image.stream.parameters.component_count;
    put_span(&rewriter->writer, span_take(body, component_index_bytes(count)));
}

/* COD or COC, which the reader has checked. SOP and EPH go, and of the block style only causality stays. */
static void put_coding_style(struct rewriter *rewriter, struct span body, bool is_general)
{
    const j2kcuda_transcoding *transcoding = rewriter->transcoding;
    struct writer *writer = &rewriter->writer;
    put_number(writer, span_byte(&body) & CODING_PRECINCTS, 1);
    if (is_general) {
        const uint32_t order = span_byte(&body);
        put_number(writer, transcoding->sets_progression ? (uint32_t)transcoding->progression : order, 1);
        (void)span_take(&body, 2);
        put_number(writer, 1, 2); /* layers */
        put_span(writer, span_take(&body, 1));
    }
    put_span(writer, span_take(&body, 3)); /* levels and the blocks' size */
    put_number(writer, STYLE_HT | (span_byte(&body) & STYLE_CAUSAL), 1);
    put_span(writer, body);
}

/* Not every HT decoder derives steps, so they are listed, unless an exponent would fall below 0. */
static void put_quantisation(struct rewriter *rewriter, struct span body)
{
    struct writer *writer = &rewriter->writer;
    const uint32_t style = span_byte(&body);
    const bool is_listed = (style & QUANTISATION_STYLE_BITS) == QUANTISATION_DERIVED && body.length >= 2 &&
                           span_peek(body, 2) / EXPONENT_ONE + 1U >= rewriter->most_levels;
    put_number(writer, is_listed ? (style & ~QUANTISATION_STYLE_BITS) | QUANTISATION_EXPOUNDED : style, 1);
    if (!is_listed)
        put_span(writer, body);
    for (uint32_t band = 0; is_listed && band <= 3U * rewriter->most_levels; band++)
        put_number(writer, span_peek(body, 2) - (max_u32(band, 1U) - 1U) / 3U * EXPONENT_ONE, 2);
}

/* A profile of Part 1 does not allow HT blocks, and moves to CPF. */
static void put_siz(struct rewriter *rewriter, struct span body)
{
    struct writer *writer = &rewriter->writer;
    const uint32_t profile = span_number(&body, 2);
    const bool is_classic = !(profile & (PROFILE_HAS_CAP | PROFILE_HAS_PART_2));
    uint64_t start = begin_segment(writer, MARKER_SIZ);
    put_number(writer, PROFILE_HAS_CAP | (is_classic ? 0U : profile), 2);
    put_span(writer, body);
    end_segment(writer, start);
    put_cap(writer, &rewriter->capabilities);
    if (!is_classic || profile == 0)
        return;
    start = begin_segment(writer, MARKER_CPF);
    put_number(writer, profile + 1U, 2);
    end_segment(writer, start);
}

/* These describe the source's packets, or what it takes to read them. */
static bool is_outdated(uint32_t marker)
{
    return marker == MARKER_CAP || marker == MARKER_PRF || marker == MARKER_POC || marker == MARKER_PPM ||
           marker == MARKER_PPT || marker == MARKER_TLM || marker == MARKER_PLM || marker == MARKER_PLT;
}

static void put_segment(struct rewriter *rewriter, const struct segment *segment)
{
    const uint32_t marker = segment->marker;
    struct span body = segment->body;
    const uint64_t start = begin_segment(&rewriter->writer, marker);
    if (marker == MARKER_COC || marker == MARKER_QCC)
        put_component_index(rewriter, &body);
    if (marker == MARKER_COD || marker == MARKER_COC)
        put_coding_style(rewriter, body, marker == MARKER_COD);
    else if (marker == MARKER_QCD || marker == MARKER_QCC)
        put_quantisation(rewriter, body);
    else
        put_span(&rewriter->writer, body);
    end_segment(&rewriter->writer, start);
    rewriter->capabilities.has_roi |= marker == MARKER_RGN;
}

enum header_kind {
    MAIN_HEADER,
    FIRST_PART_HEADER,
    LATER_PART_HEADER /* may only repeat the coding */
};

static j2kcuda_status put_header(struct rewriter *rewriter, struct range rest, enum header_kind kind,
                                 j2kcuda_error *error)
{
    struct reader reader = {.source = &rewriter->draft->image.source};
    const uint64_t siz_offset = rest.start + 2U;
    while (range_length(rest) > 0) {
        struct segment segment;
        TRY(j2kcuda_take_segment(&reader, &rest, &rewriter->draft->arena, &segment, error));
        if (kind != MAIN_HEADER && segment.marker == MARKER_SOD)
            break;
        const bool is_bare = rest.start - segment.offset == 2;
        if (is_bare || is_outdated(segment.marker) ||
            (kind == LATER_PART_HEADER && sets_coding(segment.marker)))
            continue;
        if (kind == MAIN_HEADER && segment.offset == siz_offset)
            put_siz(rewriter, segment.body);
        else
            put_segment(rewriter, &segment);
        rewriter->capabilities.has_tile_parameters |= kind != MAIN_HEADER && sets_coding(segment.marker);
    }
    return J2KCUDA_OK;
}

static struct span written_since(const struct writer *writer, uint64_t start)
{
    return (struct span){writer->bytes ? writer->bytes + start : NULL, (size_t)(writer->length - start)};
}

static j2kcuda_status put_tile_segments(struct rewriter *rewriter, struct draft_tile *tile,
                                        j2kcuda_error *error)
{
    const uint64_t start = rewriter->writer.length;
    enum header_kind kind = FIRST_PART_HEADER;
    for (const struct tile_part *part = tile->index->first_part; part; part = part->next) {
        TRY(put_header(rewriter, part->bytes, kind, error));
        kind = range_length(part->bytes) > 0 ? LATER_PART_HEADER : kind;
    }
    tile->segments = written_since(&rewriter->writer, start);
    return J2KCUDA_OK;
}

static j2kcuda_status put_headers(struct rewriter *rewriter, j2kcuda_error *error)
{
    struct draft *draft = rewriter->draft;
    const struct codestream *stream = &draft->image.stream;
    put_number(&rewriter->writer, MARKER_SOC, 2);
    TRY(put_header(rewriter, (struct range){stream->container.codestream.start, stream->tile_parts.start},
                   MAIN_HEADER, error));
    for (const struct listed_segment *comment = draft->stray_comments.first; comment; comment = comment->next)
        put_segment(rewriter, &(struct segment){.marker = MARKER_COM, .body = comment->body});
    draft->main_header = written_since(&rewriter->writer, 0);
    for (uint32_t number = 0; number < tile_count(stream); number++)
        TRY(put_tile_segments(rewriter, &draft->tiles[number], error));
    return J2KCUDA_OK;
}

/* The pass that measures the headers also learns the rest of what CAP says. */
j2kcuda_status j2kcuda_rewrite_segments(struct draft *draft, const j2kcuda_transcoding *transcoding,
                                        j2kcuda_error *error)
{
    struct rewriter rewriter = {.draft = draft, .transcoding = transcoding};
    survey_tiles(&rewriter);
    TRY(put_headers(&rewriter, error));
    if (!give_writer_room(&rewriter.writer, &draft->arena))
        return OUT_OF_MEMORY(error);
    return put_headers(&rewriter, error);
}
