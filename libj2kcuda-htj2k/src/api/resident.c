/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Making images resident. */
#include "api/decoder.h"
#include "decode/image_load.h"

static j2kcuda_status fail_all(j2kcuda_status status, size_t count, j2kcuda_status *statuses)
{
    for (size_t i = 0; statuses && i < count; i++)
        statuses[i] = status;
    return status;
}

j2kcuda_status j2kcuda_decoder_make_resident(j2kcuda_decoder *decoder, j2kcuda_image *const *images,
                                             size_t count, j2kcuda_status *statuses, j2kcuda_error *error)
{
    j2kcuda_error own_error;
    error = error ? error : &own_error;
    if (!decoder || (!images && count > 0))
        return fail_all(
            FAIL(error, INVALID_ARGUMENT, "making images resident needs a decoder and the images"), count,
            statuses);
    if (j2kcuda_decoder_check_process(decoder, error) != J2KCUDA_OK)
        return fail_all(error->status, count, statuses);
    struct workspace *workspace = j2kcuda_decoder_take_workspace(decoder);
    if (!workspace)
        return fail_all(OUT_OF_MEMORY(error), count, statuses);
    const struct loader loader = {&decoder->options, &decoder->pipeline, workspace, decoder->shelf};
    const j2kcuda_status status = j2kcuda_load_images(&loader, images, count, statuses, error);
    decoder->packets += j2kcuda_workspace_take_packets(workspace);
    j2kcuda_decoder_return_workspace(decoder, workspace);
    return status;
}
