/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The room that a file or a picture takes in a block that it shares with others. */
#ifndef J2KCUDA_TOOLS_ROOM_H
#define J2KCUDA_TOOLS_ROOM_H

#include <stddef.h>

#define ROOM_ALIGNMENT 256U /* what an allocation of its own would give it */

/* `bytes` must be at most SIZE_MAX - ROOM_ALIGNMENT. */
static inline size_t room_for(size_t bytes)
{
    return (bytes + ROOM_ALIGNMENT - 1) / ROOM_ALIGNMENT * ROOM_ALIGNMENT;
}

#endif
