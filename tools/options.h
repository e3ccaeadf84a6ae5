/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The command line. */
#ifndef J2KCUDA_TOOLS_OPTIONS_H
#define J2KCUDA_TOOLS_OPTIONS_H

#include "format.h"

#include <j2kcuda/decoder.h>

enum command {
    COMMAND_DECODE,
    COMMAND_INFO,
    COMMAND_DEVICES,
    COMMAND_BENCH,
    COMMAND_HELP,
    COMMAND_VERSION
};

struct options {
    enum command command;
    char *const *operands;
    size_t operand_count;

    j2kcuda_decoder_options decoder;
    j2kcuda_request request; /* what all files' requests share */
    uint32_t *channels;      /* owns request.channels */

    const char *output; /* for decoding, one of these two is set */
    const char *directory;
    const struct format *format;
    const char *extension;

    bool ignore_length_markers;
    bool verbose;
    bool json;
    bool pinned;
    uint32_t batch; /* 0: as many as fit */
    double seconds;
};

/* Reports wrong usage. Call options_free() either way. */
bool options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

#endif
