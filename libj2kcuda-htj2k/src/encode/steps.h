/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The exponents and steps of a picture's subbands (E.1). */
#ifndef J2KCUDA_ENCODE_STEPS_H
#define J2KCUDA_ENCODE_STEPS_H

#include "encode/picture.h"
#include "support/writer.h"

#define REVERSIBLE_GUARD_BITS 2U
#define IRREVERSIBLE_GUARD_BITS 1U /* the 9/7 filters' gain is below twice the nominal one */

/* Writes a component's entries of QCD or QCC. */
void j2kcuda_put_steps(struct writer *writer, const struct picture *picture, uint32_t component);

#endif
