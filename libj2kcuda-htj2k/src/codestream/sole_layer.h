/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The packet header of a tile with one layer, as most have. It takes half the time of the general way. */
#ifndef J2KCUDA_CODESTREAM_SOLE_LAYER_H
#define J2KCUDA_CODESTREAM_SOLE_LAYER_H

#include "codestream/block_header.h"

/* Reads one subband's part of it into `blocks`, which are all zero. */
j2kcuda_status j2kcuda_read_sole_layer(struct header_reader *reader, struct code_block *blocks,
                                       uint32_t width, uint32_t height);

/* The same for a subband of one block, as most of a small tile's are. Its next bit includes the block. */
j2kcuda_status j2kcuda_read_lone_block(struct header_reader *reader, struct code_block *block);

#endif
