/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the steps that plan one tile share. */
#ifndef J2KCUDA_DECODE_PLANNER_H
#define J2KCUDA_DECODE_PLANNER_H

#include "decode/aim.h"
#include "decode/pattern.h"
#include "decode/residence.h"

struct planner {
    struct plan *plan;
    struct arena *arena; /* for the plan's arrays, which have room for this many: */
    size_t grid_capacity, wavelet_capacity, general_capacity;
    const struct tile *tile;
    const struct resident_tile *resident; /* the blocks come from this, */
    struct block_lister lister;           /* or, if it is NULL, through this */
    const struct aim *aim;
    const struct unit_shape *shape;
    struct pattern *patterns; /* one for each component of a triple */
    j2kcuda_error *error;
};

/* One component on its way from blocks to samples. */
struct component_plan {
    uint32_t number;
    const struct pattern *pattern;
    struct subband bands[MAX_LEVELS + 1U][3];
};

/* The sink for the first of the component's samples that this tile gives. */
static inline struct sink sink_of_component(const struct planner *planner,
                                            const struct component_plan *component)
{
    return sink_moved(planner->aim->component_sinks[component->number],
                      planner->aim->samples[component->number], component->pattern->samples);
}

static inline bool undoes_transform(const struct planner *planner, const struct component_plan *first)
{
    return first->number == 0 && planner->tile->parameters.component_transform;
}

#endif
