/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "options.h"

#include "decode_usage.h"
#include "encode_options.h"
#include "input.h"
#include "parse.h"
#include "report.h"
#include "tree.h"

#include <getopt.h>
#include <stdlib.h>

#define AMOUNT "a number above 0, with an optional K, M, G or T"
#define POSITIVE "a number above 0"
#define SIDES "W,H or one number for both, above 0"

static const struct known_option {
    const char *name;
    enum option_code code;
    uint32_t commands;
    const char *argument; /* what it takes, in words; NULL for a switch */
} known_options[] = {
    {"batch", OPTION_BATCH, FOR_BENCH, POSITIVE},
    {"block", OPTION_BLOCK, FOR_ENCODE, SIDES},
    {"byte-order", OPTION_BYTE_ORDER, FOR_ENCODE, "little or big"},
    {"cache", OPTION_CACHE, FOR_DECODE | FOR_BENCH, "none, or " AMOUNT},
    {"channels", OPTION_CHANNELS, FOR_DECODE, "channel numbers with commas between them"},
    {"chroma", OPTION_CHROMA, FOR_ENCODE, "X,Y from 1 to 255"},
    {"depth", OPTION_DEPTH, FOR_ENCODE, "a number from 1 to 16"},
    {"device", OPTION_DEVICE, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH,
     "auto, cpu, cuda or cuda:N"},
    {"dicom-rpcl", OPTION_DICOM_RPCL, FOR_ENCODE, NULL},
    {"fit", OPTION_FIT, FOR_DECODE, POSITIVE},
    {"format", OPTION_FORMAT, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE,
     "png, tiff, pnm, pgx or raw to decode, and else j2c or jph"},
    {"help", OPTION_HELP, FOR_ALL, NULL},
    {"ignore-length-markers", OPTION_IGNORE_LENGTH_MARKERS, FOR_DECODE, NULL},
    {"json", OPTION_JSON, FOR_INFO, NULL},
    {"layers", OPTION_LAYERS, FOR_DECODE, POSITIVE},
    {"levels", OPTION_LEVELS, FOR_ENCODE, "a number from 0 to 32"},
    {"max-blocks", OPTION_MAX_BLOCKS, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, AMOUNT},
    {"max-components", OPTION_MAX_COMPONENTS, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, POSITIVE},
    {"max-packets", OPTION_MAX_PACKETS, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, AMOUNT},
    {"max-samples", OPTION_MAX_SAMPLES, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, AMOUNT},
    {"max-tiles", OPTION_MAX_TILES, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, POSITIVE},
    {"memory", OPTION_MEMORY, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, AMOUNT},
    {"out-dir", OPTION_OUT_DIR, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE, "a directory"},
    {"output", OPTION_OUTPUT, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE, "a file name"},
    {"partial", OPTION_PARTIAL, FOR_DECODE, NULL},
    {"pinned", OPTION_PINNED, FOR_BENCH, NULL},
    {"planar", OPTION_PLANAR, FOR_DECODE | FOR_ENCODE, NULL},
    {"planning", OPTION_PLANNING, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_INFO | FOR_BENCH, AMOUNT},
    {"plt", OPTION_PLT, FOR_ENCODE | FOR_TRANSCODE, NULL},
    {"precinct", OPTION_PRECINCT, FOR_ENCODE, SIDES},
    {"progression", OPTION_PROGRESSION, FOR_ENCODE | FOR_TRANSCODE, "LRCP, RLCP, RPCL, PCRL or CPRL"},
    {"quality", OPTION_QUALITY, FOR_ENCODE, "a number from 1 to 100"},
    {"raw", OPTION_RAW, FOR_ENCODE, "W,H or W,H,CHANNELS, all above 0"},
    {"recursive", OPTION_RECURSIVE, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_INFO, NULL},
    {"reduce", OPTION_REDUCE, FOR_DECODE, "a number"},
    {"region", OPTION_REGION, FOR_DECODE, "X,Y,W,H with W and H above 0"},
    {"rgb", OPTION_RGB, FOR_DECODE, NULL},
    {"seconds", OPTION_SECONDS, FOR_BENCH, "a number of seconds"},
    {"signed", OPTION_SIGNED, FOR_DECODE, NULL},
    {"size", OPTION_SIZE, FOR_ENCODE, AMOUNT},
    {"staging", OPTION_STAGING, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, AMOUNT},
    {"step", OPTION_STEP, FOR_ENCODE, "a number above 0, such as 0.004"},
    {"stretch", OPTION_STRETCH, FOR_DECODE, NULL},
    {"strict", OPTION_STRICT, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE, NULL},
    {"sycc", OPTION_SYCC, FOR_DECODE, NULL},
    {"threads", OPTION_THREADS, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE | FOR_BENCH, POSITIVE},
    {"tile", OPTION_TILE, FOR_ENCODE, SIDES},
    {"tile-parts", OPTION_TILE_PARTS, FOR_ENCODE | FOR_TRANSCODE, "none, resolution, component or both"},
    {"tlm", OPTION_TLM, FOR_ENCODE | FOR_TRANSCODE, NULL},
    {"transform", OPTION_TRANSFORM, FOR_ENCODE, "auto, on or off"},
    {"type", OPTION_TYPE, FOR_DECODE | FOR_ENCODE, "u8, i8, u16, i16, u32, i32, f16 or f32"},
    {"unsigned", OPTION_UNSIGNED, FOR_DECODE, NULL},
    {"upsample", OPTION_UPSAMPLE, FOR_DECODE, NULL},
    {"verbose", OPTION_VERBOSE, FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE, NULL},
    {"verify", OPTION_VERIFY, FOR_TRANSCODE, NULL},
};

