/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The rates of the link between the host and the GPU. */
#include "bench.h"
#include "report.h"

enum {
    LINK_BYTES = 128 << 20,
    LINK_REPEATS = 7
};

struct link_ends {
    j2kcuda_stream *stream;
    j2kcuda_pinned *host;
    j2kcuda_buffer *device;
};

static j2kcuda_status copy(const struct link_ends *ends, bool is_upload, j2kcuda_error *error)
{
    j2kcuda_submission *submission = NULL;
    j2kcuda_status status = j2kcuda_submission_begin(ends->stream, &submission, error);
    if (status == J2KCUDA_OK)
        status =
            is_upload
                ? j2kcuda_submission_upload(submission, ends->device, 0, ends->host, 0, LINK_BYTES, error)
                : j2kcuda_submission_download(submission, ends->host, 0, ends->device, 0, LINK_BYTES, error);
    return j2kcuda_submission_end(submission, status, error);
}

static j2kcuda_status time_copies(const struct link_ends *ends, bool is_upload, double *best,
                                  j2kcuda_error *error)
{
    double rates[LINK_REPEATS];
    for (size_t i = 0; i < LINK_REPEATS; i++) {
        const double start = clock_seconds();
        const j2kcuda_status status = copy(ends, is_upload, error);
        if (status != J2KCUDA_OK)
            return status;
        rates[i] = LINK_BYTES / (clock_seconds() - start);
    }
    const double rate = median(rates, LINK_REPEATS);
    *best = rate > *best ? rate : *best;
    return J2KCUDA_OK;
}

bool measure_link(struct bench *bench)
{
    struct link_ends ends = {.stream = bench->stream};
    j2kcuda_error error;
    j2kcuda_status status = j2kcuda_pinned_checkout(bench->context, LINK_BYTES, &ends.host, &error);
    if (status == J2KCUDA_OK) {
        memset(j2kcuda_pinned_data(ends.host), 1, LINK_BYTES);
        status = j2kcuda_buffer_create(bench->context, LINK_BYTES, &ends.device, &error);
    }
    if (status == J2KCUDA_OK)
        status = time_copies(&ends, true, &bench->link.upload, &error);
    if (status == J2KCUDA_OK)
        status = time_copies(&ends, false, &bench->link.download, &error);
    j2kcuda_buffer_release(ends.device);
    j2kcuda_pinned_release(ends.host);
    return succeeded("timing the link", status, &error);
}
