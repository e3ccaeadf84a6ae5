/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/visit.h"

#define GAPS_IN_A_SMALL_TILE 32U

static uint32_t count_parts(const struct tile_part *first)
{
    uint32_t count = 0;
    for (const struct tile_part *part = first; part; part = part->next)
        count++;
    return count;
}

static bool touches_next(const struct tile_part *part)
{
    return part->next && part->next->bytes.start - SOT_BYTES == part->bytes.end;
}

/* Keeps reads out of other tiles' parts, or a wide gap would make every tile read those of all the others. */
static j2kcuda_status confine_reads(const struct visit *visit, const struct tile_part *first,
                                    j2kcuda_error *error)
{
    struct reader *reader = visit->tools.reader;
    if (!reader->source->read)
        return J2KCUDA_OK;
    struct range *stretches = ARENA_NEW(visit->tools.scratch, struct range, count_parts(first));
    if (!stretches)
        return OUT_OF_MEMORY(error);
    reader->stretches = stretches;
    reader->stretch_count = 0;
    for (const struct tile_part *part = first; part; part = part->next) {
        const uint64_t start = part->bytes.start - SOT_BYTES;
        while (touches_next(part))
            part = part->next;
        stretches[reader->stretch_count++] = (struct range){start, part->bytes.end};
    }
    return J2KCUDA_OK;
}

/* A small tile, or one that is mostly wanted, is cheaper read at once than header by header. */
static uint64_t bytes_ahead_in_a_part(const struct visit *visit, const struct tile_part *first)
{
    const struct reader *reader = visit->tools.reader;
    const uint64_t small = visit->need->reduce == 0 ? GAPS_IN_A_SMALL_TILE * reader->source->gap_bytes : 0U;
    uint64_t total = 0;
    for (const struct tile_part *part = first; part; part = part->next)
        total += range_length(part->bytes);
    if (total <= min_u64(visit->need->covers_tile ? UINT64_MAX : small, reader->capacity / 2U))
        return total;
    return min_u64(reader_gap(reader), longest_read(reader) / max_u32(count_parts(first), 1));
}

/* Every part's header is needed, so the read for one runs on into the next if that is near. */
static j2kcuda_status read_ahead(const struct visit *visit, const struct tile_part *first,
                                 j2kcuda_error *error)
{
    if (!visit->image->source.read)
        return J2KCUDA_OK;
    const uint64_t ahead = bytes_ahead_in_a_part(visit, first);
    for (const struct tile_part *part = first; part; part = part->next) {
        const uint64_t start = part->bytes.start - SOT_BYTES;
        while (touches_next(part) && range_length(part->bytes) <= 2U * ahead)
            part = part->next;
        const struct range range = {start, min_u64(part->bytes.start + ahead, part->bytes.end)};
        struct span bytes;
        TRY(reader_look(visit->tools.reader, range, range_length(range), 0, &bytes, error));
    }
    return J2KCUDA_OK;
}

static enum index_kind kind_of(const struct visit *visit)
{
    if (visit->need->is_strict)
        return INDEX_STRICT;
    return visit->shuns_length_markers ? INDEX_PLAIN : INDEX_QUICK;
}

/* Without length markers, a quick index is a plain one. */
static bool suits(const struct visit *visit, const struct tile_index *index)
{
    const struct image *image = visit->image;
    const enum index_kind kind = kind_of(visit);
    const bool has_markers =
        image->trusts_length_markers && (image->listed_parts.tiles || index->tile.has_packet_lengths);
    return index->kind == kind || (!has_markers && index->kind != INDEX_STRICT && kind != INDEX_STRICT);
}

static j2kcuda_status create_index(struct visit *visit, bool trusts_part_lengths, struct arena *arena,
                                   struct tile_index **index, j2kcuda_error *error)
{
    struct image *image = visit->image;
    const struct part_table *parts = &image->listed_parts;
    /* TLM may have left the tile out. */
    if (!trusts_part_lengths || kind_of(visit) != INDEX_QUICK || !parts->tiles[visit->tile])
        TRY(j2kcuda_image_walked_parts(image, visit->tools.reader, &parts, error));
    TRY(confine_reads(visit, parts->tiles[visit->tile], error));
    TRY(read_ahead(visit, parts->tiles[visit->tile], error));
    return j2kcuda_index_create(&image->stream, parts, visit->tile, kind_of(visit), visit->tools.reader,
                                arena, index, error);
}

