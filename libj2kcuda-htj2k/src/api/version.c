/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include <j2kcuda/probe.h>

uint32_t j2kcuda_htj2k_version(void)
{
    return J2KCUDA_HTJ2K_VERSION;
}
