/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/block_list.h"

#include "work/block_jobs.h"

/* At least, for the bytes between a tile's parts to be worth sending. */
#define BODY_BYTES_PER_OTHER_BYTE 4U

#define SURPLUS_PASSES "a code-block has more passes than its bit planes allow"

static const struct block_entry empty_entry = {.block_class = CLASS_ZERO};

struct band_lister {
    struct block_lister *tile;
    const struct band_window *window;
    const struct precinct *precinct; /* the one in hand */
    uint32_t row_length;             /* of the precinct, in blocks */
    bool has_ht, has_refinement;     /* so far */
    uint32_t most_classic_passes;
};

INLINE j2kcuda_status reserve_contributions(struct block_lister *lister, uint64_t count)
{
    struct block_table *table = lister->table;
    if ((lister->is_verbatim ||
         ARENA_GROW(lister->arena, table->runs, table->run_count, count, &lister->run_capacity)) &&
        ARENA_GROW(lister->arena, table->segment_lengths, table->segment_count, count,
                   &lister->segment_capacity))
        return J2KCUDA_OK;
    return OUT_OF_MEMORY(lister->error);
}

INLINE j2kcuda_status reserve_entries(struct block_lister *lister, uint64_t count)
{
    struct block_table *table = lister->table;
    return ARENA_GROW(lister->arena, table->entries, table->entry_count, count, &lister->entry_capacity)
               ? J2KCUDA_OK
               : OUT_OF_MEMORY(lister->error);
}

/* With one layer, the bytes of each block lie together. */
static bool suits_verbatim(const struct tile *tile)
{
    uint64_t body_bytes = 0;
    uint64_t end = 0;
    for (const struct part_data *part = tile->parts; part; part = part->next) {
        if (part->body.start < end)
            return false;
        body_bytes += range_length(part->body);
        end = part->body.end;
    }
    return tile->parts && tile->parameters.layers == 1 &&
           end - tile->parts->body.start <=
               min_u64(body_bytes + body_bytes / BODY_BYTES_PER_OTHER_BYTE, MOST_TABLE_BYTES);
}

j2kcuda_status j2kcuda_expect_whole_tile(struct block_lister *lister, bool may_be_verbatim)
{
    const struct tile *tile = &lister->index->tile;
    const struct precinct_store *store = &lister->index->store;
    lister->is_verbatim = may_be_verbatim && suits_verbatim(tile);
    if (lister->is_verbatim) {
        lister->table->runs = ARENA_NEW(lister->arena, struct run, 1);
        if (!lister->table->runs)
            return OUT_OF_MEMORY(lister->error);
        *lister->table->runs = (struct run){.from = tile->parts->body.start};
    }
    /* The index tells the arrays' sizes, but for the blocks of empty precincts. */
    TRY(reserve_entries(lister, store->block_count + store->block_count / 2U));
    return reserve_contributions(lister, store->block_count / 4U +
                                             max_u64(store->block_count, store->contribution_count));
}

/* The verbatim run ends with the last packet that has any of the blocks. */
INLINE void extend_verbatim_run(struct block_table *table, const struct packet_body *packet)
{
    if (packet->length == 0)
        return;
    table->byte_count = max_u64(table->byte_count, packet->offset + packet->length - table->runs->from);
    table->runs->length = (uint32_t)table->byte_count;
    table->run_count = 1;
}

/* Bytes that follow one another in the file, as those of a packet do, are copied together. */
INLINE uint32_t add_run(struct block_table *table, const struct contribution *contribution)
{
    const uint64_t from = contribution->packet->offset + contribution->offset;
    const uint32_t to = (uint32_t)table->byte_count;
    struct run *next = table->runs + table->run_count;
    if (table->run_count > 0 && next[-1].from + next[-1].length == from)
        next[-1].length += contribution->length;
    else if (contribution->length > 0)
        table->runs[table->run_count++] = (struct run){from, to, contribution->length};
    table->byte_count += contribution->length;
    return to;
}

/* Returns where they will be among the table's. */
INLINE uint32_t add_bytes(const struct block_lister *lister, const struct contribution *contribution)
{
    const struct packet_body *packet = contribution->packet;
    if (!lister->is_verbatim)
        return add_run(lister->table, contribution);
    return packet->length > 0 ? (uint32_t)(packet->offset - lister->table->runs->from) + contribution->offset
                              : 0U;
}

/*
 * A cleanup pass replaces all before it, so only the last with bytes counts. With none, the block is empty.
 */
