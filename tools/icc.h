/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Whether an ICC profile may go into an output. Libraries differ in what they check, and in how they object.
 */
#ifndef J2KCUDA_TOOLS_ICC_H
#define J2KCUDA_TOOLS_ICC_H

#include "picture.h"

/* Warns that the profile is dropped if it is damaged or does not suit the model, which is never YCC. */
bool icc_is_usable(const char *name, const uint8_t *profile, size_t length, j2kcuda_colour_model model);

/* Takes such a profile from a picture. */
void icc_drop_if_bad(struct picture *picture);

/* Whether a sound profile is of version 4 or later and lacks the padding that those must end with. */
bool icc_lacks_padding(const uint8_t *profile, size_t length);

#endif
