/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* All of a file but its blocks' bytes: boxes, headers, TLM, PLT and packet headers, each in its place. */
#ifndef J2KCUDA_ENCODE_FRAME_H
#define J2KCUDA_ENCODE_FRAME_H

#include "encode/draft.h"

/* A length that a described draft's file cannot exceed. */
uint64_t j2kcuda_bound_file(const struct draft *draft);

/* Gives the file's length, once every packet has its header. */
j2kcuda_status j2kcuda_measure_frame(struct draft *draft, uint64_t *length, j2kcuda_error *error);

/* Writes a measured frame to the destination, and tells each packet where its body goes. */
void j2kcuda_write_frame(struct draft *draft);

#endif
