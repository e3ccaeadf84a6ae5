/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/residence.h"

/* A million small images cannot afford an arena each, so every record is one chunk of the image's heap. */
static void *take_record(struct image *image, uint64_t bytes)
{
    struct chunk *chunk = j2kcuda_heap_take(image->heap, bytes);
    return chunk ? chunk->bytes : NULL;
}

static void free_record(struct image *image, const void *record)
{
    struct chunk *chunk = (struct chunk *)((uintptr_t)record - offsetof(struct chunk, bytes));
    chunk->next = NULL;
    j2kcuda_heap_give_back(image->heap, chunk);
}

struct residence *j2kcuda_residence_create(struct image *image, struct shelf *shelf)
{
    const size_t bytes =
        sizeof(struct residence) + tile_count(&image->stream) * sizeof(struct resident_tile *);
    struct residence *residence = take_record(image, bytes);
    if (!residence)
        return NULL;
    memset(residence, 0, bytes);
    residence->shelf = j2kcuda_shelf_retain(shelf);
    return residence;
}

void j2kcuda_resident_tile_destroy(struct image *image, struct shelf *shelf, const struct resident_tile *tile)
{
    if (tile->berth)
        j2kcuda_shelf_retire(shelf, tile->berth);
    free_record(image, tile);
}

void j2kcuda_residence_destroy(struct image *image, struct residence *residence)
{
    for (uint32_t i = 0; i < tile_count(&image->stream); i++)
        if (residence->tiles[i])
            j2kcuda_resident_tile_destroy(image, residence->shelf, residence->tiles[i]);
    j2kcuda_shelf_release(residence->shelf);
    free_record(image, residence);
}

static bool has_own_resolutions(const struct tile *tile, uint32_t component)
{
    return component == 0 ||
           tile->components[component].resolutions != tile->components[component - 1U].resolutions;
}

static uint64_t count_own_resolutions(const struct tile *tile)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < tile->parameters.component_count; i++)
        count += has_own_resolutions(tile, i) ? tile->components[i].levels + 1U : 0U;
    return count;
}

static struct tile copy_geometry(const struct tile *tile, struct tile_component *components,
                                 struct resolution *resolutions)
{
    const struct resolution *last_copy = NULL;
    for (uint32_t i = 0; i < tile->parameters.component_count; i++) {
        const struct tile_component *component = &tile->components[i];
        if (has_own_resolutions(tile, i)) {
            last_copy =
                memcpy(resolutions, component->resolutions, (component->levels + 1U) * sizeof *resolutions);
            resolutions += component->levels + 1U;
        }
        components[i] = *component;
        components[i].resolutions = last_copy;
    }
    return (struct tile){.stream = tile->stream,
                         .number = tile->number,
                         .area = tile->area,
                         .parameters = {.component_count = tile->parameters.component_count,
                                        .layers = tile->parameters.layers,
                                        .component_transform = tile->parameters.component_transform},
                         .components = components,
                         .resolution_count = tile->resolution_count};
}

struct resident_tile *j2kcuda_resident_tile_create(struct image *image, const struct tile *tile,
                                                   const struct listed_band *bands,
                                                   const struct block_table *table)
{
    const size_t band_bytes = (size_t)tile->resolution_count * 3U * sizeof *bands;
    uint64_t bytes = sizeof(struct resident_tile);
    const uint64_t components_at =
        size_append(&bytes, tile->parameters.component_count * sizeof *tile->components, CHUNK_ALIGNMENT);
    const uint64_t resolutions_at =
        size_append(&bytes, count_own_resolutions(tile) * sizeof(struct resolution), CHUNK_ALIGNMENT);
    const uint64_t bands_at = size_append(&bytes, band_bytes, CHUNK_ALIGNMENT);
    const uint64_t classes_at = size_append(&bytes, table->entry_count, 1);
    struct resident_tile *made = take_record(image, bytes);
    if (!made)
        return NULL;
    uint8_t *record = (uint8_t *)made;
    for (uint64_t i = 0; i < table->entry_count; i++)
        record[classes_at + i] = table->entries[i].block_class;
    *made =
        (struct resident_tile){.bands = memcpy(record + bands_at, bands, band_bytes),
                               .classes = record + classes_at,
                               .tile = copy_geometry(tile, (struct tile_component *)(record + components_at),
                                                     (struct resolution *)(record + resolutions_at))};
    return made;
}

static struct residence *residence_on(const struct image *image, const struct shelf *shelf)
{
    struct residence *residence = image->residences;
    while (residence && residence->shelf != shelf)
        residence = residence->next;
    return residence;
}

void j2kcuda_drop_dead_residences(struct image *image)
{
    pthread_rwlock_wrlock(&image->residence_lock);
    for (struct residence **link = &image->residences; *link;) {
        struct residence *residence = *link;
        if (j2kcuda_shelf_is_closed(residence->shelf)) {
            *link = residence->next;
            j2kcuda_residence_destroy(image, residence);
        } else {
            link = &residence->next;
        }
    }
    pthread_rwlock_unlock(&image->residence_lock);
}

void j2kcuda_add_residence(struct image *image, struct residence *residence)
{
    pthread_rwlock_wrlock(&image->residence_lock);
    if (residence_on(image, residence->shelf)) {
        j2kcuda_residence_destroy(image, residence);
    } else {
        residence->next = image->residences;
        image->residences = residence;
    }
    pthread_rwlock_unlock(&image->residence_lock);
}

const struct residence *j2kcuda_find_residence(struct image *image, const struct shelf *shelf)
{
    pthread_rwlock_rdlock(&image->residence_lock);
    const struct residence *residence = residence_on(image, shelf);
    pthread_rwlock_unlock(&image->residence_lock);
    return residence;
}

void j2kcuda_drop_residences(struct image *image)
{
    while (image->residences) {
        struct residence *residence = image->residences;
        image->residences = residence->next;
        j2kcuda_residence_destroy(image, residence);
    }
}