static j2kcuda_status admit(struct visit *visit, const struct tile_index *index, j2kcuda_error *error)
{
    const bool is_first = visit->is_first;
    visit->is_first = false;
    TRY(j2kcuda_check_need(&index->tile, visit->need, error));
    return j2kcuda_charge_tile(visit->limits, &index->tile, visit->need->reduce, is_first, error);
}

static j2kcuda_status extend(struct visit *visit, struct tile_index *index, j2kcuda_error *error)
{
    TRY(admit(visit, index, error));
    visit->index = index;
    return j2kcuda_index_extend(index, visit->need, &visit->tools, error);
}

static j2kcuda_status extend_passing_index(struct visit *visit, j2kcuda_error *error)
{
    struct tile_index *index;
    TRY(create_index(visit, false, visit->tools.scratch, &index, error));
    return extend(visit, index, error);
}

static void drop_index(struct visit *visit)
{
    j2kcuda_arena_free(&visit->held->arena);
    visit->held->index = NULL;
    visit->index = NULL;
}

static j2kcuda_status extend_kept_index(struct visit *visit, j2kcuda_error *error)
{
    struct kept_tile *kept = visit->held;
    if (!kept->index) {
        TRY(create_index(visit, !kept->doubts_part_lengths, &kept->arena, &kept->index, error));
        j2kcuda_image_note_index(visit->image, kept);
    }
    visit->tools.trusts_packet_lengths = !kept->doubts_packet_lengths;
    return extend(visit, kept->index, error);
}

static bool is_led_by_plt(const struct kept_tile *kept)
{
    return kept->index && kept->index->places.resolutions;
}

/* A walk that loses parts which are where TLM says has been stopped by damage elsewhere. */
static j2kcuda_status compare_with_walk(struct visit *visit, bool *is_as_good, j2kcuda_error *error)
{
    const struct part_table *walked;
    TRY(j2kcuda_image_walked_parts(visit->image, visit->tools.reader, &walked, error));
    *is_as_good =
        count_parts(walked->tiles[visit->tile]) >= count_parts(visit->image->listed_parts.tiles[visit->tile]);
    return J2KCUDA_OK;
}

/*
 * What looks like damage may be the fault of TLM, which is set aside if that costs no other request anything.
 */
static j2kcuda_status extend_despite_tlm(struct visit *visit, j2kcuda_error *error)
{
    struct kept_tile *kept = visit->held;
    j2kcuda_status status = extend_kept_index(visit, error);
    if (!is_damage(status) || kept->doubts_part_lengths || is_led_by_plt(kept))
        return status;
    bool is_as_good = true;
    const j2kcuda_error damage = *error;
    if (kept->index)
        TRY(compare_with_walk(visit, &is_as_good, error));
    if (!is_as_good) {
        *error = damage;
        return status;
    }
    drop_index(visit);
    kept->doubts_part_lengths = true;
    status = extend_kept_index(visit, error);
    kept->doubts_part_lengths = kept->index != NULL;
    return status;
}

/* Sets PLT aside if all the tile's packets can be read without it. */
static j2kcuda_status try_without_plt(struct visit *visit, j2kcuda_error *error)
{
    const struct tile_need *need = visit->need;
    const struct tile_need all = {.samples = need->samples, .is_for_whole_image = true};
    visit->need = &all;
    visit->held->doubts_packet_lengths = true;
    const j2kcuda_status status = extend_despite_tlm(visit, error);
    visit->held->doubts_packet_lengths = status == J2KCUDA_OK;
    visit->held->is_damaged = is_damage(status);
    visit->need = need;
    if (status != J2KCUDA_OK)
        drop_index(visit);
    return status;
}

/*
 * If a packet is at odds with PLT, either may be wrong. A damaged tile keeps its PLT, so that only the
 * requests that want such a packet fail, whatever was asked before.
 */
static j2kcuda_status extend_despite_plt(struct visit *visit, j2kcuda_error *error)
{
    const j2kcuda_status status = extend_despite_tlm(visit, error);
    if (!is_damage(status) || !is_led_by_plt(visit->held))
        return status;
    const j2kcuda_error at_odds = *error;
    drop_index(visit);
    if (!visit->held->is_damaged) {
        const j2kcuda_status tried = try_without_plt(visit, error);
        if (!is_damage(tried))
            return tried;
    }
    *error = at_odds;
    return error->status = J2KCUDA_ERROR_CORRUPT; /* the lengths add up, so nothing is cut off */
}

