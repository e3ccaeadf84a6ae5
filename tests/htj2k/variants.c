/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "htj2k/variants.h"

#include "htj2k/synthetic.h"
#include "support/tap.h"

#include <j2kcuda/probe.h>

static void pad_byte_after_the_end(struct bytes *stream)
{
    bytes_append(stream, NULL, 1);
}

static void junk_that_ends_in_a_second_end_marker(struct bytes *stream)
{
    bytes_append(stream, LITERAL("\x12\xFF\x90\x00\x0A junk \xFF\xD9"));
}

static void no_end_marker(struct bytes *stream)
{
    bytes_splice(stream, stream->size - 2, 2, NULL, 0);
}

static void last_tile_part_of_length_zero(struct bytes *stream)
{
    bytes_put(*stream, last_tile_part(*stream) + SOT_LENGTH, 4, 0);
}

static void length_zero_and_no_end_marker(struct bytes *stream)
{
    last_tile_part_of_length_zero(stream);
    no_end_marker(stream);
}

static void length_zero_and_junk(struct bytes *stream)
{
    last_tile_part_of_length_zero(stream);
    junk_that_ends_in_a_second_end_marker(stream);
}

static void no_tile_part_counts(struct bytes *stream)
{
    for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part))
        stream->data[part + SOT_PART_COUNT] = 0;
}

static void empty_tile_part(struct bytes *stream)
{
    no_tile_part_counts(stream);
    struct bytes empty = bytes_copy(stream->data + last_tile_part(*stream), SOT_SIZE);
    bytes_append_number(&empty, 2, SOD);
    bytes_put(empty, SOT_LENGTH, 4, empty.size);
    empty.data[SOT_PART]++;
    bytes_splice(stream, stream->size - 2, 0, empty.data, empty.size);
    bytes_free(&empty);
}

static void interleaved_tile_parts(struct bytes *stream)
{
    struct bytes sorted = bytes_copy(stream->data, find_segment(*stream, SOT));
    for (uint32_t index = 0; index <= UINT8_MAX; index++)
        for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part))
            if (stream->data[part + SOT_PART] == index)
                bytes_append(&sorted, stream->data + part, tile_part_end(*stream, part) - part);
    bytes_append_number(&sorted, 2, EOC);
    bytes_free(stream);
    *stream = sorted;
}

static void comment_in_a_tile_header(struct bytes *stream)
{
    add_to_tile_header(stream, last_tile_part(*stream), COM, LITERAL("\0\0\xFF\x93\xFF\xD9"));
}

static void comment_after_the_last_tile_part(struct bytes *stream)
{
    bytes_splice(stream, stream->size - 2, 0, LITERAL("\xFF\x64\x00\x08\x00\x01note"));
}

static void length_zero_and_a_comment(struct bytes *stream)
{
    const size_t last = last_tile_part(*stream);
    comment_after_the_last_tile_part(stream);
    bytes_put(*stream, last + SOT_LENGTH, 4, 0);
}

static void unknown_marker_segments(struct bytes *stream)
{
    add_to_main_header(stream, UNASSIGNED_MARKER, LITERAL("\xFF\x90"));
    add_to_tile_header(stream, find_segment(*stream, SOT), UNASSIGNED_MARKER, LITERAL("abc"));
}

static void marker_without_a_length(struct bytes *stream)
{
    bytes_splice(stream, find_segment(*stream, SOT), 0, LITERAL("\xFF\x30"));
}

static void spoil_main_parameters(struct bytes *stream)
{
    set_field(*stream, COD, COD_BLOCK_SIZE, 2, 0);
    set_field(*stream, QCD, QCD_STYLE, 1, 7 << 5);
}

/* Gives each of the three components a COC and a QCC that say what COD and QCD do now. */
static void add_component_parameters(struct bytes *stream)
{
    for (uint8_t component = 0; component < 3; component++) {
        struct bytes coding = segment_body(*stream, COD);
        struct bytes steps = segment_body(*stream, QCD);
        const uint8_t start[] = {component, coding.data[0] & 1};
        bytes_splice(&coding, 0, COD_LEVELS - COD_FLAGS, start, sizeof start);
        bytes_splice(&steps, 0, 0, &component, 1);
        add_to_main_header(stream, COC, coding.data, coding.size);
        add_to_main_header(stream, QCC, steps.data, steps.size);
        bytes_free(&coding);
        bytes_free(&steps);
    }
}

static void components_override_the_defaults(struct bytes *stream)
{
    add_component_parameters(stream);
    spoil_main_parameters(stream);
}

static void tiles_override_the_main_header_and_its_components(struct bytes *stream)
{
    struct bytes coding = segment_body(*stream, COD);
    struct bytes steps = segment_body(*stream, QCD);
    for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part)) {
        if (stream->data[part + SOT_PART] == 0) {
            add_to_tile_header(stream, part, COD, coding.data, coding.size);
            add_to_tile_header(stream, part, QCD, steps.data, steps.size);
        }
    }
    spoil_main_parameters(stream);
    set_field(*stream, COD, COD_TRANSFORM, 1, 0);
    add_component_parameters(stream);
    bytes_free(&coding);
    bytes_free(&steps);
}

