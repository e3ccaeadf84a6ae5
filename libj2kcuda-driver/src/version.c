/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include <j2kcuda/driver.h>

uint32_t j2kcuda_driver_version(void)
{
    return J2KCUDA_DRIVER_VERSION;
}
