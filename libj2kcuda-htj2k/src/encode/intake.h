/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* How a slice's first wavelet level gets at the caller's pixels. */
#ifndef J2KCUDA_ENCODE_INTAKE_H
#define J2KCUDA_ENCODE_INTAKE_H

#include "encode/picture.h"
#include "encode/slice_planner.h"

/* Components whose pixels are staged together. All zero: none yet. */
struct staged_pixels {
    uint32_t first_component, component_end;
    uint64_t offset, row_pitch, plane_pitch; /* in the plan's table */
    uint32_t pixel_pitch;
    size_t run_capacity;
};

/*
 * Gives the job its source and its intake, for the component's samples in `window`. Components come in order,
 * and those of one size have one window.
 */
j2kcuda_status j2kcuda_plan_intake(const struct slice_planner *planner, struct staged_pixels *staged,
                                   uint32_t component, struct rect window, struct analysis_job *job);

/* How many bits of a 9/7 component's weighted sum lie after the point. */
static inline uint32_t fraction_bits(const struct picture *picture, uint32_t component)
{
    return is_transformed(picture, component) ? min_u32(32U - picture->components[component].depth, 24U) : 0U;
}

#endif
