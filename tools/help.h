/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The text of --help. */
#ifndef J2KCUDA_TOOLS_HELP_H
#define J2KCUDA_TOOLS_HELP_H

#include "options.h"

/* For one command, or for all if `topic` is COMMAND_HELP. */
void print_help(enum command topic);

#endif