INLINE void describe_ht(struct band_lister *band, const struct contribution *history, uint32_t count,
                        int32_t first_plane, struct block_entry *entry)
{
    uint32_t next = count;
    while (next > 0 && (history[next - 1U].length == 0 || history[next - 1U].first_pass % 3 != 0))
        next--;
    if (next == 0)
        return;
    const struct contribution *cleanup = &history[next - 1U];
    const int32_t plane = first_plane - cleanup->first_pass / 3;
    if (!ht_passes_fit(plane, 1)) {
        band->tile->damage = SURPLUS_PASSES;
        return;
    }
    const uint32_t data = add_bytes(band->tile, cleanup);
    uint32_t refinement_length = 0;
    uint32_t passes = 1;
    for (; next < count && history[next].first_pass % 3 != 0; next++) { /* SigProp and MagRef */
        (void)add_bytes(band->tile, &history[next]);
        refinement_length += history[next].length;
        passes += history[next].passes;
    }
    if (!ht_passes_fit(plane, ht_passes(passes, refinement_length))) {
        band->tile->damage = SURPLUS_PASSES;
        refinement_length = 0;
    }
    *entry = (struct block_entry){.data = data,
                                  .length = cleanup->length,
                                  .refinement_length = refinement_length,
                                  .block_class = band->window->ht_class,
                                  .plane = (uint8_t)plane,
                                  .passes = ht_passes(passes, refinement_length)};
    band->has_ht = true;
    band->has_refinement |= entry->passes > 1;
}

INLINE void describe_classic(struct band_lister *band, const struct contribution *history, uint32_t count,
                             int32_t first_plane, struct block_entry *entry)
{
    struct block_table *table = band->tile->table;
    uint32_t length = 0;
    uint32_t passes = 0;
    for (uint32_t i = 0; i < count; i++) {
        length += history[i].length;
        passes += history[i].passes;
    }
    if (count == 0 ||
        ((band->window->shape.style & STYLE_MIXED) && length == 0)) /* only a later layer told its coder */
        return;
    if (!classic_passes_fit(first_plane, passes)) {
        band->tile->damage = SURPLUS_PASSES;
        if (first_plane < 0)
            return;
        passes = 3U * (uint32_t)first_plane + 1U;
    }
    *entry = (struct block_entry){.length = length,
                                  .first_segment = (uint32_t)table->segment_count,
                                  .block_class = classic_class(&band->window->shape, length, passes),
                                  .plane = (uint8_t)first_plane,
                                  .passes = (uint8_t)passes};
    for (uint32_t i = 0; i < count; i++) {
        if (classic_starts_segment(band->window->shape.style, history[i].first_pass))
            table->segment_lengths[table->segment_count++] = 0;
        table->segment_lengths[table->segment_count - 1U] += history[i].length;
        const uint32_t data = add_bytes(band->tile, &history[i]);
        entry->data = i == 0 ? data : entry->data;
    }
    band->most_classic_passes = max_u32(band->most_classic_passes, passes);
}

/* `history` is the block's usable contributions, oldest first. The entry stays empty if none has bytes. */
INLINE void describe_history(struct band_lister *band, const struct code_block *block,
                             const struct contribution *history, uint32_t count, struct block_entry *entry)
{
    const int32_t first_plane = band->window->planes - 1 - block->missing_planes;
    if (block->coder == CODER_CLASSIC)
        describe_classic(band, history, count, first_plane, entry);
    else
        describe_ht(band, history, count, first_plane, entry);
}

static j2kcuda_status describe_listed_block(struct band_lister *band, const struct code_block *block,
                                            struct block_entry *entry)
{
    struct contribution history[MAX_PASSES];
    uint32_t first = MAX_PASSES;
    for (const struct contribution *next = block->newest; next; next = next->older)
        if (is_usable(next, band->tile->layers))
            history[--first] = *next;
    TRY(reserve_contributions(band->tile, MAX_PASSES - first + band->row_length));
    describe_history(band, block, history + first, MAX_PASSES - first, entry);
    return J2KCUDA_OK;
}

static j2kcuda_status describe_block(struct band_lister *band, const struct code_block *block,
                                     struct block_entry *entry)
{
    if (block->sole_passes == 0)
        return describe_listed_block(band, block, entry);
    const struct contribution sole = sole_contribution(band->precinct, block);
    TRY(reserve_contributions(band->tile, band->row_length));
    if (is_usable(&sole, band->tile->layers))
        describe_history(band, block, &sole, 1, entry);
    return J2KCUDA_OK;
}

/*
 * Most blocks that have data are plain: they have just an HT cleanup pass, in their precinct's first packet.
 */
struct plain_lister {
    const struct precinct *precinct;
    struct block_table *table;
    uint64_t usable_bytes;  /* of that packet */
    uint32_t verbatim_data; /* where its body is among the table's bytes */
    int32_t top_plane;
    uint8_t block_class;
    bool is_verbatim;
};

