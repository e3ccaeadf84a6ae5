/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An opened image's life, and what it tells of its file and of itself. */
#include "api/sizes.h"
#include "decode/residence.h"
#include "image/opened.h"

#include <inttypes.h>

j2kcuda_status j2kcuda_image_open(const j2kcuda_image_options *options, j2kcuda_image **image,
                                  j2kcuda_error *error)
{
    j2kcuda_image_options own;
    if (image)
        *image = NULL;
    if (!options || !image)
        return FAIL(error, INVALID_ARGUMENT, "opening needs the options and a place for the image");
    TRY(CHECK_SIZE(options, j2kcuda_image_options, ignore_length_markers, error));
    j2kcuda_sized_read(&own, sizeof own, options);
    if (own.bytes ? own.read != NULL : !own.read && own.length > 0)
        return FAIL(error, INVALID_ARGUMENT, "an image needs either bytes or a read function");
    if (own.length > INT64_MAX)
        return FAIL(error, INVALID_ARGUMENT, "no file has %" PRIu64 " bytes", own.length);
    return j2kcuda_opened_create(&own, image, error);
}

j2kcuda_image *j2kcuda_image_retain(j2kcuda_image *image)
{
    if (image)
        atomic_fetch_add(&image->references, 1);
    return image;
}

void j2kcuda_image_release(j2kcuda_image *image)
{
    if (!image || atomic_fetch_sub(&image->references, 1) > 1)
        return;
    j2kcuda_drop_residences(&image->image);
    j2kcuda_opened_destroy(image);
}

const j2kcuda_comment *j2kcuda_image_comments(const j2kcuda_image *image, size_t *count)
{
    if (count)
        *count = image ? image->comment_count : 0;
    return image ? image->comments : NULL;
}

const j2kcuda_box *j2kcuda_image_boxes(const j2kcuda_image *image, size_t *count)
{
    if (count)
        *count = image ? image->boxes.count : 0;
    return image ? image->boxes.boxes : NULL;
}

j2kcuda_status j2kcuda_image_read_box(j2kcuda_image *image, size_t index, uint8_t *target, size_t capacity,
                                      j2kcuda_error *error)
{
    if (!image || index >= image->boxes.count || (!target && capacity > 0))
        return FAIL(error, INVALID_ARGUMENT, "reading a box needs an image that has it, and room for it");
    const j2kcuda_box *box = &image->boxes.boxes[index];
    if (box->length <= capacity)
        return j2kcuda_source_copy(&image->image.source,
                                   (struct range){box->offset, box->offset + box->length}, target, error);
    const j2kcuda_status status =
        FAIL(error, OUTPUT_TOO_SMALL, "the box has %" PRIu64 " bytes, and there is room for %zu", box->length,
             capacity);
    if (error) {
        error->requested = box->length;
        error->available = capacity;
    }
    return status;
}

j2kcuda_status j2kcuda_image_inspect(const j2kcuda_image *image, j2kcuda_image_stats *stats,
                                     j2kcuda_error *error)
{
    if (!image || !stats)
        return FAIL(error, INVALID_ARGUMENT, "statistics need an image and room for the answer");
    TRY(CHECK_SIZE(stats, j2kcuda_image_stats, packets, error));
    const j2kcuda_image_stats own = {.memory_bytes = image->usage.bytes,
                                     .peak_memory_bytes = image->usage.peak_bytes,
                                     .memory_bytes_limit = image->heap.limit,
                                     .reads = image->image.source.reads,
                                     .bytes_read = image->image.source.bytes_read,
                                     .tiles_indexed = image->image.indexes_made,
                                     .packets = image->image.packets_read};
    j2kcuda_sized_write(stats, &own);
    return J2KCUDA_OK;
}