/* A partial picture of a damaged tile is the one that plain bytes give. */
static j2kcuda_status extend_suitable_index(struct visit *visit, j2kcuda_error *error)
{
    struct kept_tile *kept = visit->held;
    if (kind_of(visit) == INDEX_QUICK) {
        if (kept->index && !suits(visit, kept->index))
            drop_index(visit);
        const j2kcuda_status status = extend_despite_plt(visit, error);
        if (!visit->need->accepts_partial || !is_damage(status) || (kept->index && kept->doubts_part_lengths))
            return status;
        visit->shuns_length_markers = true;
    }
    if (kept->index && !suits(visit, kept->index))
        drop_index(visit);
    return extend_kept_index(visit, error);
}

static j2kcuda_status extend_with_tile_alone(struct visit *visit, j2kcuda_error *error)
{
    pthread_rwlock_wrlock(&visit->held->lock);
    const j2kcuda_status status = extend_suitable_index(visit, error);
    if (!visit->held->index || visit->held->index->is_spoiled)
        drop_index(visit);
    return status;
}

/* The second try has the image's memory to itself, so its verdict does not depend on other threads. */
static j2kcuda_status grow_kept_index(struct visit *visit, j2kcuda_error *error)
{
    struct image *image = visit->image;
    const struct heap *planning = visit->tools.scratch->heap;
    const uint64_t planning_refusals = atomic_load(&planning->refusals);
    uint64_t refusals = atomic_load(&image->heap->refusals);
    pthread_rwlock_rdlock(&image->growth_lock);
    j2kcuda_status status = extend_with_tile_alone(visit, error);
    pthread_rwlock_unlock(&image->growth_lock);
    /* Dropping indexes makes room in the image's heap and in the system, but not under a decoder's bound. */
    const bool is_decoders_lack = atomic_load(&image->heap->refusals) == refusals &&
                                  atomic_load(&planning->refusals) != planning_refusals;
    if (status != J2KCUDA_ERROR_HOST_NOMEM || is_decoders_lack)
        return status;
    pthread_rwlock_unlock(&visit->held->lock);
    pthread_rwlock_wrlock(&image->growth_lock);
    j2kcuda_image_drop_indexes(image);
    refusals = atomic_load(&image->heap->refusals);
    status = j2kcuda_image_name_limit(image, refusals, extend_with_tile_alone(visit, error), error);
    pthread_rwlock_unlock(&image->growth_lock);
    return status;
}

static j2kcuda_status enter_kept_tile(struct visit *visit, j2kcuda_error *error)
{
    struct image *image = visit->image;
    struct kept_tile *kept = visit->held = &image->tiles[visit->tile];
    pthread_rwlock_rdlock(&kept->lock);
    if (kept->index && suits(visit, kept->index)) {
        TRY(admit(visit, kept->index, error));
        TRY(confine_reads(visit, kept->index->first_part, error));
        if (j2kcuda_index_serves(kept->index, visit->need, visit->tools.scratch)) {
            visit->index = kept->index;
            return J2KCUDA_OK;
        }
    }
    pthread_rwlock_unlock(&kept->lock);
    const j2kcuda_status status = grow_kept_index(visit, error);
    atomic_fetch_add(&image->packets_read, visit->tools.packets_read);
    return status;
}

j2kcuda_status j2kcuda_enter_tile(struct visit *visit, j2kcuda_error *error)
{
    const bool is_kept =
        !visit->is_passing && (visit->image->is_opened || (visit->image->tiles && !visit->is_only));
    const j2kcuda_status status =
        is_kept ? enter_kept_tile(visit, error) : extend_passing_index(visit, error);
    const bool has_picture = visit->index && (is_damage(status) || status == J2KCUDA_ERROR_UNSUPPORTED);
    return has_picture && visit->need->accepts_partial ? (error->status = J2KCUDA_PARTIAL) : status;
}

void j2kcuda_leave_tile(struct visit *visit)
{
    if (visit->held)
        pthread_rwlock_unlock(&visit->held->lock);
    visit->held = NULL;
    visit->index = NULL;
    if (visit->is_only && visit->image->is_opened)
        j2kcuda_image_shed_indexes(visit->image);
}
