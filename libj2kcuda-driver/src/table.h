/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The sizes that a caller's driver table may have. */
#ifndef J2KCUDA_DRIVER_TABLE_H
#define J2KCUDA_DRIVER_TABLE_H

#include <j2kcuda/driver.h>
#include <j2kcuda/sized.h>

/* There is no upper bound: the fields that a later release adds are optional. */
static inline j2kcuda_status check_table_size(const j2kcuda_driver *driver, j2kcuda_error *error)
{
    return j2kcuda_sized_check(driver, J2KCUDA_DRIVER_BASE_SIZE, SIZE_MAX, "j2kcuda_driver", error);
}

#endif
