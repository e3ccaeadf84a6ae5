/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What OpenJPH and OpenJPEG make of a file. It needs peer-decode, built from peer-decode.cpp, on PATH. */
#ifndef J2KCUDA_TESTS_PEERS_H
#define J2KCUDA_TESTS_PEERS_H

#include "fixtures/bytes.h"

enum peer {
    PEER_OPENJPH,
    PEER_OPENJPEG,
    PEERS
};

/* The planes in turn, as int32_t. Null data if the peer fails. */
struct bytes peer_decode(enum peer peer, struct bytes file, uint32_t reduce);

/* Ends the program unless both decode a fixture. */
void require_peers(void);

/* OpenJPEG gives the same from both at every resolution at which it reads `source`. Returns how many. */
uint32_t expect_same_from_openjpeg(struct bytes file, struct bytes source);

#endif
