/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the fuzzers do with an input, on the current backend. A finding is a crash or a failed check. */
#ifndef J2KCUDA_TESTS_FUZZ_TARGETS_H
#define J2KCUDA_TESTS_FUZZ_TARGETS_H

#include "fixtures/bytes.h"

/* The input is a file. Its last bytes also choose the options of a second and third decode. */
void fuzz_file(const uint8_t *data, size_t size);

/* The input is a description of a code-block, then its bytes. */
void fuzz_block(const uint8_t *data, size_t size);

/* The input is a file to transcode. Its last bytes also choose the options. */
void fuzz_transcoding(const uint8_t *data, size_t size);

/* Well-formed inputs, made from the fixtures. The data is null past the last. */
struct bytes file_seed(size_t index);
struct bytes block_seed(size_t index);
struct bytes transcoding_seed(size_t index);

#endif
