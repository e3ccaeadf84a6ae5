/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "figures.h"

#include <stdio.h>

void cell(int width, int decimals, double value)
{
    if (value > 0)
        printf(" %*.*f", width, decimals, value);
    else
        printf(" %*s", width, "-");
}

double ratio(double above, double below)
{
    return below > 0 ? above / below : 0;
}

double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

void time_cell(double microseconds)
{
    cell(8, microseconds < 1 ? 3 : microseconds < 100 ? 2 : 0, microseconds);
}

struct stages stages_between(const j2kcuda_decoder_stats *before, const j2kcuda_decoder_stats *after,
                             size_t batches, size_t batch)
{
    const double images = (double)(batches * batch);
#define EACH(field) ((double)(after->field - before->field) / images)
    return (struct stages){.batch = batch,
                           .parse = EACH(parse_ns) / 1e3,
                           .stage = EACH(stage_ns) / 1e3,
                           .launch = EACH(launch_ns) / 1e3,
                           .wait = EACH(wait_ns) / 1e3,
                           .upload = EACH(upload_ns) / 1e3,
                           .blocks = EACH(blocks_ns) / 1e3,
                           .wavelet = EACH(wavelet_ns) / 1e3,
                           .download = EACH(download_ns) / 1e3,
                           .launches = EACH(launches) * (double)batch,
                           .staged_bytes = EACH(staged_bytes)};
#undef EACH
}
