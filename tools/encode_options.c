/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encode_options.h"

#include "parse.h"
#include "report.h"

#include <strings.h>

enum {
    MOST_QUALITY = 100,
    MOST_LEVELS = 32,
    MOST_STEP = 255,
    PARTS = J2KCUDA_PARTS_BY_RESOLUTION | J2KCUDA_PARTS_BY_COMPONENT
};

static bool parse_up_to(const char *text, uint32_t least, uint32_t most, uint32_t *value)
{
    return parse_u32(text, least, value) && *value <= most;
}

static bool parse_progression(const char *text, j2kcuda_progression *progression)
{
    static const char *const names[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
    for (*progression = J2KCUDA_PROGRESSION_LRCP; *progression < COUNT_OF(names); ++*progression)
        if (strcasecmp(text, names[*progression]) == 0)
            return true;
    return false;
}

static bool parse_tile_parts(const char *text, uint32_t *flags)
{
    static const char *const names[] = {[0] = "none",
                                        [J2KCUDA_PARTS_BY_RESOLUTION] = "resolution",
                                        [J2KCUDA_PARTS_BY_COMPONENT] = "component",
                                        [PARTS] = "both"};
    size_t parts = 0;
    const bool ok = parse_choice(text, names, COUNT_OF(names), &parts);
    *flags = (*flags & ~(uint32_t)PARTS) | (uint32_t)parts;
    return ok;
}

static bool parse_transform(const char *text, j2kcuda_transform *transform)
{
    static const char *const names[] = {
        [J2KCUDA_TRANSFORM_AUTO] = "auto", [J2KCUDA_TRANSFORM_OFF] = "off", [J2KCUDA_TRANSFORM_ON] = "on"};
    size_t index = 0;
    const bool ok = parse_choice(text, names, COUNT_OF(names), &index);
    *transform = (j2kcuda_transform)index;
    return ok;
}

static bool parse_raw_size(const char *text, struct raw_form *raw)
{
    uint32_t values[3] = {0, 0, 1};
    size_t count = 0;
    const bool ok = parse_sides(text, values, COUNT_OF(values), &count) && count > 1;
    raw->width = values[0];
    raw->height = values[1];
    raw->channel_count = values[2];
    return ok;
}

/* One number stands for both. */
static bool parse_pair(const char *text, uint32_t *across, uint32_t *down)
{
    uint32_t values[2] = {0};
    size_t count = 0;
    const bool ok = parse_sides(text, values, COUNT_OF(values), &count);
    *across = values[0];
    *down = values[count > 1];
    return ok;
}

static bool set_raw(struct options *options, enum option_code code, const char *text)
{
    struct raw_form *raw = &options->raw;
    options->describes_raw = true;
    switch (code) {
    case OPTION_BYTE_ORDER:
        raw->is_big_endian = strcmp(text, "big") == 0;
        return raw->is_big_endian || strcmp(text, "little") == 0;
    case OPTION_CHROMA:
        return parse_pair(text, &raw->chroma_step_x, &raw->chroma_step_y) &&
               raw->chroma_step_x <= MOST_STEP && raw->chroma_step_y <= MOST_STEP;
    case OPTION_DEPTH:
        return parse_up_to(text, 1, RASTER_MOST_DEPTH, &raw->depth);
    default:
        return code == OPTION_RAW && parse_raw_size(text, raw);
    }
}

bool encode_options_set(struct options *options, enum option_code code, const char *text)
{
    j2kcuda_encoding *encoding = &options->encoding;
    switch (code) {
    case OPTION_BLOCK:
        return parse_pair(text, &encoding->block_width, &encoding->block_height);
    case OPTION_DICOM_RPCL:
        options->dicom_rpcl = true;
        return true;
    case OPTION_LEVELS:
        return parse_up_to(text, 0, MOST_LEVELS, &encoding->levels);
    case OPTION_PLT:
        encoding->flags |= J2KCUDA_WRITE_PLT;
        return true;
    case OPTION_PRECINCT:
        return parse_pair(text, &encoding->precinct_width, &encoding->precinct_height);
    case OPTION_PROGRESSION:
        options->sets_progression = true;
        return parse_progression(text, &encoding->progression);
    case OPTION_QUALITY:
        return parse_up_to(text, 1, MOST_QUALITY, &encoding->quality);
    case OPTION_SIZE:
        return parse_amount(text, &encoding->size_limit);
    case OPTION_STEP:
        return parse_positive(text, &encoding->step);
    case OPTION_TILE:
        return parse_pair(text, &encoding->tile_width, &encoding->tile_height);
    case OPTION_TILE_PARTS:
        return parse_tile_parts(text, &encoding->flags);
    case OPTION_TLM:
        encoding->flags |= J2KCUDA_WRITE_TLM;
        return true;
    case OPTION_TRANSFORM:
        return parse_transform(text, &encoding->transform);
    case OPTION_VERIFY:
        options->verify = true;
        return true;
    default:
        return set_raw(options, code, text);
    }
}

bool encode_options_has_format(const char *name)
{
    static const char *const names[] = {"j2c", "j2k", "jhc", "jpc", "jph"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Without a name or --format to go by, `transcode` keeps each source's kind. */
static bool choose_container(struct options *options)
{
    const bool has_name = options->output && !is_standard_stream(options->output);
    if (!options->extension && !has_name)
        return options->command == COMMAND_TRANSCODE ||
               FAIL(NULL, "%s needs --format", options->directory ? "--out-dir" : "standard output");
    if (!options->extension) {
        const char *dot = name_extension(options->output);
        options->extension = *dot ? dot + 1 : dot;
    }
    if (strcasecmp(options->extension, "jp2") == 0)
        return FAIL(options->output,
                    "a JP2 file cannot hold HTJ2K: end the name in .jph, or give --format jph");
    if (!encode_options_has_format(options->extension))
        return FAIL(options->output, "end the name in .j2c or .jph, or give --format");
    if (strcasecmp(options->extension, "jph") == 0)
        options->encoding.container = J2KCUDA_CONTAINER_JPH;
    return true;
}

static bool check_raw(struct options *options)
{
    struct raw_form *raw = &options->raw;
    const j2kcuda_sample_type type = options->request.sample_type;
    raw->sample_type = type;
    raw->layout = options->request.layout;
    if (!raw->width)
        return !(options->describes_raw || type != J2KCUDA_SAMPLE_NATIVE ||
                 raw->layout == J2KCUDA_LAYOUT_PLANAR) ||
               FAIL(NULL, "--type, --depth, --planar, --chroma and --byte-order need --raw");
    if (type == J2KCUDA_SAMPLE_U32 || type == J2KCUDA_SAMPLE_I32 || type == J2KCUDA_SAMPLE_F32)
        return FAIL(NULL, "cannot encode 32-bit samples: --type takes u8, i8, u16, i16 or f16");
    if (((type == J2KCUDA_SAMPLE_U8 || type == J2KCUDA_SAMPLE_I8) && raw->depth > 8) ||
        (type == J2KCUDA_SAMPLE_F16 && raw->depth && raw->depth != RASTER_MOST_DEPTH))
        return FAIL(NULL, "--depth does not suit --type");
    return !raw->chroma_step_x || raw->channel_count >= 3 || FAIL(NULL, "--chroma needs three channels");
}

static bool check_losses(const struct options *options)
{
    const j2kcuda_encoding *encoding = &options->encoding;
    const int targets = (encoding->quality > 0) + (encoding->size_limit > 0) + (encoding->step > 0);
    if (targets > 1)
        return FAIL(NULL, "give only one of --quality, --size and --step");
    if (options->dicom_rpcl &&
        (targets > 0 || encoding->container != J2KCUDA_CONTAINER_NONE ||
         encoding->progression != J2KCUDA_PROGRESSION_RPCL || encoding->flags & J2KCUDA_PARTS_BY_COMPONENT))
        return FAIL(NULL, "--dicom-rpcl is a lossless j2c in RPCL order, with tile-parts by resolution");
    return true;
}

/* The library judges the settings on a picture that suits any, so that a mistake is not one for each file. */
static bool check_settings(const struct options *options)
{
    if (options->command == COMMAND_TRANSCODE && !options->sets_progression)
        return true;
    size_t length = 0;
    j2kcuda_error error;
    return succeeded(NULL, j2kcuda_encoding_bound(&options->encoding, &length, &error), &error);
}

bool encode_options_check(struct options *options)
{
    return choose_container(options) && check_raw(options) && check_losses(options) &&
           check_settings(options);
}
