/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode/image_load.h"

#include "decode/decoding.h"
#include "decode/tile_load.h"
#include "image/opened.h"

#include <inttypes.h>

#define IMAGES_IN_A_STEP 1024U
#define LARGE_FILE_BYTES ((uint64_t)16 << 20)

struct image_load {
    const struct loader *loader;
    struct image *image;
    struct residence *residence;
    struct limits limits;
    atomic_bool has_failed; /* on any thread, so that the others stop */
};

static j2kcuda_status load_tile(struct image_load *load, uint32_t tile, uint32_t worker, j2kcuda_error *error)
{
    struct workspace *workspace = load->loader->workspace;
    struct worker_memory *memory = &workspace->workers[worker];
    const struct tile_load one = {.image = load->image,
                                  .tile = tile,
                                  .shelf = load->loader->shelf,
                                  .limits = &load->limits,
                                  .memory = memory,
                                  .reader_capacity = workspace->reader_capacity,
                                  .store_capacity =
                                      load->loader->pipeline->bounds.host_bytes / workspace->worker_count};
    const j2kcuda_status status = j2kcuda_load_tile(&one, &load->residence->tiles[tile], error);
    j2kcuda_arena_reset(&memory->scratch);
    j2kcuda_arena_reset(&memory->buffers);
    return status;
}

static void tile_task(void *shared, size_t tile, uint32_t worker)
{
    struct image_load *load = shared;
    j2kcuda_error error;
    if (!atomic_load(&load->has_failed) && load_tile(load, (uint32_t)tile, worker, &error) != J2KCUDA_OK)
        atomic_store(&load->has_failed, true);
}

static j2kcuda_status load_tiles_in_turn(struct image_load *load, uint32_t worker, j2kcuda_error *error)
{
    for (uint32_t tile = 0; tile < tile_count(&load->image->stream); tile++)
        TRY(load_tile(load, tile, worker, error));
    return J2KCUDA_OK;
}

/*
 * Only an index tells what an image takes, but a hopeless one should not fill the shelf first. A large file
 * is taken to be at least half coded bytes.
 */
static j2kcuda_status refuse_if_hopeless(const struct loader *loader, const struct image *image,
                                         j2kcuda_error *error)
{
    const uint64_t length = range_length(image->stream.tile_parts);
    return length < LARGE_FILE_BYTES ? J2KCUDA_OK
                                     : j2kcuda_shelf_check_room(loader->shelf, length / 2U, error);
}

enum company {
    ALONE,
    WITH_WORKERS /* a tile's failure then shows only in that the image is not resident */
};

static j2kcuda_status load_image(const struct loader *loader, struct image *image, uint32_t worker,
                                 enum company company, j2kcuda_error *error)
{
    const j2kcuda_decoder_options *options = loader->options;
    if (j2kcuda_find_residence(image, loader->shelf))
        return J2KCUDA_OK;
    TRY(j2kcuda_check_structure(&image->stream, options, error));
    TRY(refuse_if_hopeless(loader, image, error));
    j2kcuda_drop_dead_residences(image);
    struct image_load load = {
        .loader = loader, .image = image, .residence = j2kcuda_residence_create(image, loader->shelf)};
    if (!load.residence)
        return OUT_OF_MEMORY(error);
    j2kcuda_limits_init(&load.limits, options->max_blocks, options->max_packets, image->source.length);
    j2kcuda_status status = J2KCUDA_OK;
    if (company == ALONE)
        status = load_tiles_in_turn(&load, worker, error);
    else
        j2kcuda_workers_run(loader->pipeline->workers, tile_count(&image->stream), tile_task, &load);
    if (status == J2KCUDA_OK && !atomic_load(&load.has_failed))
        j2kcuda_add_residence(image, load.residence);
    else
        j2kcuda_residence_destroy(image, load.residence);
    return status;
}

struct step {
    const struct loader *loader;
    j2kcuda_image *const *images;
};

static void untiled_image_task(void *shared, size_t index, uint32_t worker)
{
    const struct step *step = shared;
    j2kcuda_image *opened = step->images[index];
    j2kcuda_error error;
    if (opened && tile_count(&opened->image.stream) == 1)
        (void)load_image(step->loader, &opened->image, worker, ALONE, &error);
}

/* With all the room that there is: for planning, in the image and on the shelf. */
static j2kcuda_status load_for_verdict(const struct loader *loader, struct image *image, j2kcuda_error *error)
{
    struct heap *planning = &loader->workspace->heap;
    const uint64_t planning_refusals = atomic_load(&planning->refusals);
    const uint64_t image_refusals = atomic_load(&image->heap->refusals);
    j2kcuda_shelf_reclaim(loader->shelf);
    j2kcuda_workspace_empty(loader->workspace);
    pthread_rwlock_wrlock(&image->growth_lock);
    j2kcuda_image_drop_indexes(image);
    pthread_rwlock_unlock(&image->growth_lock);
    j2kcuda_status status = load_image(loader, image, 0, ALONE, error);
    j2kcuda_shelf_reclaim(loader->shelf);
    if (status == J2KCUDA_ERROR_HOST_LIMIT) { /* the slots may hold all of the context's budget */
        j2kcuda_pipeline_empty(loader->pipeline);
        status = load_image(loader, image, 0, ALONE, error);
        j2kcuda_shelf_reclaim(loader->shelf);
    }
    if (status == J2KCUDA_ERROR_HOST_NOMEM && atomic_load(&planning->refusals) != planning_refusals)
        return FAIL(error, LIMIT, "indexing the image takes more memory than the limit of %" PRIu64 " bytes",
                    planning->limit);
    return j2kcuda_image_name_limit(image, image_refusals, status, error);
}

static j2kcuda_status finish_image(const struct loader *loader, j2kcuda_image *opened, j2kcuda_error *error)
{
    if (!opened)
        return FAIL(error, INVALID_ARGUMENT, "it is NULL");
    struct image *image = &opened->image;
    if (tile_count(&image->stream) > 1)
        (void)load_image(loader, image, 0, WITH_WORKERS, error);
    return j2kcuda_find_residence(image, loader->shelf) ? J2KCUDA_OK : load_for_verdict(loader, image, error);
}

j2kcuda_status j2kcuda_load_images(const struct loader *loader, j2kcuda_image *const *images, size_t count,
                                   j2kcuda_status *statuses, j2kcuda_error *error)
{
    j2kcuda_status first_failure = J2KCUDA_OK;
    j2kcuda_shelf_reclaim(loader->shelf);
    for (size_t i = 0; i < count; i++) {
        if (i % IMAGES_IN_A_STEP == 0)
            j2kcuda_workers_run(loader->pipeline->workers, (size_t)min_u64(count - i, IMAGES_IN_A_STEP),
                                untiled_image_task, &(struct step){loader, images + i});
        j2kcuda_error own;
        const j2kcuda_status status = finish_image(loader, images[i], &own);
        if (statuses)
            statuses[i] = status;
        if (status != J2KCUDA_OK && first_failure == J2KCUDA_OK) {
            first_failure = status;
            j2kcuda_error_prefix(&own, "image %zu: ", i);
            *error = own;
        }
    }
    return first_failure;
}
