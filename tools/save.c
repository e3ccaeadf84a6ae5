/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "save.h"

#include "georeferencing.h"
#include "icc.h"
#include "report.h"
#include "sequel.h"
#include "srgb.h"
#include "stretch.h"

#include <inttypes.h>
#include <stdlib.h>

static bool prepare(const struct options *options, struct picture *picture)
{
    const struct format *format = options->format;
    if (format->kind != FORMAT_PICTURE)
        return true;
    icc_drop_if_bad(picture);
    /* Stretched inks or CIELab would be other colours. */
    if (options->stretch)
        return srgb_convert(picture) && stretch_picture(picture, format->guesses_alpha);
    return (format->keeps_model && format->keeps_model(picture)) || srgb_convert(picture);
}

static void report_written(const struct conversion *conversion, const struct picture *picture,
                           const char *path)
{
    const uint32_t channels = picture->shape.channel_count;
    const char *dot = name_extension(path);
    report(picture->name, "wrote %.*s%s (%" PRIu32 "x%" PRIu32 ", %" PRIu32 " channel%s), decoded on %s",
           (int)(dot - path), path, conversion->options->format->kind == FORMAT_PLANES ? "_*.pgx" : dot,
           picture->shape.width, picture->shape.height, channels, channels == 1 ? "" : "s",
           conversion->device);
}

static bool write_to(const struct conversion *conversion, const struct picture *picture, const char *path)
{
    const struct options *options = conversion->options;
    struct output output = {.inputs = &conversion->inputs};
    if (!conversion_make_folder(conversion, path) ||
        !output_end(&output, options->format->write(picture, path, &output)))
        return false;
    if (options->verbose)
        report_written(conversion, picture, path);
    return true;
}

bool save_picture(const struct conversion *conversion, const struct source *source, struct picture *picture)
{
    const struct options *options = conversion->options;
    char *path = conversion_output(conversion, source, options->extension);
    const bool ok = path && prepare(options, picture) && write_to(conversion, picture, path);
    free(path);
    return ok;
}

void warn_of_losses(struct input *input, const struct plan *plan)
{
    const j2kcuda_info *info = &plan->picture.info;
    const j2kcuda_request *request = &plan->request;
    if (sequel_exists(input, info, !request->reduce && !request->layers && !request->region.width))
        report(input->path, "warning: further codestreams follow the first, which alone was decoded");
    if (info->container == J2KCUDA_CONTAINER_NONE ||
        (!input->image && input_open_image(input, 0, NULL) != J2KCUDA_OK))
        return;
    const char *kind = georeferencing_kind(input);
    if (kind)
        report(input->path, "warning: the output does not carry the file's georeferencing (%s)", kind);
}
