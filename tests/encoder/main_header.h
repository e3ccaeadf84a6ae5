/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The encoder's main header. */
#ifndef J2KCUDA_TESTS_MAIN_HEADER_H
#define J2KCUDA_TESTS_MAIN_HEADER_H

#include "encoder/layout.h"

/* From SOC on. The caller frees it. */
struct bytes main_header(const struct picture *picture, const struct component *components);

#endif
