/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Samples with no header. */
#include "readers.h"
#include "report.h"

#include <inttypes.h>

static void subsample_chroma(const struct raw_form *form, struct raster *raster)
{
    for (uint32_t c = 1; c < 3; c++) {
        raster->channels[c].step_x = form->chroma_step_x;
        raster->channels[c].step_y = form->chroma_step_y;
    }
    raster->layout = J2KCUDA_LAYOUT_PLANAR;
    raster->colour_space = J2KCUDA_COLOUR_SYCC;
    raster->colour_is_guessed = true;
}

bool read_raw(const struct input *input, const struct raw_form *form, struct raster *raster)
{
    const j2kcuda_sample_type type = form->sample_type;
    const bool is_deep =
        type == J2KCUDA_SAMPLE_U16 || type == J2KCUDA_SAMPLE_I16 || type == J2KCUDA_SAMPLE_F16;
    const uint32_t full_depth = is_deep ? 16 : 8;
    const j2kcuda_channel like = {.depth = form->depth ? form->depth : full_depth,
                                  .is_signed = type == J2KCUDA_SAMPLE_I8 || type == J2KCUDA_SAMPLE_I16,
                                  .is_float = type == J2KCUDA_SAMPLE_F16};
    if (!raster_describe(raster, form->width, form->height, form->channel_count, like))
        return false;
    raster->layout = form->layout;
    if (type != J2KCUDA_SAMPLE_NATIVE)
        raster->sample_type = type;
    if (form->chroma_step_x)
        subsample_chroma(form, raster);
    raster_measure(raster);
    /* The length is the only check on what the user said. */
    if (input_length(input) != raster->bytes)
        return FAIL(input->path, "the file has %" PRIu64 " bytes, but the raw picture described takes %zu",
                    input_length(input), raster->bytes);
    return read_samples(input, 0, form->is_big_endian, raster);
}