INLINE struct plain_lister plain_lister_of(const struct block_lister *lister,
                                           const struct band_window *window, const struct precinct *precinct,
                                           bool is_verbatim)
{
    const struct packet_body *packet = &precinct->first_packet;
    return (struct plain_lister){precinct,
                                 lister->table,
                                 packet->layer < lister->layers ? packet->length : 0U,
                                 is_verbatim ? (uint32_t)(packet->offset - lister->table->runs->from) : 0U,
                                 window->planes - 1,
                                 window->ht_class,
                                 is_verbatim};
}

/* Returns false, and lists nothing, for any other block. */
INLINE bool list_plain_block(const struct plain_lister *lister, const struct code_block *block,
                             struct block_entry *entry)
{
    const int32_t plane = lister->top_plane - block->missing_planes;
    if (block->coder != CODER_HT || block->sole_passes != 1 || block->sole_first_pass != 0 ||
        (uint64_t)block->sole.offset + block->sole.length > lister->usable_bytes || !ht_passes_fit(plane, 1))
        return false;
    const struct contribution sole = sole_contribution(lister->precinct, block);
    *entry = (struct block_entry){.data = lister->is_verbatim ? lister->verbatim_data + sole.offset
                                                              : add_run(lister->table, &sole),
                                  .length = sole.length,
                                  .block_class = lister->block_class,
                                  .plane = (uint8_t)plane,
                                  .passes = 1};
    return true;
}

INLINE j2kcuda_status list_row(struct band_lister *band, const struct plain_lister *plain,
                               const struct code_block *blocks, struct block_entry *entries)
{
    const struct code_block *end = blocks + band->row_length;
    for (const struct code_block *block = blocks; block < end; block++, entries++) {
        if (list_plain_block(plain, block, entries)) {
            band->has_ht = true;
            continue;
        }
        *entries = empty_entry;
        if (block->coder != CODER_ABSENT)
            TRY(describe_block(band, block, entries));
    }
    return J2KCUDA_OK;
}

/* `is_verbatim` is a compile-time constant. */
INLINE j2kcuda_status list_rows(struct band_lister *band, struct rect all, struct rect cells,
                                struct block_entry *entries, bool is_verbatim)
{
    const struct plain_lister plain = plain_lister_of(band->tile, band->window, band->precinct, is_verbatim);
    const struct code_block *blocks =
        band->precinct->bands[band->window->index].blocks + rect_index(all, cells.x0, cells.y0);
    const size_t entry_stride = rect_width(band->window->cells);
    for (size_t y = 0; y < rect_height(cells); y++) {
        if (!is_verbatim)
            TRY(reserve_contributions(band->tile, band->row_length));
        TRY(list_row(band, &plain, blocks + y * rect_width(all), entries + y * entry_stride));
    }
    return J2KCUDA_OK;
}

/* The blocks in `cells` of the precinct in hand, which has those in `all`. */
INLINE j2kcuda_status list_precinct(struct band_lister *band, struct rect all, struct rect cells,
                                    struct block_entry *entries)
{
    band->row_length = rect_width(cells);
    if (!band->tile->is_verbatim)
        return list_rows(band, all, cells, entries, false);
    extend_verbatim_run(band->tile->table, &band->precinct->first_packet);
    return list_rows(band, all, cells, entries, true);
}

INLINE bool has_blocks(const struct precinct *precinct, uint32_t band, uint32_t layers)
{
    return precinct && precinct->bands[band].blocks && precinct->bands[band].first_layer < layers;
}

static bool any_has_blocks(const struct band_window *window, const struct precinct_table *precincts,
                           uint32_t layers)
{
    for (uint32_t j = window->precincts.y0; j < window->precincts.y1; j++)
        for (uint32_t i = window->precincts.x0; i < window->precincts.x1; i++)
            if (has_blocks(find_precinct(precincts, window->resolution, i, j), window->index, layers))
                return true;
    return false;
}

static void list_empty_blocks(struct block_entry *entries, size_t stride, struct rect cells)
{
    for (size_t y = 0; y < rect_height(cells); y++)
        for (size_t x = 0; x < rect_width(cells); x++)
            entries[y * stride + x] = empty_entry;
}

static j2kcuda_status list_precincts(struct band_lister *band, const struct precinct_table *precincts,
                                     struct block_entry *entries)
{
    const struct band_window *window = band->window;
    const struct resolution *resolution = window->resolution;
    const struct cell_size size = resolution->sizes.precinct_blocks;
    for (uint32_t j = window->precincts.y0; j < window->precincts.y1; j++) {
        for (uint32_t i = window->precincts.x0; i < window->precincts.x1; i++) {
            const struct rect all = rect_of_cell(resolution->bands[window->index].block_cells, i, j, size);
            const struct rect cells = rect_intersect(all, window->cells);
            struct block_entry *first = entries + rect_index(window->cells, cells.x0, cells.y0);
            band->precinct = find_precinct(precincts, resolution, i, j);
            if (has_blocks(band->precinct, window->index, band->tile->layers))
                TRY(list_precinct(band, all, cells, first));
            else
                list_empty_blocks(first, rect_width(window->cells), cells);
        }
    }
    return J2KCUDA_OK;
}

