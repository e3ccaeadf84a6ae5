/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The command line. */
#ifndef J2KCUDA_TOOLS_OPTIONS_H
#define J2KCUDA_TOOLS_OPTIONS_H

#include "format.h"
#include "readers.h"

#include <j2kcuda/encoder.h>

enum command {
    COMMAND_DECODE,
    COMMAND_ENCODE,
    COMMAND_TRANSCODE,
    COMMAND_INFO,
    COMMAND_DEVICES,
    COMMAND_BENCH,
    COMMAND_HELP,
    COMMAND_VERSION
};

/* Sets of commands. */
enum {
    FOR_DECODE = 1 << COMMAND_DECODE,
    FOR_ENCODE = 1 << COMMAND_ENCODE,
    FOR_TRANSCODE = 1 << COMMAND_TRANSCODE,
    FOR_INFO = 1 << COMMAND_INFO,
    FOR_DEVICES = 1 << COMMAND_DEVICES,
    FOR_BENCH = 1 << COMMAND_BENCH,
    FOR_WRITERS = FOR_DECODE | FOR_ENCODE | FOR_TRANSCODE,
    FOR_ALL = FOR_WRITERS | FOR_INFO | FOR_DEVICES | FOR_BENCH
};

struct options {
    enum command command;
    enum command topic; /* of the help; COMMAND_HELP for all commands */
    char *const *operands;
    size_t operand_count;

    j2kcuda_decoder_options decoder; /* and the encoder's */
    j2kcuda_request request;         /* what all files' requests share */
    uint32_t *channels;              /* owns request.channels */

    j2kcuda_encoding encoding; /* the settings for all files, on a picture of one pixel */
    struct raw_form raw;

    const char *output; /* for a command that writes files, one of these two is set */
    const char *directory;
    const struct format *format; /* for decoding */
    const char *extension;       /* NULL if transcoding keeps each source's kind */

    uint32_t fit; /* 0: the request's reduction holds for all files */
    bool recursive;
    bool stretch;
    bool ignore_length_markers;
    bool verbose;
    bool json;
    bool pinned;
    bool sets_progression;
    bool dicom_rpcl;
    bool describes_raw;
    bool verify;
    uint32_t batch; /* 0: as many as fit */
    double seconds;
};

/* Reports wrong usage. Call options_free() either way. */
bool options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

/* The files that the operands stand for. Reports a failure; call sources_close() either way. */
bool options_list_sources(const struct options *options, struct sources *sources);

#endif
