/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "setup.h"

#include "parse.h"
#include "peer_worker.h"
#include "report.h"

#include <stdio.h>

void setup_defaults(struct bench *bench)
{
    *bench = (struct bench){.seconds = 0.5, .rounds = 5, .peer_path = "libnvjpeg2k.so.0"};
    for (size_t i = 0; i < MEASUREMENTS; i++)
        bench->wanted[i] = true;
    j2kcuda_decoder_options_init(&bench->decoder);
    bench->decoder.backend = J2KCUDA_BACKEND_CUDA;
}

bool setup_choices(char *list, const char *const *names, size_t count, bool is_wanted, bool *wanted)
{
    if (is_wanted)
        memset(wanted, 0, count * sizeof *wanted);
    while (list) {
        size_t index = 0;
        if (!parse_choice(strsep(&list, ","), names, count, &index))
            return false;
        wanted[index] = is_wanted;
    }
    return true;
}

static bool set_peer_setting(struct bench *bench, const char *text)
{
    uint32_t values[2] = {0};
    size_t count = 0;
    const bool ok = parse_list(text, values, 2, &count);
    bench->peer_threads = values[0];
    bench->peer_depth = values[1];
    return ok && values[0] > 0 && values[1] > 0 && values[1] <= PEER_MAX_DEPTH;
}

bool setup_option(struct bench *bench, const char *const *names, int code, char *text)
{
    switch (code) {
    case 'b':
        return parse_u32(text, 1, &bench->batch);
    case 'g':
        return parse_amount(text, &bench->decoder.staging_bytes);
    case 'k':
    case 'r':
        return setup_choices(text, names, MEASUREMENTS, code == 'r', bench->wanted);
    case 'l':
        return parse_amount(text, &bench->decoder.planning_bytes);
    case 'm':
        return parse_amount(text, &bench->decoder.working_bytes);
    case 'p':
        bench->peer_path = text;
        return true;
    case 'P':
        return set_peer_setting(bench, text);
    case 'R':
        return parse_u32(text, 1, &bench->rounds) && bench->rounds <= MAX_ROUNDS;
    case 's':
        return parse_seconds(text, &bench->seconds);
    case 't':
        return parse_u32(text, 1, &bench->decoder.threads);
    default:
        return false;
    }
}

bool setup_device(struct bench *bench)
{
    j2kcuda_context_options options;
    j2kcuda_context_options_init(&options);
    options.host_cap = J2KCUDA_UNLIMITED;
    j2kcuda_error error;
    const double start = clock_seconds();
    if (!succeeded(NULL, j2kcuda_context_create(&options, &bench->context, &error), &error))
        return false;
    const double elapsed = clock_seconds() - start;
    if (!succeeded(NULL, j2kcuda_stream_create(bench->context, &bench->stream, &error), &error) ||
        !measure_link(bench))
        return false;
    const j2kcuda_device_info *device = j2kcuda_context_device(bench->context);
    printf("%s, CUDA %u.%u, %u cores, pinned upload %.1f GB/s and download %.1f\n", device->name,
           device->driver_version / 1000, device->driver_version % 1000 / 10, j2kcuda_usable_cores(),
           bench->link.upload / 1e9, bench->link.download / 1e9);
    printf("start-up: %.0f ms for the driver and its context\n", elapsed * 1e3);
    return true;
}

bool setup_peer(const struct bench *bench, struct nvjpeg2k *nv)
{
    j2kcuda_scope scope;
    j2kcuda_error error;
    const bool ok = succeeded(NULL, j2kcuda_scope_enter(bench->context, "peer", &scope, &error), &error) &&
                    nvjpeg2k_open(nv, bench->peer_path);
    (void)j2kcuda_scope_leave(&scope, J2KCUDA_OK, NULL);
    if (ok)
        printf("peer: nvJPEG2000 %d.%d.%d\n", nv->version[0], nv->version[1], nv->version[2]);
    return ok;
}

void setup_close(struct bench *bench)
{
    j2kcuda_stream_release(bench->stream);
    j2kcuda_context_release(bench->context);
}
