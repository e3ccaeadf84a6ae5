/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Edits that rewrite a fixture, which must have no TLM, and leave its picture as it is. */
#ifndef J2KCUDA_TESTS_VARIANTS_H
#define J2KCUDA_TESTS_VARIANTS_H

#include "fixtures/bytes.h"

typedef void variant_trial(const char *fixture, const char *description, void (*edit)(struct bytes *));

/* The other ways that the format allows, and the common irregularities. */
void try_variants(variant_trial *trial);

/* Mistakes of real programs, in where the packets are and how many. */
void try_faults_of_writers(variant_trial *trial);

#endif
