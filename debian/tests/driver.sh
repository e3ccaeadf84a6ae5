#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# A program builds against the driver layer, and learns that there is no driver.
. debian/tests/common.sh

cat >program.c <<'END'
#include <j2kcuda/driver.h>
#include <stdio.h>

int main(void)
{
    const j2kcuda_driver *driver;
    j2kcuda_error error;
    if (j2kcuda_driver_system(&driver, &error) != J2KCUDA_ERROR_UNAVAILABLE)
        return 1;
    return puts(error.message) < 0;
}
END
build driver program.c
./program | grep "$J2KCUDA_DRIVER"
has_man_page j2kcuda_driver_system
