/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Images of any size, sewn from a few coded patches of a picture. Each code-block has a packet of its own. */
#ifndef J2KCUDA_TESTS_QUILT_H
#define J2KCUDA_TESTS_QUILT_H

#include "htj2k/job.h"

struct quilt {
    uint32_t tile_size; /* a multiple of the block's */
    uint32_t tiles_across;
    uint32_t log_block_size;
    uint32_t period; /* one block in so many has a patch, and the others are empty */
};

struct bytes quilt_stream(const struct quilt *quilt);
uint64_t quilt_packets(const struct quilt *quilt);

/* The region that the job asked for, exactly. */
bool expect_quilt(const struct job *job, const struct quilt *quilt);

#endif
