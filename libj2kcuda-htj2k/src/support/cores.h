/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* How much of the processor this thread may use. */
#ifndef J2KCUDA_SUPPORT_CORES_H
#define J2KCUDA_SUPPORT_CORES_H

#include <stdbool.h>
#include <stdint.h>

struct cores {
    uint32_t count; /* the affinity mask's, or the quota rounded up if that is less */
    bool has_quota; /* a cgroup allows less time than the mask's cores have */
};

/* `root` goes before /proc and /sys, and is empty for the system's own. */
struct cores j2kcuda_find_cores(const char *root);

#endif
