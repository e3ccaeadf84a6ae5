/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Which of decode's options go together. */
#ifndef J2KCUDA_TOOLS_DECODE_USAGE_H
#define J2KCUDA_TOOLS_DECODE_USAGE_H

#include "options.h"

/* Sets the format, and reports wrong usage. */
bool decode_usage_check(struct options *options);

#endif
