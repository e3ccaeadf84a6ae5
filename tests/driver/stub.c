/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Like the toolkit's stub library: it has every required function, no optional one, and refuses all calls. */
#ifdef LACKS_LAST_FUNCTION
#define cuEventElapsedTime cuSomethingElse
#endif

#include <j2kcuda/driver.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN: the signatures are the driver's. */
#define REFUSE(symbol, parameters)                                                                           \
    j2kcuda_cu_result symbol parameters                                                                      \
    {                                                                                                        \
        return 34;                                                                                           \
    }
J2KCUDA_DRIVER_REQUIRED(REFUSE)
/* NOLINTEND */