static void order_given_by_a_progression_change(struct bytes *stream)
{
    const uint8_t order = stream->data[find_segment(*stream, COD) + COD_ORDER];
    const uint8_t changes[] = {0, 0, 0, 9, 1, 3, order, 0, 0, 0, 9, 33, 255, order};
    set_field(*stream, COD, COD_ORDER, 1, J2KCUDA_PROGRESSION_CPRL);
    add_to_main_header(stream, POC, changes, sizeof changes);
}

static struct bytes take_packet_headers(struct bytes *stream, size_t part)
{
    struct bytes headers = {0};
    for (size_t at = tile_part_body(*stream, part); (at = find_in_packets(*stream, part, at, SOP)) != 0;) {
        at += SOP_SIZE;
        const size_t size = find_in_packets(*stream, part, at, EPH) + 2 - at;
        bytes_append(&headers, stream->data + at, size);
        splice_tile_part(stream, part, at, size, NULL, 0);
    }
    return headers;
}

static void packet_headers_in_the_tile_headers(struct bytes *stream)
{
    for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part)) {
        struct bytes headers = take_packet_headers(stream, part);
        bytes_splice(&headers, 0, 0, &stream->data[part + SOT_PART], 1);
        add_to_tile_header(stream, part, PPT, headers.data, headers.size);
        bytes_free(&headers);
    }
}

static void packet_headers_in_the_main_header(struct bytes *stream)
{
    enum {
        SEGMENT_BYTES = 37
    }; /* so that lengths and headers straddle segments */
    struct bytes records = {0};
    for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part)) {
        struct bytes headers = take_packet_headers(stream, part);
        bytes_append_number(&records, 4, headers.size);
        bytes_append(&records, headers.data, headers.size);
        bytes_free(&headers);
    }
    for (size_t at = 0; at < records.size; at += SEGMENT_BYTES) {
        uint8_t body[1 + SEGMENT_BYTES] = {(uint8_t)(at / SEGMENT_BYTES)};
        const size_t size = records.size - at < SEGMENT_BYTES ? records.size - at : SEGMENT_BYTES;
        memcpy(body + 1, records.data + at, size);
        add_to_main_header(stream, PPM, body, 1 + size);
    }
    bytes_free(&records);
}

static void empty_tile_part_without_packed_headers(struct bytes *stream)
{
    packet_headers_in_the_main_header(stream);
    empty_tile_part(stream);
}

static void start_markers_on_only_some_packets(struct bytes *stream)
{
    for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part))
        splice_tile_part(stream, part, tile_part_body(*stream, part), SOP_SIZE, NULL, 0);
}

static void causal_style_without_refinement(struct bytes *stream)
{
    set_field(*stream, COD, COD_STYLE, 1, STYLE_HT | STYLE_CAUSAL);
}

static void repeat_coding_from(struct bytes *stream, uint8_t first_number)
{
    static const enum marker markers[] = {COD, QCD, COC, QCC};
    for (size_t i = 0; i < COUNT_OF(markers) && find_segment(*stream, markers[i]); i++) {
        struct bytes body = segment_body(*stream, markers[i]);
        for (size_t part = find_segment(*stream, SOT); part; part = next_tile_part(*stream, part))
            if (stream->data[part + SOT_PART] >= first_number)
                add_to_tile_header(stream, part, markers[i], body.data, body.size);
        bytes_free(&body);
    }
}

static void coding_repeated_in_every_part(struct bytes *stream)
{
    repeat_coding_from(stream, 0);
    spoil_main_parameters(stream);
}

static void main_header_repeated_in_later_parts(struct bytes *stream)
{
    components_override_the_defaults(stream);
    repeat_coding_from(stream, 1);
}

static void tile_parts_in_reverse(struct bytes *stream)
{
    const size_t first = find_segment(*stream, SOT);
    struct bytes reversed = bytes_copy(stream->data, first);
    bytes_append_number(&reversed, 2, EOC);
    for (size_t part = first; part; part = next_tile_part(*stream, part))
        bytes_splice(&reversed, first, 0, stream->data + part, tile_part_end(*stream, part) - part);
    bytes_free(stream);
    *stream = reversed;
}

static void packed_headers_of_parts_in_reverse(struct bytes *stream)
{
    tile_parts_in_reverse(stream);
    packet_headers_in_the_main_header(stream);
}

/* Too long, too short, past the file's end, unknown and impossible, in turn. */
static void every_length_wrong(struct bytes *stream)
{
    size_t count = 0;
    for (size_t part = find_segment(*stream, SOT), next; part; part = next) {
        const size_t length = tile_part_end(*stream, part) - part;
        const size_t lies[] = {length + 3, length - 1, stream->size, 0, 5};
        next = next_tile_part(*stream, part);
        bytes_put(*stream, part + SOT_LENGTH, 4, lies[count++ % COUNT_OF(lies)]);
    }
}

static void last_length_past_the_end(struct bytes *stream)
{
    bytes_put(*stream, last_tile_part(*stream) + SOT_LENGTH, 4, stream->size);
}

