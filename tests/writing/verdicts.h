/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Checks on written files, by the CPU's decoder. Each reports its first difference, and tells if there was
 * none. */
#ifndef J2KCUDA_TESTS_VERDICTS_H
#define J2KCUDA_TESTS_VERDICTS_H

#include "htj2k/edit.h"
#include "writing/task.h"

j2kcuda_info info_of(struct bytes file);

/* The codestream of a well-formed file, which may be all of it. Not a copy. */
struct bytes codestream_of(struct bytes file);

bool has_in_tile_header(struct bytes stream, size_t part, enum marker marker);

/* A strict decoding, so TLM and PLT must be true, with a plane for each component. */
struct job *read_back(struct bytes file, uint32_t reduce);

/* The file has its encoding's settings and channels, and samples within `tolerance` of its subject's. */
bool expect_subject(const struct task *task, double tolerance);

/* The file is HT, is laid out as asked, and gives its source's facts and samples at every resolution. */
bool expect_transcoded(const struct task *task);

/* That status, with `words` in its message, and no file in the destination. */
bool expect_failure(const struct task *task, j2kcuda_status status, const char *words);

#endif
