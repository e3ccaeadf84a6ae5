/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Writes a packet's header (B.10), for a file of one layer. */
#ifndef J2KCUDA_ENCODE_PACKET_HEADER_H
#define J2KCUDA_ENCODE_PACKET_HEADER_H

#include "encode/draft.h"

/* Sets the packet's lengths, and tells each of its blocks where its bytes go. */
void j2kcuda_write_packet_header(struct packet *packet);

#endif
