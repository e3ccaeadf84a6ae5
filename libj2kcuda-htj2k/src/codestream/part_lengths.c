/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/part_lengths.h"

#include "codestream/part_search.h"

bool j2kcuda_next_tlm_entry(struct tlm_cursor *cursor, struct sot *entry)
{
    while (cursor->rest.length == 0 ||
           cursor->rest.length < (size_t)cursor->tile_bytes + cursor->length_bytes) {
        if (!cursor->next_segment || cursor->next_segment->body.length < 2)
            return false;
        cursor->rest = cursor->next_segment->body;
        cursor->next_segment = cursor->next_segment->next;
        /* After Ztlm, Stlm says how many bytes each entry has for its tile, if any, and for its length. */
        const uint32_t sizes = span_number(&cursor->rest, 2);
        cursor->tile_bytes = sizes >> 4 & 3U;
        cursor->length_bytes = sizes & 0x40U ? 4 : 2;
    }
    *entry = (struct sot){.tile = cursor->tile_bytes > 0 ? span_number(&cursor->rest, cursor->tile_bytes)
                                                         : cursor->count};
    entry->length = span_number(&cursor->rest, cursor->length_bytes);
    cursor->count++;
    return true;
}

/* `rest` is what follows the listed parts. */
static j2kcuda_status reach_into_zero_tail(const struct codestream *stream, struct reader *reader,
                                           struct range rest, bool *do_reach, j2kcuda_error *error)
{
    struct span bytes;
    uint64_t zeros_start = rest.end;
    TRY(reader_look(reader, rest, 1, 0, &bytes, error));
    if (bytes.length == 0 || bytes.data[0] == 0)
        TRY(j2kcuda_find_zero_tail(stream, reader, &zeros_start, error));
    *do_reach = zeros_start < rest.start;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_list_tile_parts(const struct codestream *stream, struct reader *reader,
                                       struct arena *arena, struct part_table *table, j2kcuda_error *error)
{
    if (!stream->part_lengths.first || stream->packed_headers.data) /* PPM goes by the true order of parts */
        return J2KCUDA_OK;
    struct part_table listed = {.tiles = ARENA_ZEROED(arena, struct tile_part *, tile_count(stream)),
                                .is_listed = true};
    if (!listed.tiles)
        return OUT_OF_MEMORY(error);
    struct range rest = stream->tile_parts;
    struct tlm_cursor cursor = {.next_segment = stream->part_lengths.first};
    for (struct sot entry; j2kcuda_next_tlm_entry(&cursor, &entry); rest.start += entry.length) {
        if (entry.tile >= tile_count(stream) || entry.length < SOT_BYTES || entry.length > range_length(rest))
            return J2KCUDA_OK;
        entry.number = listed.tiles[entry.tile] ? (uint8_t)listed.tiles[entry.tile]->found : 0;
        if (!j2kcuda_add_part(&listed, entry,
                              (struct range){rest.start + SOT_BYTES, rest.start + entry.length}, arena))
            return OUT_OF_MEMORY(error);
    }
    bool is_zeroed;
    TRY(reach_into_zero_tail(stream, reader, rest, &is_zeroed, error));
    if (is_zeroed)
        return J2KCUDA_OK;
    j2kcuda_finish_part_table(stream, &listed);
    *table = listed;
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_check_listed_part(const struct codestream *stream, struct reader *reader,
                                         uint32_t tile, const struct tile_part *part, j2kcuda_error *error)
{
    const struct range whole = {part->bytes.start - SOT_BYTES, part->bytes.end};
    struct span bytes;
    TRY(reader_look(reader, whole, SOT_BYTES, reader->source->gap_bytes, &bytes, error));
    const struct sot sot = parse_sot(bytes.data);
    /* A length of 0 means that the part is the last, and that only EOC may follow. */
    const bool has_length =
        sot.length == range_length(whole) || (sot.length == 0 && stream->tile_parts.end - whole.end <= 2U);
    if (!starts_with_sot(bytes) || sot.tile != tile || sot.number != part->number || !has_length)
        return FAIL(error, CORRUPT, "part %u is not where the TLM segments say", part->number);
    return J2KCUDA_OK;
}
