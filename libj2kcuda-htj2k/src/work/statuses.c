/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "work/statuses.h"

size_t j2kcuda_first_failed_status(const struct block_status *statuses, size_t count)
{
    size_t index = 0;
    while (index < count && statuses[index].code == STATUS_DONE)
        index++;
    return index;
}

const char *j2kcuda_describe_status(const struct block_status *status)
{
    if (status->code != STATUS_MALFORMED)
        return "was not decoded";
    if (status->detail & FAULT_SUFFIX_LENGTH)
        return "has an impossible length of MEL and VLC data";
    if (status->detail & FAULT_VLC_OVERRUN)
        return "runs out of VLC data";
    if (status->detail & FAULT_MAGNITUDE)
        return "has a magnitude beyond its bit planes";
    if (status->detail & FAULT_OUTSIDE_BLOCK)
        return "has a sample outside its area";
    if (status->detail & FAULT_SEGMENTATION_SYMBOLS)
        return "has wrong segmentation symbols";
    if (status->detail & FAULT_TERMINATION)
        return "breaks the predictable termination of a pass";
    return "runs out of MagSgn data";
}
