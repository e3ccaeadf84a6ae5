/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The options, the GPU and the peer, which the decoder's and the encoder's benchmarks set up alike. */
#ifndef J2KCUDA_BENCH_SETUP_H
#define J2KCUDA_BENCH_SETUP_H

#include "bench.h"
#include "nvjpeg2k.h"

#include <getopt.h>

#define SETUP_OPTION(name, code)                                                                             \
    {                                                                                                        \
        name, required_argument, NULL, code                                                                  \
    }

/* The entries for getopt_long() whose codes setup_option() takes. */
#define SETUP_OPTIONS                                                                                        \
    SETUP_OPTION("batch", 'b'), SETUP_OPTION("memory", 'm'), SETUP_OPTION("peer", 'p'),                      \
        SETUP_OPTION("peer-setting", 'P'), SETUP_OPTION("planning", 'l'), SETUP_OPTION("rounds", 'R'),       \
        SETUP_OPTION("run", 'r'), SETUP_OPTION("seconds", 's'), SETUP_OPTION("skip", 'k'),                   \
        SETUP_OPTION("staging", 'g'), SETUP_OPTION("threads", 't')

void setup_defaults(struct bench *bench);

/* `names` are those of the measurements, with NULL for any that the program does not take. */
bool setup_option(struct bench *bench, const char *const *names, int code, char *text);

/* Makes the `names` in `list`, which has commas and is changed, the only ones wanted, or else unwanted. */
bool setup_choices(char *list, const char *const *names, size_t count, bool is_wanted, bool *wanted);

/* Each prints what it has found. Call setup_close() and nvjpeg2k_close() whatever the result. */
bool setup_device(struct bench *bench);
bool setup_peer(const struct bench *bench, struct nvjpeg2k *nv);
void setup_close(struct bench *bench);

#endif
