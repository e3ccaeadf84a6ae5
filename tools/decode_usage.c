/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "decode_usage.h"

#include "input.h"
#include "report.h"

static bool choose_format(struct options *options)
{
    if (!options->extension && options->directory)
        return FAIL(NULL, "--out-dir needs --format");
    if (!options->extension && is_standard_stream(options->output))
        return FAIL(NULL, "standard output needs --format");
    if (!options->extension) {
        const char *dot = name_extension(options->output);
        options->extension = *dot ? dot + 1 : dot;
    }
    options->format = format_find(options->extension);
    if (!options->format)
        return FAIL(options->output, "end the name in .png, .tiff, .pnm, .pgx or .raw, or give --format");
    if (!options->format->write)
        return FAIL(NULL, "this build cannot write %s: it was configured without lib%s",
                    options->format->name, options->format->name);
    return true;
}

bool decode_usage_check(struct options *options)
{
    if (options->fit && (options->request.reduce || options->request.region.width))
        return FAIL(NULL, "--fit chooses the reduction, so it goes with neither --reduce nor --region");
    if (!choose_format(options))
        return false;
    if (options->format->kind == FORMAT_PLANES && options->output && output_is_direct(options->output))
        return FAIL(
            NULL, "pgx is a file for each component, so it cannot go to standard output, a pipe or a device");
    if (options->format->kind != FORMAT_RAW && (options->request.sample_type != J2KCUDA_SAMPLE_NATIVE ||
                                                options->request.layout == J2KCUDA_LAYOUT_PLANAR))
        return FAIL(NULL, "--type and --planar are for raw output");
    if (options->format->kind != FORMAT_PICTURE && options->stretch)
        return FAIL(NULL, "--stretch is for png, tiff and pnm output");
    return true;
}
