/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "peer.h"

#include "peer_worker.h"
#include "report.h"
#include "team.h"

#include <stdlib.h>

enum {
    MAX_LATENCY_SAMPLES = 4096,
    MIN_LATENCY_SAMPLES = 5,
    TOLERANCE = 1
};

struct setting {
    uint32_t threads, depth;
    bool by_tiles;
};

struct peer_thread {
    struct peer_worker worker;
    double rate;
};

struct peer {
    const struct bench *bench;
    struct reference *reference;
    struct setting setting;
    struct peer_thread peer_threads[TEAM_MAX];
};

static bool step(struct peer_worker *worker, const struct setting *setting, size_t turn, size_t file)
{
    return setting->by_tiles ? peer_worker_decode_tiles(worker, setting->depth, file)
                             : peer_worker_start(worker, (uint32_t)(turn % setting->depth), file);
}

static bool warm_up(void *shared, uint32_t member)
{
    struct peer *peer = shared;
    struct peer_worker *worker = &peer->peer_threads[member].worker;
    const struct setting *setting = &peer->setting;
    peer->peer_threads[member].rate = 0;
    return peer_worker_grow(worker, setting->depth) && (!setting->by_tiles || step(worker, setting, 0, 0));
}

static bool decode_for_a_while(void *shared, uint32_t member)
{
    struct peer *peer = shared;
    struct peer_worker *worker = &peer->peer_threads[member].worker;
    const double start = clock_seconds();
    size_t count = 0;
    bool ok = true;
    for (; ok && (count == 0 || clock_seconds() < start + peer->bench->seconds); count++)
        ok = step(worker, &peer->setting, count, (member + count) % worker->workload->count);
    ok = peer_worker_drain(worker, worker->ready) && ok;
    peer->peer_threads[member].rate = ok ? (double)count / (clock_seconds() - start) : 0;
    return ok;
}

static bool report_failure(struct peer_worker *worker)
{
    report(worker->workload->name, "nvJPEG2000 failed at %s, with status %d",
           worker->failure ? worker->failure : "starting", worker->failure_code);
    worker->failure = NULL;
    return false;
}

static bool lane_is_right(const struct peer *peer, const struct peer_lane *lane)
{
    const uint64_t distance = reference_distance(peer->reference, lane->file, lane->pixels, 0);
    return distance <= TOLERANCE || FAIL(peer->reference->workload->name,
                                         "nvJPEG2000's samples are up to %.0f off ours", (double)distance);
}

/* Images a second, or 0. */
static double throughput(struct peer *peer, struct setting setting)
{
    peer->setting = setting;
    const struct team_job job = {peer->bench->context, peer, warm_up, decode_for_a_while};
    const bool has_run = team_run(&job, setting.threads) > 0;

    double total = 0;
    bool ok = true;
    for (uint32_t i = 0; i < setting.threads; i++) {
        struct peer_thread *peer_thread = &peer->peer_threads[i];
        ok = ok && (peer_thread->rate > 0 || report_failure(&peer_thread->worker));
        total += peer_thread->rate;
    }
    const struct peer_lane *last = &peer->peer_threads[setting.threads - 1].worker.lanes[0];
    return has_run && ok && lane_is_right(peer, last) ? total : 0;
}

static bool decode_one(struct peer_worker *worker, const struct setting *setting, size_t file)
{
    return (step(worker, setting, 0, file) && (setting->by_tiles || peer_worker_drain(worker, 1))) ||
           report_failure(worker);
}

static bool spoil(struct peer_worker *worker)
{
    const struct peer_lane *lane = &worker->lanes[0];
    return j2kcuda_context_driver(worker->context)
                   ->cuMemsetD8Async(j2kcuda_buffer_address(lane->pixels), 0xA5,
                                     j2kcuda_buffer_size(lane->pixels),
                                     j2kcuda_stream_handle(lane->stream)) == 0 &&
           peer_worker_drain(worker, 1);
}

