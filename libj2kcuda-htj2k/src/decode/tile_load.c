/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/tile_load.h"

#include "decode/gather.h"
#include "image/visit.h"

#define MOST_OUTBOX_BYTES ((uint64_t)1 << 20)

/* Collects the parts of a table on their way to its berth, since each store waits for the device. */
struct outbox {
    struct shelf *shelf;
    const struct berth *berth;
    uint8_t *bytes;
    uint64_t capacity, used;
    uint64_t stored; /* before these */
};

static j2kcuda_status flush(struct outbox *outbox, j2kcuda_error *error)
{
    TRY(j2kcuda_shelf_store(outbox->shelf, outbox->berth, outbox->stored, outbox->bytes, (size_t)outbox->used,
                            error));
    outbox->stored += outbox->used;
    outbox->used = 0;
    return J2KCUDA_OK;
}

static j2kcuda_status post_range(struct outbox *outbox, struct reader *reader, struct range range,
                                 j2kcuda_error *error)
{
    while (range.start < range.end) {
        if (outbox->used == outbox->capacity)
            TRY(flush(outbox, error));
        const uint64_t length = min_u64(range_length(range), outbox->capacity - outbox->used);
        TRY(j2kcuda_reader_copy(reader, (struct range){range.start, range.start + length}, range.end,
                                outbox->bytes + outbox->used, error));
        outbox->used += length;
        range.start += length;
    }
    return J2KCUDA_OK;
}

static j2kcuda_status post_memory(struct outbox *outbox, const void *bytes, uint64_t length,
                                  j2kcuda_error *error)
{
    struct source source = {.bytes = bytes, .length = length};
    return post_range(outbox, &(struct reader){.source = &source}, (struct range){0, length}, error);
}

static j2kcuda_status post_table(struct outbox *outbox, const struct block_table *table,
                                 struct reader *reader, j2kcuda_error *error)
{
    TRY(post_memory(outbox, table->entries, table->entry_count * sizeof *table->entries, error));
    TRY(post_memory(outbox, table->segment_lengths, table->segment_count * sizeof *table->segment_lengths,
                    error));
    for (uint64_t i = 0; i < table->run_count; i++) {
        const struct run *run = &table->runs[i];
        TRY(table->source ? post_memory(outbox, table->source + run->from, run->length, error)
                          : post_range(outbox, reader, run_range(run), error));
    }
    return flush(outbox, error);
}

static j2kcuda_status store_table(const struct tile_load *load, struct block_table *table,
                                  struct reader *reader, struct resident_tile *tile, j2kcuda_error *error)
{
    struct arena *scratch = &load->memory->scratch;
    const uint64_t segments_at = table->entry_count * sizeof *table->entries;
    const uint64_t bytes_at = segments_at + table->segment_count * sizeof *table->segment_lengths;
    const uint64_t bytes = bytes_at + table->byte_count;
    if (table->entry_count == 0)
        return J2KCUDA_OK;
    if (max_u64(table->byte_count, max_u64(table->entry_count, table->segment_count)) > MOST_TABLE_BYTES)
        return FAIL(error, LIMIT, "a resident tile can have up to 2 GiB of coded bytes");
    TRY(j2kcuda_shelf_take(load->shelf, bytes, &tile->berth, error));
    const uint64_t address = j2kcuda_berth_address(tile->berth);
    tile->addresses = (struct table_addresses){address, address + segments_at, address + bytes_at};

    if (!table->source && table->run_count > 1) /* they are not in the file's order */
        TRY(j2kcuda_gather_bytes(table, reader, scratch, scratch, error));
    const uint64_t most = max_u64(min_u64(load->store_capacity, load->reader_capacity), 1);
    const uint64_t capacity = min_u64(min_u64(bytes, MOST_OUTBOX_BYTES), most);
    struct outbox outbox = {load->shelf, tile->berth, ARENA_NEW(scratch, uint8_t, capacity), capacity, 0, 0};
    return outbox.bytes ? post_table(&outbox, table, reader, error) : OUT_OF_MEMORY(error);
}

static j2kcuda_status list_component(struct block_lister *lister, const struct tile_component *component,
                                     struct listed_band *bands)
{
    for (uint32_t number = 0; number <= component->levels; number++) {
        const struct resolution *resolution = &component->resolutions[number];
        const uint32_t in_tile = component->first_resolution + number;
        for (uint32_t i = 0; i < resolution->band_count; i++) {
            struct band_window window;
            if (rect_is_empty(resolution->bands[i].block_cells))
                continue;
            j2kcuda_open_band_window(&window, resolution, i, resolution->bands[i].block_cells);
            TRY(j2kcuda_list_band(lister, &window, &lister->index->store.tables[in_tile],
                                  &bands[resident_band_number(in_tile, i)]));
        }
    }
    return J2KCUDA_OK;
}

static j2kcuda_status load_from_index(const struct tile_load *load, const struct tile_index *index,
                                      struct reader *reader, const struct resident_tile **loaded,
                                      j2kcuda_error *error)
{
    struct arena *scratch = &load->memory->scratch;
    struct block_table table = {.source = load->image->source.bytes};
    struct block_lister lister = {.index = index,
                                  .layers = index->tile.parameters.layers,
                                  .table = &table,
                                  .arena = scratch,
                                  .error = error};
    struct listed_band *bands =
        ARENA_ZEROED(scratch, struct listed_band, (uint64_t)3 * index->tile.resolution_count);
    if (!bands)
        return OUT_OF_MEMORY(error);
    TRY(j2kcuda_expect_whole_tile(&lister, true));
    for (uint32_t i = 0; i < index->tile.parameters.component_count; i++)
        TRY(list_component(&lister, &index->tile.components[i], bands));
    if (lister.damage)
        return FAIL(error, CORRUPT, "%s", lister.damage);
    struct resident_tile *tile = j2kcuda_resident_tile_create(load->image, &index->tile, bands, &table);
    if (!tile)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = store_table(load, &table, reader, tile, error);
    if (status == J2KCUDA_OK)
        *loaded = tile;
    else
        j2kcuda_resident_tile_destroy(load->image, load->shelf, tile);
    return status;
}

j2kcuda_status j2kcuda_load_tile(const struct tile_load *load, const struct resident_tile **loaded,
                                 j2kcuda_error *error)
{
    const struct tile_need all = {.is_for_whole_image = true, .covers_tile = true};
    struct reader reader = {
        .source = &load->image->source, .buffers = &load->memory->buffers, .capacity = load->reader_capacity};
    struct visit visit = {.image = load->image,
                          .tile = load->tile,
                          .need = &all,
                          .limits = load->limits,
                          .is_first = true,
                          .is_passing = true,
                          .tools = {.reader = &reader, .scratch = &load->memory->scratch}};
    j2kcuda_status status = j2kcuda_enter_tile(&visit, error);
    if (status == J2KCUDA_OK)
        status = load_from_index(load, visit.index, &reader, loaded, error);
    j2kcuda_leave_tile(&visit);
    load->memory->packets_read += visit.tools.packets_read;
    if (status != J2KCUDA_OK)
        j2kcuda_error_prefix(error, "tile %u: ", load->tile);
    return status;
}
