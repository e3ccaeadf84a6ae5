/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Looks through the bytes of tile-parts, where their lengths do not lead to what is sought. */
#ifndef J2KCUDA_CODESTREAM_PART_SEARCH_H
#define J2KCUDA_CODESTREAM_PART_SEARCH_H

#include "codestream/part_table.h"

/* Gives the offset of the zeros that the stream ends in, or else of its end. */
j2kcuda_status j2kcuda_find_zero_tail(const struct codestream *stream, struct reader *reader, uint64_t *start,
                                      j2kcuda_error *error);

/* Packets can hold neither SOT nor EOC, so these mark where a part really ends. */
struct part_boundary {
    uint32_t marker; /* 0 if there is none */
    uint64_t offset;
};

/* Finds the stream's next SOT segment in `rest`, or if there is none the first EOC. */
j2kcuda_status j2kcuda_find_part_boundary(const struct codestream *stream, struct reader *reader,
                                          struct range rest, struct part_boundary *boundary,
                                          j2kcuda_error *error);

/* Whether another codestream follows the EOC that the parts lead to, in a file that is in memory. */
bool j2kcuda_has_second_codestream(const struct codestream *stream, const uint8_t *file);

#endif