static uint16_t state_units(const struct band_lister *band)
{
    if (band->has_ht && !band->has_refinement && band->most_classic_passes == 0)
        return band->window->plain_state_units;
    struct block_job largest = band->window->shape;
    largest.passes = band->has_refinement ? 3U : 1U;
    const uint32_t ht_bytes = band->has_ht ? ht_state_bytes(&largest) : 0U;
    largest.passes = (uint8_t)band->most_classic_passes;
    const uint32_t classic_bytes = largest.passes > 0 ? classic_state_bytes(&largest) : 0U;
    return (uint16_t)divide_up(max_u32(ht_bytes, classic_bytes), STATE_UNIT);
}

void j2kcuda_open_band_window(struct band_window *window, const struct resolution *resolution, uint32_t index,
                              struct rect cells)
{
    const struct band *band = &resolution->bands[index];
    window->resolution = resolution;
    window->index = index;
    window->cells = cells;
    window->precincts = rect_cells(cells, resolution->sizes.precinct_blocks);
    window->shape =
        (struct block_job){.style = resolution->block_style,
                           .width = min_u32(1U << resolution->sizes.block.x, rect_width(band->area)),
                           .height = min_u32(1U << resolution->sizes.block.y, rect_height(band->area))};
    window->planes = band->planes;
    window->ht_class = is_wide_band(band) ? CLASS_HT_WIDE : ht_class(window->shape.width);
    window->plain_state_units = (uint16_t)divide_up(ht_state_bytes(&window->shape), STATE_UNIT);
    window->is_lone =
        rect_area(band->block_cells) == 1 && has_one_precinct(resolution) && !is_wide_band(band);
}

/* Inlined, it would cost the short way its large frame. */
__attribute__((noinline)) static j2kcuda_status list_any_band(struct block_lister *lister,
                                                              const struct band_window *window,
                                                              const struct precinct_table *precincts,
                                                              struct listed_band *listed)
{
    *listed = (struct listed_band){0, 0, false};
    if (!precincts->precincts)
        return J2KCUDA_OK;
    const struct resolution *resolution = window->resolution;
    const bool is_one_precinct = has_one_precinct(resolution);
    struct band_lister band = {.tile = lister, .window = window, .precinct = precincts->precincts[0]};
    if (is_one_precinct ? !has_blocks(band.precinct, window->index, lister->layers)
                        : !any_has_blocks(window, precincts, lister->layers))
        return J2KCUDA_OK;
    if (window->planes > (int32_t)MAX_WIDE_PLANES)
        return FAIL(lister->error, UNSUPPORTED,
                    "a subband has %d bit planes, and more than %u are not supported", window->planes,
                    MAX_WIDE_PLANES);
    TRY(reserve_entries(lister, rect_area(window->cells)));
    struct block_entry *entries = lister->table->entries + lister->table->entry_count;
    TRY(is_one_precinct
            ? list_precinct(&band, resolution->bands[window->index].block_cells, window->cells, entries)
            : list_precincts(&band, precincts, entries));
    *listed =
        (struct listed_band){(uint32_t)lister->table->entry_count, state_units(&band), band.has_refinement};
    if (listed->state_units > 0)
        lister->table->entry_count += rect_area(window->cells);
    return J2KCUDA_OK;
}

/* The short way for most subbands of a small tile. Returns false, and lists nothing, if it does not serve. */
INLINE bool list_lone_block(struct block_lister *lister, const struct band_window *window,
                            const struct precinct_table *precincts)
{
    struct block_table *table = lister->table;
    const struct precinct *precinct = precincts->precincts ? precincts->precincts[0] : NULL;
    if (!window->is_lone || !lister->is_verbatim || table->entry_count == lister->entry_capacity ||
        !has_blocks(precinct, window->index, lister->layers))
        return false;
    const struct plain_lister plain = plain_lister_of(lister, window, precinct, true);
    if (!list_plain_block(&plain, precinct->bands[window->index].blocks, &table->entries[table->entry_count]))
        return false;
    extend_verbatim_run(table, &precinct->first_packet);
    return true;
}

j2kcuda_status j2kcuda_list_band(struct block_lister *lister, const struct band_window *window,
                                 const struct precinct_table *precincts, struct listed_band *listed)
{
    if (!list_lone_block(lister, window, precincts))
        return list_any_band(lister, window, precincts, listed);
    *listed = (struct listed_band){(uint32_t)lister->table->entry_count++, window->plain_state_units, false};
    return J2KCUDA_OK;
}
