/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/visit.h"

#define GAPS_IN_A_SMALL_TILE 32U

/* A small tile, or one that is mostly wanted, is cheaper read at once than header by header. */
static j2kcuda_status read_ahead(const struct visit *visit, const struct tile_part *first,
                                 j2kcuda_error *error)
{
    const struct source *source = &visit->image->source;
    const uint64_t small = visit->need->reduce == 0 ? GAPS_IN_A_SMALL_TILE * source->gap_bytes : 0U;
    const uint64_t most = min_u64(visit->need->covers_tile ? UINT64_MAX : small, READER_BYTES / 2U);
    uint64_t total = 0;
    for (const struct tile_part *part = first; source->read && part; part = part->next)
        total += range_length(part->bytes);
    for (const struct tile_part *part = first; source->read && total <= most && part; part = part->next) {
        struct range range = {part->bytes.start - SOT_BYTES, part->bytes.end};
        struct span bytes;
        for (; part->next && part->next->bytes.start - SOT_BYTES == range.end; part = part->next)
            range.end = part->next->bytes.end;
        TRY(reader_look(visit->tools.reader, range, range_length(range), 0, &bytes, error));
    }
    return J2KCUDA_OK;
}

static j2kcuda_status create_index(struct visit *visit, bool trusts_part_lengths, struct arena *arena,
                                   struct tile_index **index, j2kcuda_error *error)
{
    struct image *image = visit->image;
    const struct part_table *parts = &image->listed_parts;
    if (!trusts_part_lengths || !parts->tiles[visit->tile]) /* TLM may have left the tile out */
        TRY(j2kcuda_image_walked_parts(image, visit->tools.reader, &parts, error));
    TRY(read_ahead(visit, parts->tiles[visit->tile], error));
    return j2kcuda_index_create(&image->stream, parts, visit->tile, visit->tools.reader, arena, index, error);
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

/* What looks like damage may be the fault of PLT, or else of TLM. Returns false if neither was trusted. */
static bool doubt_length_markers(struct kept_tile *kept)
{
    bool *doubt = kept->index && kept->index->places.resolutions ? &kept->doubts_packet_lengths
                                                                 : &kept->doubts_part_lengths;
    const bool is_new = !*doubt;
    *doubt = true;
    return is_new;
}

/* Takes the tile alone, and tries again for as long as there is a length marker left to doubt. */
static j2kcuda_status persist_with_kept_index(struct visit *visit, j2kcuda_error *error)
{
    j2kcuda_status status;
    bool has_new_doubt;
    pthread_rwlock_wrlock(&visit->held->lock);
    do {
        status = extend_kept_index(visit, error);
        has_new_doubt = is_damage(status) && doubt_length_markers(visit->held);
        if (has_new_doubt || !visit->held->index || status == J2KCUDA_ERROR_READ ||
            status == J2KCUDA_ERROR_HOST_NOMEM)
            drop_index(visit);
    } while (has_new_doubt);
    return status;
}

/* The second try has the image's memory to itself, so its verdict does not depend on other threads. */
static j2kcuda_status grow_kept_index(struct visit *visit, j2kcuda_error *error)
{
    struct image *image = visit->image;
    pthread_rwlock_rdlock(&image->growth_lock);
    j2kcuda_status status = persist_with_kept_index(visit, error);
    pthread_rwlock_unlock(&image->growth_lock);
    if (status != J2KCUDA_ERROR_HOST_NOMEM)
        return status;
    pthread_rwlock_unlock(&visit->held->lock);
    pthread_rwlock_wrlock(&image->growth_lock);
    j2kcuda_image_drop_indexes(image);
    const uint64_t refusals = atomic_load(&image->heap->refusals);
    status = j2kcuda_image_name_limit(image, refusals, persist_with_kept_index(visit, error), error);
    pthread_rwlock_unlock(&image->growth_lock);
    return status;
}

static j2kcuda_status enter_kept_tile(struct visit *visit, j2kcuda_error *error)
{
    struct image *image = visit->image;
    struct kept_tile *kept = visit->held = &image->tiles[visit->tile];
    pthread_rwlock_rdlock(&kept->lock);
    if (kept->index) {
        TRY(admit(visit, kept->index, error));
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
    const bool is_kept = visit->image->is_opened || (visit->image->tiles && !visit->is_only);
    const j2kcuda_status status =
        is_kept ? enter_kept_tile(visit, error) : extend_passing_index(visit, error);
    if (status == J2KCUDA_ERROR_TRUNCATED && visit->index && visit->need->accepts_partial)
        return j2kcuda_error_set(error, J2KCUDA_PARTIAL, "some of its data is missing");
    return status;
}

void j2kcuda_leave_tile(struct visit *visit)
{
    if (visit->held)
        pthread_rwlock_unlock(&visit->held->lock);
    visit->held = NULL;
    visit->index = NULL;
}