static const char short_options[] = ":ho:v";

static const char *const command_names[] = {
    [COMMAND_DECODE] = "decode", [COMMAND_ENCODE] = "encode",    [COMMAND_TRANSCODE] = "transcode",
    [COMMAND_INFO] = "info",     [COMMAND_DEVICES] = "devices",  [COMMAND_BENCH] = "bench",
    [COMMAND_HELP] = "--help",   [COMMAND_VERSION] = "--version"};

static bool parse_device(const char *text, j2kcuda_decoder_options *decoder)
{
    static const char *const names[] = {
        [J2KCUDA_BACKEND_AUTO] = "auto", [J2KCUDA_BACKEND_CUDA] = "cuda", [J2KCUDA_BACKEND_CPU] = "cpu"};
    static const char numbered[] = "cuda:";
    size_t backend = J2KCUDA_BACKEND_CUDA;
    decoder->ordinal = 0;
    const bool ok = strncmp(text, numbered, strlen(numbered)) == 0
                        ? parse_u32(text + strlen(numbered), 0, &decoder->ordinal)
                        : parse_choice(text, names, COUNT_OF(names), &backend);
    decoder->backend = (j2kcuda_backend)backend;
    return ok;
}

static bool parse_type(const char *text, j2kcuda_sample_type *type)
{
    static const char *const names[] = {
        [J2KCUDA_SAMPLE_U8] = "u8",   [J2KCUDA_SAMPLE_I8] = "i8",   [J2KCUDA_SAMPLE_U16] = "u16",
        [J2KCUDA_SAMPLE_I16] = "i16", [J2KCUDA_SAMPLE_U32] = "u32", [J2KCUDA_SAMPLE_I32] = "i32",
        [J2KCUDA_SAMPLE_F16] = "f16", [J2KCUDA_SAMPLE_F32] = "f32"};
    size_t index = 0;
    const bool ok = parse_choice(text, names, COUNT_OF(names), &index);
    *type = (j2kcuda_sample_type)index;
    return ok;
}

static bool parse_region(const char *text, j2kcuda_region *region)
{
    uint32_t values[4] = {0};
    size_t count = 0;
    const bool ok = parse_list(text, values, COUNT_OF(values), &count);
    *region = (j2kcuda_region){values[0], values[1], values[2], values[3]};
    return ok && region->width > 0 && region->height > 0;
}

static bool parse_channels(const char *text, struct options *options)
{
    const size_t capacity = strlen(text);
    free(options->channels);
    options->channels = allocate(NULL, capacity, sizeof *options->channels);
    options->request.channels = options->channels;
    return options->channels &&
           parse_list(text, options->channels, capacity, &options->request.channel_count);
}

