/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The options of `encode` and `transcode`: their values, and which go together. */
#ifndef J2KCUDA_TOOLS_ENCODE_OPTIONS_H
#define J2KCUDA_TOOLS_ENCODE_OPTIONS_H

#include "option_codes.h"
#include "options.h"

/* Takes one that no other command has; `text` is NULL for a switch. Returns false for a bad value. */
bool encode_options_set(struct options *options, enum option_code code, const char *text);

/* Whether `name` is the name or extension of an HTJ2K format, in any case. */
bool encode_options_has_format(const char *name);

/* Sets the container and the raw form, and reports wrong usage. */
bool encode_options_check(struct options *options);

#endif
