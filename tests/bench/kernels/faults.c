/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Linked into a copy of bench-kernels for its test, this spoils the fake driver before the program starts.
 * J2KCUDA_TEST_IDLE_KERNEL names a kernel that does nothing, and J2KCUDA_TEST_BAD_DOWNLOAD counts to a
 * download with a wrong bit.
 */
#include "support/drivers.h"

#include <stdlib.h>

static int do_nothing(const struct fakecuda_launch *launch)
{
    (void)launch;
    return 0;
}

__attribute__((constructor)) static void plant_faults(void)
{
    static struct fakecuda_twin idle = {.run = do_nothing};
    const struct fakecuda *fake = use_fake_driver()->fake;
    const char *download = getenv("J2KCUDA_TEST_BAD_DOWNLOAD");
    idle.name = getenv("J2KCUDA_TEST_IDLE_KERNEL");
    if (idle.name)
        fake->add_twin(&idle);
    if (download)
        fake->corrupt_download(strtoull(download, NULL, 10));
}
