/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The names of the profiles that a SIZ segment's Rsiz field can declare. */
#ifndef J2KCUDA_TOOLS_PROFILE_H
#define J2KCUDA_TOOLS_PROFILE_H

#include <stdint.h>

/* "unknown" for a value that has no name here. */
const char *profile_name(uint32_t rsiz);

#endif
