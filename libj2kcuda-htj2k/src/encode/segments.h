/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Rewrites the headers of a stream for HT blocks in one layer. Segments that do not concern those stay. */
#ifndef J2KCUDA_ENCODE_SEGMENTS_H
#define J2KCUDA_ENCODE_SEGMENTS_H

#include "encode/draft.h"

/* For a draft that has its source and its tiles. Gives it its main header, and each tile its segments. */
j2kcuda_status j2kcuda_rewrite_segments(struct draft *draft, const j2kcuda_transcoding *transcoding,
                                        j2kcuda_error *error);

#endif
