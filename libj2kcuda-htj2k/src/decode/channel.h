/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A plane of samples that a file offers, and how it comes from the components. */
#ifndef J2KCUDA_DECODE_CHANNEL_H
#define J2KCUDA_DECODE_CHANNEL_H

#include "jobs/pixel_job.h"

#include <j2kcuda/probe.h>

#define NO_COLUMN UINT32_MAX

struct channel {
    uint32_t component;
    uint32_t palette_column; /* or NO_COLUMN */
    enum compose_mode mode;
    j2kcuda_role role;
    uint32_t colour;
    uint8_t depth;
    bool is_signed, has_nlt;
};

struct channel_list {
    struct channel *channels;
    uint32_t count;
};

static inline bool channel_has_opacity_role(const struct channel *channel)
{
    return channel->role == J2KCUDA_ROLE_OPACITY || channel->role == J2KCUDA_ROLE_PREMULTIPLIED_OPACITY;
}

#endif
