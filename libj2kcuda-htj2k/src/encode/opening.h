/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* From the caller's encoding or transcoding to a draft that is ready to be planned. */
#ifndef J2KCUDA_ENCODE_OPENING_H
#define J2KCUDA_ENCODE_OPENING_H

#include "encode/assembly.h"
#include "pipeline/pipeline.h"

/* The caller's array, whose first item's size is its stride. */
struct file_list {
    size_t count;
    const j2kcuda_encoding *encodings; /* one of the two is NULL */
    const j2kcuda_transcoding *transcodings;
};

static inline const j2kcuda_encoding *encoding_at(const struct file_list *list, size_t index)
{
    return (const j2kcuda_encoding *)((const uint8_t *)list->encodings + index * list->encodings->size);
}

static inline const j2kcuda_transcoding *transcoding_at(const struct file_list *list, size_t index)
{
    return (const j2kcuda_transcoding *)((const uint8_t *)list->transcodings +
                                         index * list->transcodings->size);
}

struct opener {
    const struct file_list *list;
    const j2kcuda_decoder_options *options;
    const struct pipeline *pipeline;
    struct heap *heap; /* for drafts */
    _Atomic uint64_t *packets_read;
};

/* Gives the file a draft, which it may keep after a failure. A search for a size begins or goes on. */
j2kcuda_status j2kcuda_open_file(const struct opener *opener, size_t number, struct file *file,
                                 j2kcuda_error *error);

/* A length that the list's first file cannot exceed. */
j2kcuda_status j2kcuda_bound_first_file(const struct file_list *list, struct heap *heap, uint64_t *length,
                                        j2kcuda_error *error);

#endif
