/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codestream/coding_segments.h"

#define KINDS_BY_COMPONENT 3U
#define NO_SLOT UINT32_MAX

/* In `by_component`. */
static uint32_t slot_of(const struct segment *segment, uint32_t component_count)
{
    const size_t bytes = component_count > 256 ? 2 : 1;
    if (segment->body.length < bytes || span_peek(segment->body, bytes) >= component_count)
        return NO_SLOT;
    const uint32_t kind = segment->marker == MARKER_COC ? 0U : segment->marker == MARKER_QCC ? 1U : 2U;
    return span_peek(segment->body, bytes) * KINDS_BY_COMPONENT + kind;
}

j2kcuda_status j2kcuda_note_coding_segment(struct coding_segments *segments, const struct segment *segment,
                                           uint32_t component_count, struct arena *arena,
                                           j2kcuda_error *error)
{
    if (segment->marker == MARKER_COD) {
        segments->cod = segment->body;
    } else if (segment->marker == MARKER_QCD) {
        segments->qcd = segment->body;
    } else if (sets_coding(segment->marker) && slot_of(segment, component_count) != NO_SLOT) {
        if (!segments->by_component)
            segments->by_component =
                ARENA_ZEROED(arena, struct span, (uint64_t)KINDS_BY_COMPONENT * component_count);
        if (!segments->by_component)
            return OUT_OF_MEMORY(error);
        segments->by_component[slot_of(segment, component_count)] = segment->body;
    }
    return J2KCUDA_OK;
}

static struct span of_same_kind(const struct coding_segments *segments, const struct segment *segment,
                                uint32_t component_count)
{
    if (segment->marker == MARKER_COD || segment->marker == MARKER_QCD)
        return segment->marker == MARKER_COD ? segments->cod : segments->qcd;
    const uint32_t slot = slot_of(segment, component_count);
    return segments->by_component && slot != NO_SLOT ? segments->by_component[slot] : (struct span){NULL, 0};
}

bool j2kcuda_repeats_coding_segment(const struct coding_segments *own,
                                    const struct coding_segments *main_header, const struct segment *segment,
                                    uint32_t component_count)
{
    struct span earlier = of_same_kind(own, segment, component_count);
    if (!earlier.data)
        earlier = of_same_kind(main_header, segment, component_count);
    return earlier.data && earlier.length == segment->body.length &&
           memcmp(earlier.data, segment->body.data, earlier.length) == 0;
}
