/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef J2KCUDA_TESTS_VERSION_H
#define J2KCUDA_TESTS_VERSION_H

#include "config.h"
#include "support/tap.h"

#include <stdio.h>
#include <string.h>

/* A case for a library's version function, whose result comes from its header's macros. */
static inline void the_version_is_the_packages(uint32_t version)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%u.%u.%u", version / 10000, version / 100 % 100, version % 100);
    CHECK(strcmp(text, PACKAGE_VERSION) == 0);
}

#endif
