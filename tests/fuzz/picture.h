/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the fuzzer of the command's picture readers does with an input. A finding is a crash or a failed
 * check. */
#ifndef J2KCUDA_TESTS_FUZZ_PICTURE_H
#define J2KCUDA_TESTS_FUZZ_PICTURE_H

#include "fixtures/bytes.h"

/* Sends the readers' messages nowhere. A sanitizer's still appear. */
void silence_readers(void);

/* The input is a PNG, TIFF, PNM or PGX file. Returns whether it was read. */
bool fuzz_picture(const uint8_t *data, size_t size);

/* Checks that the first `size` bytes of a file are refused, or give the picture that all of it does. */
void check_cut_picture(struct bytes file, size_t size);

/* The command's test pictures, and a few of PNM and PGX. The data is null past the last. */
struct bytes picture_seed(size_t index);

#endif
