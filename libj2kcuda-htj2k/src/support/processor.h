/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the host's processor offers. */
#ifndef J2KCUDA_SUPPORT_PROCESSOR_H
#define J2KCUDA_SUPPORT_PROCESSOR_H

#include <stdint.h>

/* The number of cores that this thread may run on. */
uint32_t j2kcuda_usable_cores(void);

/* The size of a third-level cache that all cores share and that devices read from, or 0 if none is known. */
uint64_t j2kcuda_shared_cache_bytes(void);

#endif
