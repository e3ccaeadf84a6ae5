/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include <j2kcuda/runtime.h>

uint32_t j2kcuda_runtime_version(void)
{
    return J2KCUDA_RUNTIME_VERSION;
}