static bool set_value(struct options *options, enum option_code code, const char *text)
{
    switch (code) {
    case OPTION_BATCH:
        return parse_u32(text, 1, &options->batch);
    case OPTION_CACHE:
        return parse_cache(text);
    case OPTION_CHANNELS:
        return parse_channels(text, options);
    case OPTION_DEVICE:
        return parse_device(text, &options->decoder);
    case OPTION_FIT:
        return parse_u32(text, 1, &options->fit);
    case OPTION_FORMAT:
        options->extension = text;
        return options->command == COMMAND_DECODE ? format_find(text) != NULL
                                                  : encode_options_has_format(text);
    case OPTION_LAYERS:
        return parse_u32(text, 1, &options->request.layers);
    case OPTION_MAX_BLOCKS:
        return parse_amount(text, &options->decoder.max_blocks);
    case OPTION_MAX_COMPONENTS:
        return parse_u32(text, 1, &options->decoder.max_components);
    case OPTION_MAX_PACKETS:
        return parse_amount(text, &options->decoder.max_packets);
    case OPTION_MAX_SAMPLES:
        return parse_amount(text, &options->decoder.max_samples);
    case OPTION_MAX_TILES:
        return parse_u32(text, 1, &options->decoder.max_tiles);
    case OPTION_MEMORY:
        return parse_amount(text, &options->decoder.working_bytes);
    case OPTION_OUT_DIR:
        options->directory = text;
        return *text != '\0';
    case OPTION_OUTPUT:
        options->output = text;
        return *text != '\0';
    case OPTION_PLANNING:
        return parse_amount(text, &options->decoder.planning_bytes);
    case OPTION_REDUCE:
        return parse_u32(text, 0, &options->request.reduce);
    case OPTION_REGION:
        return parse_region(text, &options->request.region);
    case OPTION_SECONDS:
        return parse_seconds(text, &options->seconds);
    case OPTION_STAGING:
        return parse_amount(text, &options->decoder.staging_bytes);
    case OPTION_THREADS:
        return parse_u32(text, 1, &options->decoder.threads);
    case OPTION_TYPE:
        return parse_type(text, &options->request.sample_type);
    default:
        return false;
    }
}

static void set_switch(struct options *options, enum option_code code)
{
    switch (code) {
    case OPTION_HELP:
        options->command = COMMAND_HELP;
        break;
    case OPTION_IGNORE_LENGTH_MARKERS:
        options->ignore_length_markers = true;
        break;
    case OPTION_JSON:
        options->json = true;
        break;
    case OPTION_PARTIAL:
        options->request.flags |= J2KCUDA_ACCEPT_PARTIAL;
        break;
    case OPTION_PINNED:
        options->pinned = true;
        break;
    case OPTION_PLANAR:
        options->request.layout = J2KCUDA_LAYOUT_PLANAR;
        break;
    case OPTION_RECURSIVE:
        options->recursive = true;
        break;
    case OPTION_RGB:
        options->request.flags |= J2KCUDA_RGB;
        break;
    case OPTION_SIGNED:
        options->request.signedness = J2KCUDA_SIGNEDNESS_SIGNED;
        break;
    case OPTION_STRETCH:
        options->stretch = true;
        break;
    case OPTION_STRICT:
        options->request.flags |= J2KCUDA_STRICT;
        break;
    case OPTION_SYCC:
        options->request.flags |= J2KCUDA_RGB | J2KCUDA_ASSUME_SYCC;
        break;
    case OPTION_UNSIGNED:
        options->request.signedness = J2KCUDA_SIGNEDNESS_UNSIGNED;
        break;
    case OPTION_UPSAMPLE:
        options->request.flags |= J2KCUDA_UPSAMPLE;
        break;
    case OPTION_VERBOSE:
        options->verbose = true;
        break;
    default:
        break;
    }
}

static bool set_option(struct options *options, const struct known_option *option, const char *text)
{
    if (option->code >= FIRST_ENCODE_OPTION)
        return encode_options_set(options, option->code, text);
    if (option->argument)
        return set_value(options, option->code, text);
    set_switch(options, option->code);
    return true;
}

/* The option that `word` spells in full, with or without a value; or NULL. */
static const struct known_option *option_named(const char *word)
{
    const size_t length = strcspn(word, "=");
    for (const struct known_option *option = known_options; option < known_options + COUNT_OF(known_options);
         option++)
        if (length == 2 + strlen(option->name) && strncmp(word + 2, option->name, length - 2) == 0)
            return option;
    return NULL;
}