static void length_that_counts_the_end_marker_in_reverse(struct bytes *stream)
{
    tile_parts_in_reverse(stream);
    const size_t last = last_tile_part(*stream);
    bytes_put(*stream, last + SOT_LENGTH, 4, stream->size - last);
}

static void second_codestream_in_place_of_the_end_marker(struct bytes *stream)
{
    struct bytes second = bytes_copy(stream->data, stream->size);
    no_end_marker(stream);
    bytes_append(stream, second.data, second.size);
    bytes_free(&second);
}

static void last_length_without_its_header(struct bytes *stream)
{
    const size_t last = last_tile_part(*stream);
    bytes_put(*stream, last + SOT_LENGTH, 4, tile_part_end(*stream, last) - tile_part_body(*stream, last));
}

static void junk_before_the_end_marker(struct bytes *stream)
{
    bytes_splice(stream, stream->size - 2, 0, LITERAL("junk"));
}

static void a_sector_of_zeros_after_the_end(struct bytes *stream)
{
    last_tile_part_of_length_zero(stream);
    bytes_append(stream, NULL, 16384);
}

static void end_markers_declared_and_never_written(struct bytes *stream)
{
    stream->data[find_segment(*stream, COD) + COD_FLAGS] |= 4;
}

static void more_layers_declared_than_written(struct bytes *stream)
{
    stream->data[find_segment(*stream, COD) + COD_LAYERS + 1] += 2;
}

static void empty_packets_left_over(struct bytes *stream)
{
    const size_t last = last_tile_part(*stream);
    splice_tile_part(stream, last, tile_part_end(*stream, last), 0,
                     LITERAL("\x80\0\x80\xFF\x91\0\4\0\x63\x80\xFF\x92"));
}

#define TRY_VARIANT(name, edit) trial(name, #edit, edit)

void try_faults_of_writers(variant_trial *trial)
{
    static const char *const names[] = {"ht-tiles.j2c", "classic-tiles.j2c", "classic-packet-lengths.j2c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY_VARIANT(names[i], coding_repeated_in_every_part);
        TRY_VARIANT(names[i], tile_parts_in_reverse);
        TRY_VARIANT(names[i], every_length_wrong);
        TRY_VARIANT(names[i], last_length_past_the_end);
        TRY_VARIANT(names[i], length_that_counts_the_end_marker_in_reverse);
        TRY_VARIANT(names[i], second_codestream_in_place_of_the_end_marker);
        TRY_VARIANT(names[i], last_length_without_its_header);
        TRY_VARIANT(names[i], junk_before_the_end_marker);
        TRY_VARIANT(names[i], a_sector_of_zeros_after_the_end);
        TRY_VARIANT(names[i], end_markers_declared_and_never_written);
        TRY_VARIANT(names[i], empty_packets_left_over);
    }
    TRY_VARIANT("ht-tiles.j2c", main_header_repeated_in_later_parts);
    TRY_VARIANT("classic-tiles.j2c", packed_headers_of_parts_in_reverse);
    TRY_VARIANT("classic-layers.j2c", more_layers_declared_than_written);
    TRY_VARIANT("classic-length-markers.j2c", more_layers_declared_than_written);
    TRY_VARIANT("ht-lrcp.j2c", more_layers_declared_than_written);
}

void try_variants(variant_trial *trial)
{
    static const char *const names[] = {"ht-tiles.j2c", "classic-tiles.j2c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY_VARIANT(names[i], pad_byte_after_the_end);
        TRY_VARIANT(names[i], junk_that_ends_in_a_second_end_marker);
        TRY_VARIANT(names[i], no_end_marker);
        TRY_VARIANT(names[i], last_tile_part_of_length_zero);
        TRY_VARIANT(names[i], length_zero_and_no_end_marker);
        TRY_VARIANT(names[i], length_zero_and_junk);
        TRY_VARIANT(names[i], no_tile_part_counts);
        TRY_VARIANT(names[i], empty_tile_part);
        TRY_VARIANT(names[i], interleaved_tile_parts);
        TRY_VARIANT(names[i], comment_in_a_tile_header);
        TRY_VARIANT(names[i], comment_after_the_last_tile_part);
        TRY_VARIANT(names[i], length_zero_and_a_comment);
        TRY_VARIANT(names[i], unknown_marker_segments);
        TRY_VARIANT(names[i], marker_without_a_length);
        TRY_VARIANT(names[i], components_override_the_defaults);
        TRY_VARIANT(names[i], tiles_override_the_main_header_and_its_components);
        TRY_VARIANT(names[i], order_given_by_a_progression_change);
    }
    TRY_VARIANT("classic-tiles.j2c", packet_headers_in_the_tile_headers);
    TRY_VARIANT("classic-tiles.j2c", packet_headers_in_the_main_header);
    TRY_VARIANT("classic-tiles.j2c", empty_tile_part_without_packed_headers);
    TRY_VARIANT("classic-tiles.j2c", start_markers_on_only_some_packets);
    TRY_VARIANT("ht-tiles.j2c", causal_style_without_refinement);
}
