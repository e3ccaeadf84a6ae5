/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode/opening.h"

#include "decode/decoding.h"
#include "encode/frame.h"
#include "encode/from_file.h"
#include "encode/from_pixels.h"
#include "encode/slices.h"

#include <j2kcuda/sized.h>

#include <inttypes.h>

static j2kcuda_status describe_picture(const struct file_list *list, size_t number, struct draft *draft,
                                       struct picture **picture, j2kcuda_error *error)
{
    const size_t stride = list->encodings->size;
    j2kcuda_encoding encoding;
    TRY(j2kcuda_sized_check(encoding_at(list, number), stride, stride, "j2kcuda_encoding", error));
    j2kcuda_sized_read(&encoding, sizeof encoding, encoding_at(list, number));
    *picture = ARENA_NEW(&draft->arena, struct picture, 1);
    return *picture ? j2kcuda_describe_picture(&encoding, &draft->arena, *picture, error)
                    : OUT_OF_MEMORY(error);
}

static j2kcuda_status describe_file(const struct file_list *list, size_t number, struct draft *draft,
                                    const j2kcuda_decoder_options *options, j2kcuda_error *error)
{
    const size_t stride = list->transcodings->size;
    j2kcuda_transcoding transcoding;
    TRY(j2kcuda_sized_check(transcoding_at(list, number), stride, stride, "j2kcuda_transcoding", error));
    j2kcuda_sized_read(&transcoding, sizeof transcoding, transcoding_at(list, number));
    return j2kcuda_draft_from_file(draft, &transcoding, options, error);
}

static j2kcuda_status check_pixels(const struct picture *picture, bool has_device, j2kcuda_error *error)
{
    const j2kcuda_encoding *encoding = &picture->encoding;
    if (!encoding->host_pixels == !encoding->device_pixels)
        return FAIL(error, INVALID_ARGUMENT, "an encoding needs either host pixels or device pixels");
    if (encoding->device_pixels && !has_device)
        return FAIL(error, INVALID_ARGUMENT, "an encoder on the CPU cannot read device pixels");
    if (picture->address % picture->sample_bytes != 0)
        return FAIL(error, INVALID_ARGUMENT, "the pixels' address is not a multiple of the sample's %u bytes",
                    picture->sample_bytes);
    return J2KCUDA_OK;
}

static j2kcuda_status open_picture(const struct opener *opener, size_t number, struct file *file,
                                   j2kcuda_error *error)
{
    const bool has_device = opener->pipeline->backend->context;
    struct draft *draft = file->draft;
    struct picture *picture;
    TRY(describe_picture(opener->list, number, draft, &picture, error));
    TRY(check_pixels(picture, has_device, error));
    if (picture->encoding.size_limit > 0) {
        if (file->search.trials == 0)
            j2kcuda_begin_search(&file->search, picture);
        picture->encoding.step = j2kcuda_trial_step(&file->search);
        picture->encoding.capacity = (size_t)min_u64(picture->encoding.capacity, file->search.limit);
    }
    draft->is_read_in_place = !has_device || picture->encoding.device_pixels;
    TRY(j2kcuda_draft_from_pixels(draft, picture, error));
    return j2kcuda_check_structure(&draft->image.stream, opener->options, error);
}

static j2kcuda_status check_samples(const struct codestream *stream, uint64_t most, j2kcuda_error *error)
{
    uint64_t samples = 0;
    for (uint32_t i = 0; i < stream->parameters.component_count; i++)
        samples = size_add(samples, rect_area(component_area(&stream->components[i], stream->area)));
    if (samples > most)
        return FAIL(error, LIMIT, "the picture has more samples than the limit of %" PRIu64, most);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_open_file(const struct opener *opener, size_t number, struct file *file,
                                 j2kcuda_error *error)
{
    const j2kcuda_decoder_options *options = opener->options;
    struct draft *draft = file->draft = j2kcuda_draft_create(opener->heap);
    if (!draft)
        return OUT_OF_MEMORY(error);
    draft->number = number;
    TRY(opener->list->encodings ? open_picture(opener, number, file, error)
                                : describe_file(opener->list, number, draft, options, error));
    if (!draft->destination && draft->capacity > 0)
        return FAIL(error, INVALID_ARGUMENT, "there is a capacity but no destination");
    TRY(check_samples(&draft->image.stream, options->max_samples, error));
    if (!draft->picture)
        TRY(j2kcuda_read_source_packets(draft, options, opener->packets_read, error));
    TRY(j2kcuda_furnish_draft(draft, options, error));
    return j2kcuda_cut_draft(draft, opener->pipeline, error);
}

static j2kcuda_status bound_picture(const struct file_list *list, struct draft *draft, uint64_t *length,
                                    j2kcuda_error *error)
{
    struct picture *picture;
    TRY(describe_picture(list, 0, draft, &picture, error));
    if (picture->encoding.size_limit > 0) {
        struct size_search search;
        j2kcuda_begin_search(&search, picture);
        search.step = search.finest;
        picture->encoding.step = j2kcuda_trial_step(&search);
    }
    TRY(j2kcuda_draft_from_pixels(draft, picture, error));
    *length = min_u64(j2kcuda_bound_file(draft), or_default(picture->encoding.size_limit, UINT64_MAX));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_bound_first_file(const struct file_list *list, struct heap *heap, uint64_t *length,
                                        j2kcuda_error *error)
{
    struct draft *draft = j2kcuda_draft_create(heap);
    if (!draft)
        return OUT_OF_MEMORY(error);
    const j2kcuda_status status = list->encodings ? bound_picture(list, draft, length, error)
                                                  : describe_file(list, 0, draft, NULL, error);
    if (status == J2KCUDA_OK && !list->encodings)
        *length = j2kcuda_bound_file(draft);
    j2kcuda_draft_destroy(draft);
    return status;
}
