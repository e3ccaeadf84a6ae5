/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The jobs that make a slice's stored channels out of its components' planes. The payload is the palette. */
#ifndef J2KCUDA_DECODE_COMPOSE_PLAN_H
#define J2KCUDA_DECODE_COMPOSE_PLAN_H

#include "decode/aim.h"

j2kcuda_status j2kcuda_plan_composition(const struct slice *slice, const struct aim *aim,
                                        const struct unit_shape *shape, struct plan *plan,
                                        struct arena *arena, j2kcuda_error *error);

#endif