/* Checks every file's pixels, and gives the median milliseconds for one image at a time, or 0. */
static double latency(struct peer *peer, struct setting setting)
{
    struct peer_worker *worker = &peer->peer_threads[0].worker;
    const size_t files = worker->workload->count;
    if (files == 0 || !(peer_worker_grow(worker, setting.depth) || report_failure(worker)))
        return 0;
    for (size_t file = 0; file < files; file++)
        if (!spoil(worker) || !decode_one(worker, &setting, file) || !lane_is_right(peer, &worker->lanes[0]))
            return 0;

    double times[MAX_LATENCY_SAMPLES];
    size_t count = 0;
    for (const double end = clock_seconds() + peer->bench->seconds;
         count < MIN_LATENCY_SAMPLES || (count < MAX_LATENCY_SAMPLES && clock_seconds() < end); count++) {
        const double start = clock_seconds();
        if (!decode_one(worker, &setting, count % files))
            return 0;
        times[count] = (clock_seconds() - start) * 1e3;
    }
    return median(times, count);
}

static void keep_best_rate(struct peer *peer, struct setting setting, struct peer_result *result)
{
    const double rate = throughput(peer, setting);
    if (rate > result->rate) {
        result->rate = rate;
        result->rate_by_tiles = setting.by_tiles;
        result->threads = setting.threads;
        result->depth = setting.depth;
    }
}

static void try_settings(struct peer *peer, bool by_tiles, struct peer_result *result)
{
    const struct bench *bench = peer->bench;
    const double one_ms = latency(peer, (struct setting){1, by_tiles ? PEER_MAX_DEPTH : 1, by_tiles});
    if (one_ms == 0)
        return;
    if (result->one_ms == 0 || one_ms < result->one_ms) {
        result->one_ms = one_ms;
        result->one_by_tiles = by_tiles;
    }
    if (!bench->wanted[MEASURE_BATCH])
        return;
    if (bench->peer_threads) {
        keep_best_rate(peer, (struct setting){team_size(bench->peer_threads), bench->peer_depth, by_tiles},
                       result);
        return;
    }
    const uint32_t cores = team_size(j2kcuda_usable_cores());
    for (uint32_t threads = 1; threads < 2 * cores; threads *= 2) {
        const uint32_t used = threads < cores ? threads : cores;
        keep_best_rate(peer, (struct setting){used, 2, by_tiles}, result);
        keep_best_rate(peer, (struct setting){used, PEER_MAX_DEPTH, by_tiles}, result);
    }
}

static bool has_tiles(const struct workload *workload)
{
    for (size_t i = 0; i < workload->count; i++) {
        const struct input *input = &workload->files[i].input;
        j2kcuda_info info;
        j2kcuda_info_init(&info);
        if (j2kcuda_probe(input->bytes, input->length, &info, NULL, 0, NULL) == J2KCUDA_OK &&
            (info.tiles_across > 1 || info.tiles_down > 1))
            return true;
    }
    return false;
}

void measure_peer(const struct nvjpeg2k *nv, struct reference *reference, struct peer_result *result)
{
    struct peer *peer = allocate(NULL, 1, sizeof *peer);
    if (!peer)
        return;
    peer->bench = reference->bench;
    peer->reference = reference;
    for (size_t i = 0; i < TEAM_MAX; i++)
        peer->peer_threads[i] = (struct peer_thread){
            .worker = {.nv = nv, .workload = reference->workload, .context = peer->bench->context}};

    j2kcuda_scope scope;
    j2kcuda_error error;
    if (succeeded(NULL, j2kcuda_scope_enter(peer->bench->context, "peer", &scope, &error), &error)) {
        try_settings(peer, false, result);
        if (has_tiles(reference->workload))
            try_settings(peer, true, result);
        for (size_t i = 0; i < TEAM_MAX; i++)
            peer_worker_close(&peer->peer_threads[i].worker);
    }
    (void)j2kcuda_scope_leave(&scope, J2KCUDA_OK, NULL);
    free(peer);
}
