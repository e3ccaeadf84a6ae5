/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* `j2kcuda info`: what files say about themselves, as text or as a line of JSON each. */
#include "commands.h"
#include "escape.h"
#include "georeferencing.h"
#include "input.h"
#include "lab.h"
#include "profile.h"
#include "report.h"
#include "sequel.h"

#include <inttypes.h>
#include <stdlib.h>

#define NAME_OF(names, value) ((size_t)(value) < sizeof(names) / sizeof *(names) ? (names)[value] : "unknown")

enum {
    BOX_TYPE_BYTES = 4,
    ILLUMINANT_NAME_BYTES = 16
};

static const char *const containers[] = {"codestream", "jp2", "jph"};
static const char *const filters[2][2] = {{"9/7", "5/3"}, {"Part 2, irreversible", "Part 2, reversible"}};
static const char *const coders[] = {"classic", "ht", "mixed"};
static const char *const progressions[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
static const char *const colour_spaces[] = {"unspecified", "sRGB", "grey", "sYCC", "CMYK", "ICC", "other"};
static const char *const models[] = {"unknown", "grey", "RGB", "YCC", "CMYK", "CIELab", "X'Y'Z'"};
static const char *const roles[] = {"unspecified", "colour", "opacity", "premultiplied opacity"};

static const char *number_kind(const j2kcuda_channel *component)
{
    if (component->is_float)
        return "float";
    return component->is_signed ? "signed" : "unsigned";
}

static void print_component_text(uint32_t index, const j2kcuda_channel *component)
{
    printf("  component %-4" PRIu32 "%" PRIu32 "x%" PRIu32 ", %" PRIu32 "-bit %s", index, component->width,
           component->height, component->depth, number_kind(component));
    if (component->step_x != 1 || component->step_y != 1)
        printf(", subsampled %" PRIu32 "x%" PRIu32, component->step_x, component->step_y);
    if (component->role != J2KCUDA_ROLE_UNSPECIFIED)
        printf(", %s", NAME_OF(roles, component->role));
    if (component->role == J2KCUDA_ROLE_COLOUR)
        printf(" %" PRIu32, component->colour);
    putchar('\n');
}

static void print_comments_text(const j2kcuda_image *image)
{
    size_t count = 0;
    const j2kcuda_comment *comments = j2kcuda_image_comments(image, &count);
    for (size_t i = 0; i < count; i++) {
        printf("  comment       ");
        if (comments[i].is_text)
            print_quoted(comments[i].bytes, comments[i].length);
        else
            printf("binary, %zu bytes", comments[i].length);
        putchar('\n');
    }
}

static void print_boxes_text(const j2kcuda_image *image)
{
    size_t count = 0;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(image, &count);
    for (size_t i = 0; i < count; i++) {
        printf("  box           %*s", 2 * (int)boxes[i].depth, "");
        print_quoted((const uint8_t *)boxes[i].type, BOX_TYPE_BYTES);
        printf(", %" PRIu64 " bytes\n", boxes[i].length);
    }
}

static void print_model_text(const j2kcuda_info *info)
{
    static const char *const axes[LAB_AXES] = {"L*", "a*", "b*"};
    printf("  colour model  %s", NAME_OF(models, info->colour_model));
    if (info->colour_model == J2KCUDA_MODEL_CIELAB) {
        char illuminant[ILLUMINANT_NAME_BYTES];
        lab_name_illuminant(info->lab_illuminant, illuminant, sizeof illuminant);
        printf(" under %s", illuminant);
        for (size_t i = 0; i < LAB_AXES; i++)
            printf(", %s range %" PRIu32 " offset %" PRIu32, axes[i], info->lab_ranges[i],
                   info->lab_offsets[i]);
    }
    putchar('\n');
}

static void print_text(const struct input *input, const j2kcuda_info *info, const j2kcuda_channel *components)
{
    print_name(stdout, input->path);
    printf("\n  size          %" PRIu32 "x%" PRIu32 "\n", info->width, info->height);
    printf("  container     %s\n", NAME_OF(containers, info->container));
    printf("  coder         %s, in %" PRIu32 "x%" PRIu32 " blocks\n", NAME_OF(coders, info->coder),
           info->block_width, info->block_height);
    printf("  wavelet       %s%s%s\n", filters[info->has_part2_filter][info->reversible],
           info->has_part2_decomposition ? ", in a Part 2 decomposition" : "",
           info->component_transform ? ", with a component transform" : "");
    printf("  levels        %" PRIu32 "\n  layers        %" PRIu32 "\n", info->levels, info->layers);
    printf("  progression   %s\n", NAME_OF(progressions, info->progression));
    printf("  tiles         %" PRIu32 "x%" PRIu32 ", each %" PRIu32 "x%" PRIu32 "\n", info->tiles_across,
           info->tiles_down, info->tile_width, info->tile_height);
    printf("  colour space  %s", NAME_OF(colour_spaces, info->colour_space));
    if (info->colour_space == J2KCUDA_COLOUR_OTHER)
        printf(" (%" PRIu32 ")", info->colour_space_code);
    if (info->icc_profile)
        printf(", a profile of %zu bytes", info->icc_profile_length);
    if (info->palette_entries)
        printf(", a palette of %" PRIu32, info->palette_entries);
    putchar('\n');
    print_model_text(info);
    for (uint32_t c = 0; c < info->component_count; c++)
        print_component_text(c, &components[c]);
    printf("  profile       0x%04" PRIX32 ", %s\n", info->profile, profile_name(info->profile));
    if (sequel_exists(input, info, false))
        puts("  codestreams   more than one; this is the first");
    const char *georeferencing = georeferencing_kind(input);
    if (georeferencing)
        printf("  georeference  %s\n", georeferencing);
    print_comments_text(input->image);
    print_boxes_text(input->image);
}

static void print_number(const char *key, uint64_t value)
{
    printf(", \"%s\": %" PRIu64, key, value);
}

static void print_word(const char *key, const char *value)
{
    if (value)
        printf(", \"%s\": \"%s\"", key, value);
    else
        printf(", \"%s\": null", key);
}

static void print_truth(const char *key, bool value)
{
    printf(", \"%s\": %s", key, value ? "true" : "false");
}

static void print_component_json(const j2kcuda_channel *component)
{
    printf("{\"width\": %" PRIu32, component->width);
    print_number("height", component->height);
    print_number("depth", component->depth);
    print_truth("signed", component->is_signed);
    print_truth("float", component->is_float);
    print_number("step_x", component->step_x);
    print_number("step_y", component->step_y);
    print_word("role", NAME_OF(roles, component->role));
    print_number("colour", component->colour);
    putchar('}');
}

static void print_comments_json(const j2kcuda_image *image)
{
    size_t count = 0;
    const j2kcuda_comment *comments = j2kcuda_image_comments(image, &count);
    printf(", \"comments\": [");
    for (size_t i = 0; i < count; i++) {
        printf("%s{\"length\": %zu, \"text\": ", i ? ", " : "", comments[i].length);
        if (comments[i].is_text)
            print_json_latin(comments[i].bytes, comments[i].length);
        else
            printf("null");
        putchar('}');
    }
    putchar(']');
}

static void print_boxes_json(const j2kcuda_image *image)
{
    size_t count = 0;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(image, &count);
    printf(", \"boxes\": [");
    for (size_t i = 0; i < count; i++) {
        printf("%s{\"type\": ", i ? ", " : "");
        print_json_latin((const uint8_t *)boxes[i].type, BOX_TYPE_BYTES);
        print_number("offset", boxes[i].offset);
        print_number("length", boxes[i].length);
        print_number("nesting", boxes[i].depth);
        putchar('}');
    }
    putchar(']');
}

static void print_axes(const char *key, const uint32_t *values)
{
    printf(", \"%s\": [%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]", key, values[0], values[1], values[2]);
}

static void print_model_json(const j2kcuda_info *info)
{
    print_word("colour_model", NAME_OF(models, info->colour_model));
    if (info->colour_model != J2KCUDA_MODEL_CIELAB)
        return;
    char illuminant[ILLUMINANT_NAME_BYTES];
    lab_name_illuminant(info->lab_illuminant, illuminant, sizeof illuminant);
    print_axes("lab_ranges", info->lab_ranges);
    print_axes("lab_offsets", info->lab_offsets);
    print_word("lab_illuminant", illuminant);
}

static void print_json(const struct input *input, const j2kcuda_info *info, const j2kcuda_channel *components)
{
    printf("{\"file\": ");
    print_json_string(input->path);
    print_number("width", info->width);
    print_number("height", info->height);
    print_word("container", NAME_OF(containers, info->container));
    print_word("coder", NAME_OF(coders, info->coder));
    print_number("block_width", info->block_width);
    print_number("block_height", info->block_height);
    print_truth("reversible", info->reversible);
    print_truth("part2_filter", info->has_part2_filter);
    print_truth("part2_decomposition", info->has_part2_decomposition);
    print_truth("component_transform", info->component_transform);
    print_number("levels", info->levels);
    print_number("layers", info->layers);
    print_word("progression", NAME_OF(progressions, info->progression));
    print_number("tile_width", info->tile_width);
    print_number("tile_height", info->tile_height);
    print_number("tiles_across", info->tiles_across);
    print_number("tiles_down", info->tiles_down);
    print_word("colour_space", NAME_OF(colour_spaces, info->colour_space));
    print_number("colour_space_code", info->colour_space_code);
    print_number("icc_profile_bytes", info->icc_profile_length);
    print_number("palette_entries", info->palette_entries);
    print_number("profile", info->profile);
    print_word("profile_name", profile_name(info->profile));
    print_model_json(info);
    print_truth("more_codestreams", sequel_exists(input, info, false));
    print_word("georeferencing", georeferencing_kind(input));
    print_comments_json(input->image);
    print_boxes_json(input->image);
    printf(", \"components\": [");
    for (uint32_t c = 0; c < info->component_count; c++) {
        printf("%s", c ? ", " : "");
        print_component_json(&components[c]);
    }
    puts("]}");
}

static bool describe(const struct options *options, struct input *input)
{
    const char *path = input->path;
    j2kcuda_info info;
    j2kcuda_error error;
    j2kcuda_info_init(&info);
    if (!input_succeeded(input, input_open_image(input, options->decoder.planning_bytes, &error), &error) ||
        !succeeded(path, j2kcuda_image_probe(input->image, &info, NULL, 0, &error), &error))
        return false;
    j2kcuda_channel *components = allocate(path, info.component_count, sizeof *components);
    if (!components)
        return false;
    const bool ok = succeeded(
        path, j2kcuda_image_probe(input->image, &info, components, info.component_count, &error), &error);
    if (ok)
        (options->json ? print_json : print_text)(input, &info, components);
    free(components);
    return ok;
}

bool run_info(const struct options *options)
{
    struct sources sources;
    const bool is_listed = options_list_sources(options, &sources);
    bool ok = is_listed && !sources.is_incomplete;
    for (size_t i = 0; is_listed && i < sources.count; i++) {
        struct input input;
        ok &= input_open(&input, sources.items[i].path) && describe(options, &input);
        input_close(&input);
    }
    sources_close(&sources);
    return ok;
}
