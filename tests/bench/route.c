/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "route.h"

#include "report.h"

#include <inttypes.h>

/* What a file's headers, and the records of a resident tile's jobs, may come to however small it is. */
#define HEADER_BYTES 1024U
#define RECORD_BYTES 8192U

struct totals {
    uint64_t coded_bytes; /* a lower bound: packet headers can take much of a file with small blocks */
    uint64_t pixel_bytes;
};

static struct totals total_of(const struct trial *trial, uint64_t images)
{
    struct totals totals = {0};
    for (uint64_t i = 0; i < images; i++) {
        const j2kcuda_request *request = &trial->requests[i % trial->count];
        totals.coded_bytes += request->length > HEADER_BYTES ? (request->length - HEADER_BYTES) / 2 : 0;
        totals.pixel_bytes += request->capacity;
    }
    return totals;
}

static uint64_t most_tiles(const struct workload *workload)
{
    uint64_t most = 1;
    for (size_t i = 0; i < workload->count; i++) {
        const struct input *input = &workload->files[i].input;
        j2kcuda_info info;
        j2kcuda_info_init(&info);
        (void)j2kcuda_probe(input->bytes, input->length, &info, NULL, 0, NULL);
        const uint64_t tiles = (uint64_t)info.tiles_across * info.tiles_down;
        most = tiles > most ? tiles : most;
    }
    return most;
}

static bool is_within(const struct trial *trial, const char *name, uint64_t value, uint64_t least,
                      uint64_t most)
{
    return (value >= least && value <= most) ||
           FAIL(trial->workload->name, "WRONG PATH: %s is %" PRIu64 ", and should be at %s %" PRIu64, name,
                value, value < least ? "least" : "most", value < least ? least : most);
}

static bool is_used_if(bool is_intended, const struct trial *trial, const char *name, uint64_t bytes,
                       uint64_t least)
{
    return is_intended ? is_within(trial, name, bytes, least > 0 ? least : 1, UINT64_MAX)
                       : is_within(trial, name, bytes, 0, 0);
}

bool route_check(const struct trial *trial, size_t residents, const j2kcuda_decoder_stats *before,
                 const j2kcuda_decoder_stats *after)
{
#define GROWTH(field) #field, after->field - before->field
    const uint64_t images = after->images - before->images;
    const struct totals totals = total_of(trial, images);
    const uint64_t record_bytes = images * most_tiles(trial->workload) * RECORD_BYTES;
    return is_used_if(trial->setup.pinned_sources, trial, GROWTH(fetched_bytes), totals.coded_bytes) &&
           is_used_if(trial->setup.pixels == TRIAL_PINNED, trial, GROWTH(delivered_bytes),
                      totals.pixel_bytes) &&
           is_used_if(residents > 0, trial, "resident_bytes", after->resident_bytes,
                      total_of(trial, residents).coded_bytes) &&
           (residents == 0 || (is_within(trial, GROWTH(packets), 0, 0) &&
                               is_within(trial, GROWTH(staged_bytes), 0, totals.coded_bytes + record_bytes)));
#undef GROWTH
}
