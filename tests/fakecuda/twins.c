/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Host twins of the hand-written PTX kernels that tests and examples launch. */
#include "fakecuda/internal.h"

const struct fakecuda_twin built_in_twins[] = {
    {.name = NULL},
};
