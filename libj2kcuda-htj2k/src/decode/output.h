/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What a request stores, and where each channel lies in its destination. */
#ifndef J2KCUDA_DECODE_OUTPUT_H
#define J2KCUDA_DECODE_OUTPUT_H

#include "decode/channels.h"

#include <j2kcuda/request.h>

struct stored_channel {
    const struct channel *source;
    struct sample_step step;
    bool is_signed;   /* after any override */
    struct rect area; /* on its own grid */
    struct sink form; /* all but the address */
    uint64_t offset;  /* of its first sample in the destination */
};

struct output {
    struct rect picture; /* at the request's reduction */
    struct rect area;    /* the region of it */
    struct channel_list offered;
    struct stored_channel *channels;
    uint32_t channel_count;
    bool *uses_component;
    bool uses_all_components;
    bool is_composed; /* some channel is not just a component, so all go through planes of their own */
    j2kcuda_sample_type sample_type;
    uint8_t sample_bytes;
    uint64_t bytes;
};

/*
 * Checks a request's options against the headers. Its destination's address and capacity are not looked at.
 */
j2kcuda_status j2kcuda_describe_output(const struct codestream *stream, const j2kcuda_request *request,
                                       struct arena *arena, struct output *output, j2kcuda_error *error);

static inline uint64_t destination_address(const j2kcuda_request *request)
{
    return request->device_pixels | (uintptr_t)request->host_pixels;
}

/* A sink that clamps to `depth` bits and stores them as 32-bit integers, with no level shift. */
static inline struct sink plain_sink(uint8_t depth)
{
    return (struct sink){
        .pixel_pitch = 4, .highest = (int32_t)low_mask(depth - 1U), .sample_bytes = 4, .depth = depth};
}

static inline uint32_t level_shift(uint8_t depth, bool is_signed)
{
    return is_signed ? 0U : 1U << (depth - 1U);
}

/* A sink whose first sample was that of `from`, moved to the first sample of `to`. */
static inline struct sink sink_moved(struct sink sink, struct rect from, struct rect to)
{
    sink.address += (to.y0 - from.y0) * sink.row_pitch + (uint64_t)(to.x0 - from.x0) * sink.pixel_pitch;
    return sink;
}

#endif
