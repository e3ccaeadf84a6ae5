/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The boxes of a transcoded file. */
#ifndef J2KCUDA_ENCODE_KEPT_BOXES_H
#define J2KCUDA_ENCODE_KEPT_BOXES_H

#include "encode/draft.h"

/* Gives the draft its source's boxes, or for a bare source those that JPH needs. */
j2kcuda_status j2kcuda_keep_boxes(struct draft *draft, j2kcuda_error *error);

#endif
