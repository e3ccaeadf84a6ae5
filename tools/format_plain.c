/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The formats that need no library: PGX, PNM and raw samples. */
#include "format.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

/* Writes `height` rows of `samples` samples, starting `first` samples into the picture. */
static bool write_rows(const struct picture *picture, size_t first, size_t samples, uint32_t height,
                       struct row_encoding encoding, struct output *output)
{
    struct rows rows;
    bool ok = rows_open(&rows, picture, samples, encoding);
    for (uint32_t y = 0; ok && y < height; y++)
        ok = output_write(output, rows_encode(&rows, first + y * samples), rows.bytes);
    rows_close(&rows);
    return ok;
}

static bool write_pgx(const struct picture *picture, const char *path, struct output *output)
{
    const int stem_length = (int)(name_extension(path) - path);
    size_t first = 0;
    bool ok = true;
    for (uint32_t c = 0; ok && c < picture->shape.channel_count; c++) {
        const j2kcuda_channel *channel = &picture->channels[c];
        const struct row_encoding encoding = {.depth = channel->depth, .big_endian = true};
        char *name = name_format("%.*s_%" PRIu32 ".pgx", stem_length, path, c);
        ok = name && output_next(output, name) &&
             output_print(output, "PG ML %c %" PRIu32 " %" PRIu32 " %" PRIu32 "\n",
                          channel->is_signed ? '-' : '+', channel->depth, channel->width, channel->height) &&
             write_rows(picture, first, channel->width, channel->height, encoding, output);
        free(name);
        first += (size_t)channel->width * channel->height;
    }
    return ok;
}

static bool accepts_pnm(const struct picture *picture)
{
    return format_accepts_integers(picture, "PNM");
}

/* PAM has a tuple type for CMYK, but none for CMYK with more channels. */
static bool is_plain_cmyk(const struct picture *picture)
{
    return picture->model == J2KCUDA_MODEL_CMYK && picture->shape.channel_count == 4;
}

static const char *pam_tuple_type(const struct picture *picture)
{
    if (is_plain_cmyk(picture))
        return "TUPLTYPE CMYK\n";
    if (!picture_has_alpha(picture))
        return "";
    return picture->model == J2KCUDA_MODEL_GREY ? "TUPLTYPE GRAYSCALE_ALPHA\n" : "TUPLTYPE RGB_ALPHA\n";
}

static bool write_pnm_header(const struct picture *picture, uint32_t depth, struct output *output)
{
    const j2kcuda_shape *shape = &picture->shape;
    const uint32_t greatest = (UINT32_C(1) << depth) - 1;
    if (shape->channel_count == 1 || shape->channel_count == 3)
        return output_print(output, "P%c\n%" PRIu32 " %" PRIu32 "\n%" PRIu32 "\n",
                            shape->channel_count == 1 ? '5' : '6', shape->width, shape->height, greatest);
    return output_print(output,
                        "P7\nWIDTH %" PRIu32 "\nHEIGHT %" PRIu32 "\nDEPTH %" PRIu32 "\nMAXVAL %" PRIu32
                        "\n%sENDHDR\n",
                        shape->width, shape->height, shape->channel_count, greatest, pam_tuple_type(picture));
}

static bool write_pnm(const struct picture *picture, const char *path, struct output *output)
{
    const j2kcuda_shape *shape = &picture->shape;
    const struct row_encoding encoding = {.depth = picture_greatest_depth(picture),
                                          .full_range = true,
                                          .straight_alpha = true,
                                          .big_endian = true};
    if (picture->info.icc_profile)
        report(picture->name, "warning: PNM cannot carry the ICC profile, so it is dropped");
    return output_next(output, path) && write_pnm_header(picture, encoding.depth, output) &&
           write_rows(picture, 0, (size_t)shape->width * shape->channel_count, shape->height, encoding,
                      output);
}

static bool write_raw(const struct picture *picture, const char *path, struct output *output)
{
    return output_next(output, path) && output_write(output, picture->pixels, picture->shape.bytes);
}

const struct format format_pgx = {.name = "pgx", .kind = FORMAT_PLANES, .write = write_pgx};
const struct format format_pnm = {.name = "pnm",
                                  .kind = FORMAT_PICTURE,
                                  .guesses_alpha = true,
                                  .accepts_samples = accepts_pnm,
                                  .write = write_pnm};
const struct format format_pam = {.name = "pam",
                                  .kind = FORMAT_PICTURE,
                                  .guesses_alpha = true,
                                  .accepts_samples = accepts_pnm,
                                  .keeps_model = is_plain_cmyk,
                                  .write = write_pnm};
const struct format format_raw = {.name = "raw", .kind = FORMAT_RAW, .write = write_raw};
