/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The commands. Each reports its failures, carries on where it can, and returns whether everything worked. */
#ifndef J2KCUDA_TOOLS_COMMANDS_H
#define J2KCUDA_TOOLS_COMMANDS_H

#include "options.h"

bool run_decode(const struct options *options);
bool run_encode(const struct options *options);
bool run_transcode(const struct options *options);
bool run_info(const struct options *options);
bool run_devices(const struct options *options);
bool run_bench(const struct options *options);

#endif
