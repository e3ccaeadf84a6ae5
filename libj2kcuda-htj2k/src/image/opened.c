/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "image/opened.h"

#include <stdlib.h>

#define COMMENT_IS_TEXT 1U /* Rcom */
#define LARGEST_GAP_BYTES LONGEST_READ
#define LEAST_OPENING_BYTES ((uint64_t)256 << 10)
#define OPENINGS_IN_A_FILE 8U

static j2kcuda_status list_comments(j2kcuda_image *opened, j2kcuda_error *error)
{
    size_t capacity = 0;
    for (const struct listed_segment *com = opened->image.stream.comments.first; com; com = com->next) {
        struct span body = com->body;
        if (body.length < 2)
            continue;
        if (!ARENA_GROW(&opened->arena, opened->comments, opened->comment_count, 1, &capacity))
            return OUT_OF_MEMORY(error);
        const bool is_text = span_number(&body, 2) == COMMENT_IS_TEXT;
        opened->comments[opened->comment_count++] =
            (j2kcuda_comment){.bytes = body.data, .length = body.length, .is_text = is_text};
    }
    return J2KCUDA_OK;
}

static j2kcuda_status read_facts(j2kcuda_image *opened, struct reader *reader, j2kcuda_error *error)
{
    struct image *image = &opened->image;
    TRY(j2kcuda_read_headers(reader, &opened->arena, &image->stream, error));
    TRY(j2kcuda_list_other_boxes(reader, &image->stream.container, &opened->arena, &opened->boxes, error));
    TRY(list_comments(opened, error));
    if (image->trusts_length_markers)
        TRY(j2kcuda_list_tile_parts(&image->stream, reader, &opened->arena, &image->listed_parts, error));
    return j2kcuda_image_keep_indexes(image, &opened->arena, error);
}

static j2kcuda_status open_file(j2kcuda_image *opened, j2kcuda_error *error)
{
    struct heap passing = j2kcuda_heap(HEAP_FOR_KEEPING, UINT64_MAX, NULL); /* a reader bounds itself */
    struct arena buffers = {.heap = &passing};
    /* What is read past the headers is thrown away, so that is kept to a small part of the file. */
    const uint64_t bytes = max_u64(opened->image.source.length / OPENINGS_IN_A_FILE, LEAST_OPENING_BYTES);
    struct reader reader = {
        .source = &opened->image.source, .buffers = &buffers, .capacity = reader_capacity(bytes)};
    const j2kcuda_status status = read_facts(opened, &reader, error);
    j2kcuda_arena_free(&buffers);
    return j2kcuda_image_name_limit(&opened->image, 0, status, error);
}

j2kcuda_status j2kcuda_opened_create(const j2kcuda_image_options *options, j2kcuda_image **opened,
                                     j2kcuda_error *error)
{
    j2kcuda_image *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    const uint64_t gap_bytes = or_default(options->gap_bytes, J2KCUDA_DEFAULT_GAP_BYTES);
    *made = (j2kcuda_image){
        .image = {.source = {.bytes = options->bytes,
                             .length = options->length,
                             .read = options->read,
                             .user = options->user,
                             .gap_bytes = min_u64(gap_bytes, LARGEST_GAP_BYTES)},
                  .is_opened = true,
                  .trusts_length_markers = !options->ignore_length_markers,
                  .walk_lock = PTHREAD_MUTEX_INITIALIZER,
                  .residence_lock = PTHREAD_RWLOCK_INITIALIZER,
                  .walk_arena = {.heap = &made->heap},
                  .heap = &made->heap},
        .references = 1,
        .heap =
            j2kcuda_heap(HEAP_FOR_KEEPING,
                         or_default(options->memory_bytes, J2KCUDA_DEFAULT_IMAGE_MEMORY_BYTES), &made->usage),
        .arena = {.heap = &made->heap}};
    const j2kcuda_status status = open_file(made, error);
    if (status != J2KCUDA_OK) {
        j2kcuda_opened_destroy(made);
        return status;
    }
    made->close = options->close;
    *opened = made;
    return J2KCUDA_OK;
}

void j2kcuda_opened_destroy(j2kcuda_image *opened)
{
    j2kcuda_image_drop_indexes(&opened->image);
    j2kcuda_arena_free(&opened->image.walk_arena);
    j2kcuda_arena_free(&opened->arena);
    if (opened->close)
        opened->close(opened->image.source.user);
    free(opened);
}