/* `result` is getopt's, and `word` the last argument that it stepped over. */
static bool apply_option(struct options *options, int result, const char *word)
{
    const int code = result == ':' ? optopt : result;
    const struct known_option *option = result == '?' && optopt == 0 ? option_named(word) : NULL;
    for (size_t i = 0; i < COUNT_OF(known_options); i++)
        if ((int)known_options[i].code == code)
            option = &known_options[i];

    if (!option && optopt > 0 && optopt < OPTION_BATCH && !strchr(short_options, optopt))
        return FAIL(NULL, "unknown option -%c", optopt);
    if (!option)
        return FAIL(NULL, "unknown option %s", word);
    if (!(option->commands & 1U << options->command))
        return FAIL(NULL, "%s has no option --%s", command_names[options->command], option->name);
    return (result != ':' && set_option(options, option, optarg)) ||
           FAIL(NULL, "--%s takes %s", option->name, option->argument);
}

/* `argv` starts at the command's name. */
static bool read_arguments(struct options *options, int argc, char **argv)
{
    /* getopt sees only this command's options, so that another's cannot make an abbreviation ambiguous. */
    struct option table[COUNT_OF(known_options) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(known_options); i++) {
        const struct known_option *known = &known_options[i];
        if (known->commands & 1U << options->command)
            table[count++] = (struct option){known->name, known->argument ? required_argument : no_argument,
                                             NULL, (int)known->code};
    }
    while (options->command < COMMAND_HELP) {
        const int result = getopt_long(argc, argv, short_options, table, NULL);
        if (result == -1)
            break;
        if (!apply_option(options, result, argv[optind - 1]))
            return false;
    }
    options->operands = argv + optind;
    options->operand_count = (size_t)(argc - optind);
    return true;
}

static bool check_operands(const struct options *options)
{
    if (options->operand_count == 0)
        return FAIL(NULL, "%s needs an input", command_names[options->command]);
    for (size_t i = 0; options->recursive && i < options->operand_count; i++)
        if (is_standard_stream(options->operands[i]))
            return FAIL(NULL, "--recursive takes files and folders, not standard input");
    return true;
}

/* For the commands that write files. */
static bool check_outputs(struct options *options)
{
    if (!options->output == !options->directory)
        return FAIL(NULL, "%s needs either -o OUT or --out-dir DIR", command_names[options->command]);
    if (options->output && options->operand_count > 1)
        return FAIL(NULL, "-o takes one input; use --out-dir for several");
    if (options->output && options->recursive)
        return FAIL(NULL, "--recursive needs --out-dir, not -o");
    return (options->command == COMMAND_DECODE ? decode_usage_check : encode_options_check)(options) &&
           (options->recursive || sources_would_be_distinct(options->operands, options->operand_count));
}

/* A word that names no command gives the help for all. */
static enum command topic_named(const char *word)
{
    size_t topic = 0;
    return word && parse_choice(word, command_names, COMMAND_HELP, &topic) ? (enum command)topic
                                                                           : COMMAND_HELP;
}

bool options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){.topic = COMMAND_HELP, .seconds = 1};
    j2kcuda_decoder_options_init(&options->decoder);
    j2kcuda_request_init(&options->request, NULL, 0);
    j2kcuda_encoding_init(&options->encoding, 1, 1, 3, J2KCUDA_SAMPLE_U8);
    options->raw.is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    options->decoder.max_samples = J2KCUDA_DEFAULT_MAX_SAMPLES;

    size_t command = COMMAND_HELP;
    if (argc < 2)
        return FAIL(NULL, "a command is needed: decode, encode, transcode, info, devices or bench");
    if (strcmp(argv[1], "-h") != 0 && strcmp(argv[1], "help") != 0 &&
        !parse_choice(argv[1], command_names, COUNT_OF(command_names), &command))
        return FAIL(NULL, "unknown command %s", argv[1]);
    options->command = (enum command)command;
    options->topic = topic_named(argv[command == COMMAND_HELP ? 2 : 1]);
    if (!read_arguments(options, argc - 1, argv + 1))
        return false;

    if (options->command >= COMMAND_HELP)
        return true;
    if (options->command == COMMAND_DEVICES)
        return options->operand_count == 0 || FAIL(NULL, "devices takes no arguments");
    return check_operands(options) && (!(FOR_WRITERS & 1U << options->command) || check_outputs(options));
}

bool options_list_sources(const struct options *options, struct sources *sources)
{
    *sources = (struct sources){0};
    if (!options->recursive)
        return sources_add_files(sources, options->operands, options->operand_count);
    const struct file_choice *pictures = options->raw.width ? &all_files : &picture_files;
    return tree_search(sources, options->operands, options->operand_count,
                       options->command == COMMAND_ENCODE ? pictures : &jpeg_2000_files);
}

void options_free(struct options *options)
{
    free(options->channels);
}
