/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Describes a draft from a picture. Its headers are written and then read, so its geometry is a decoder's. */
#ifndef J2KCUDA_ENCODE_FROM_PIXELS_H
#define J2KCUDA_ENCODE_FROM_PIXELS_H

#include "encode/draft.h"
#include "encode/picture.h"

/* The encoding's step stands in for any size limit. */
j2kcuda_status j2kcuda_draft_from_pixels(struct draft *draft, const struct picture *picture,
                                         j2kcuda_error *error);

#endif
