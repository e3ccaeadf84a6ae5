/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Random pictures with random settings, the same for a seed on every machine. */
#ifndef J2KCUDA_TESTS_CHANCE_H
#define J2KCUDA_TESTS_CHANCE_H

#include "writing/subject.h"

enum fidelity {
    EXACT,
    NEARLY_EXACT, /* by a step of a sixteenth of the deepest channel's unit */
    LOSSY_8_BITS  /* by any quality or a coarse step */
};

struct subject *random_subject(uint32_t seed, enum fidelity fidelity);

/* File flags that suit the order, for tiles with that many resolutions and components. */
uint32_t random_file_flags(uint64_t *random, j2kcuda_progression order, uint32_t resolutions,
                           uint32_t components);

#endif
