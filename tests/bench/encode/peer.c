/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "peer.h"

#include "../figures.h"
#include "../peer_worker.h"
#include "../team.h"
#include "files.h"
#include "peer_lane.h"
#include "report.h"

#include <stdlib.h>

enum {
    MAX_LANES = TEAM_MAX * PEER_MAX_DEPTH,
    MAX_LATENCY_SAMPLES = 4096,
    MIN_LATENCY_SAMPLES = 5,
    SCOUTING_SHARE = 6, /* of the seconds, for each setting */
    FINALISTS = 2       /* the best of those, which then get all the seconds */
};

struct setting {
    uint32_t threads, depth;
    double rate;
};

struct peer {
    const struct task *task;
    struct files files;
    struct setting setting;
    double seconds;
    size_t encoded[TEAM_MAX];
    size_t turns[TEAM_MAX]; /* go on from run to run, so that short runs use all the buffers too */
    struct encode_lane lanes[MAX_LANES];
};

static bool finish(struct peer *peer, struct encode_lane *lane)
{
    const struct files *files = &peer->files;
    size_t *length = &files->lengths[lane->image];
    return !lane->is_busy || (encode_lane_measure(lane, length) &&
                              encode_lane_retrieve(lane, files->destinations[lane->image],
                                                   files_capacity(files, lane->image), length));
}

static bool make_specimens(struct peer *peer)
{
    const struct workload *workload = peer->task->workload;
    for (size_t file = 0; file < workload->count; file++) {
        struct specimen *specimen = &peer->files.specimens[file];
        if (!encode_lane_start(peer->lanes, file) || !encode_lane_measure(peer->lanes, &specimen->length))
            return false;
        specimen->bytes = allocate(workload->name, specimen->length, 1);
        if (!specimen->bytes ||
            !encode_lane_retrieve(peer->lanes, specimen->bytes, specimen->length, &specimen->length))
            return false;
    }
    return true;
}

/* The median milliseconds for one image at a time, or 0. */
static double latency(struct peer *peer)
{
    double times[MAX_LATENCY_SAMPLES];
    size_t count = 0;
    for (const double end = clock_seconds() + peer->task->bench->seconds;
         count < MIN_LATENCY_SAMPLES || (count < MAX_LATENCY_SAMPLES && clock_seconds() < end); count++) {
        const double start = clock_seconds();
        if (!encode_lane_start(peer->lanes, count % peer->task->trial.count) || !finish(peer, peer->lanes))
            return 0;
        times[count] = (clock_seconds() - start) * 1e3;
    }
    return median(times, count);
}

/* Each thread goes round a run of the trial's images that is its own. */
static size_t images_of_a_thread(const struct peer *peer)
{
    return peer->task->trial.count / peer->setting.threads;
}

/* A new lane gets every picture that it will meet, so that its buffers have grown before the clock starts. */
static bool warm_up(void *shared, uint32_t member)
{
    struct peer *peer = shared;
    const size_t own = images_of_a_thread(peer);
    for (uint32_t i = 0; i < peer->setting.depth; i++) {
        struct encode_lane *lane = &peer->lanes[member * peer->setting.depth + i];
        const size_t pictures = lane->stream ? 0 : peer->task->workload->count;
        for (size_t image = 0; image < pictures && image < own; image++)
            if (!encode_lane_start(lane, member * own + image) || !finish(peer, lane))
                return false;
    }
    return true;
}

static bool encode_for_a_while(void *shared, uint32_t member)
{
    struct peer *peer = shared;
    const uint32_t depth = peer->setting.depth;
    const size_t own = images_of_a_thread(peer);
    struct encode_lane *lanes = &peer->lanes[member * depth];
    size_t count = 0;
    for (const double end = clock_seconds() + peer->seconds; count == 0 || clock_seconds() < end; count++) {
        struct encode_lane *lane = &lanes[count % depth];
        if (!finish(peer, lane) ||
            !encode_lane_start(lane, member * own + (peer->turns[member] + count) % own))
            return false;
    }
    for (uint32_t i = 0; i < depth; i++)
        if (!finish(peer, &lanes[(count + i) % depth]))
            return false;
    peer->encoded[member] = count;
    peer->turns[member] += count;
    return true;
}

/* Only the first failure is reported, since the other lanes' usually repeat it. */
static void close_lanes(struct peer *peer)
{
    bool has_reported = false;
    for (struct encode_lane *lane = peer->lanes; lane < peer->lanes + MAX_LANES; lane++) {
        if (has_reported)
            lane->failure = NULL;
        has_reported |= lane->failure != NULL;
        encode_lane_close(lane);
    }
}

static struct setting try_setting(struct peer *peer, struct setting setting, double seconds)
{
    peer->setting = setting;
    peer->seconds = seconds;
    const struct team_job job = {peer->task->bench->context, peer, warm_up, encode_for_a_while};
    const double elapsed = team_run(&job, setting.threads);
    size_t images = 0;
    for (uint32_t i = 0; i < setting.threads; i++)
        images += peer->encoded[i];
    setting.rate = ratio((double)images, elapsed);
    if (elapsed == 0) {
        close_lanes(peer);
        report(peer->task->workload->name, "so %u threads x %u give no figure", setting.threads,
               setting.depth);
    }
    return setting;
}

static void rank(struct setting *finalists, struct setting setting)
{
    for (size_t i = 0; i < FINALISTS; i++) {
        if (setting.rate > finalists[i].rate) {
            const struct setting beaten = finalists[i];
            finalists[i] = setting;
            setting = beaten;
        }
    }
}

/* A lane takes several times its picture's memory, so no more are in flight than a batch has images. */
static void scout(struct peer *peer, struct setting *finalists)
{
    const uint32_t cores = team_size(j2kcuda_usable_cores());
    const double seconds = peer->task->bench->seconds / SCOUTING_SHARE;
    for (uint32_t threads = 1; threads < 2 * cores; threads *= 2) {
        struct setting setting = {threads < cores ? threads : cores, 1, 0};
        for (; setting.depth <= PEER_MAX_DEPTH &&
               setting.threads * setting.depth <= peer->task->trial.setup.batch;
             setting.depth *= 2)
            rank(finalists, try_setting(peer, setting, seconds));
    }
}

static void find_best_rate(struct peer *peer, struct result *result)
{
    const struct bench *bench = peer->task->bench;
    struct setting finalists[FINALISTS] = {0};
    if (!bench->peer_threads)
        scout(peer, finalists);
    else if (team_size(bench->peer_threads) * bench->peer_depth <= peer->task->trial.count)
        finalists[0] = (struct setting){team_size(bench->peer_threads), bench->peer_depth, 0};
    else
        report(peer->task->workload->name, "two batches have too few images for that setting of the peer");

    files_spoil(&peer->files);
    for (size_t i = 0; i < FINALISTS && finalists[i].threads > 0; i++) {
        const struct setting setting = try_setting(peer, finalists[i], bench->seconds);
        if (setting.rate > result->other.rate) {
            result->other.rate = setting.rate;
            result->peer_threads = setting.threads;
            result->peer_depth = setting.depth;
        }
    }
}

static void measure(struct peer *peer, struct result *result)
{
    const bool *wanted = peer->task->bench->wanted;
    struct side *side = &result->other;
    if (!make_specimens(peer) || !files_place(&peer->files))
        return;
    side->is_doubtful = !files_judge(&peer->files, side);
    if (wanted[MEASURE_ONE]) {
        side->one_ms = latency(peer);
        if (side->one_ms == 0)
            return;
        side->is_doubtful |= !files_check(&peer->files, 1);
    }
    if (wanted[MEASURE_BATCH])
        find_best_rate(peer, result);
    side->is_doubtful |= side->rate > 0 && !files_check(&peer->files, result->peer_threads);
}

static void measure_in_scope(const struct nvjpeg2k *nv, struct peer *peer, struct result *result)
{
    struct nv_encoder *encoder = NULL;
    const int32_t code = nv->encoder_create(&encoder);
    if (code != 0) {
        report(NULL, "nvJPEG2000 cannot make an encoder: status %d", code);
        return;
    }
    for (size_t i = 0; i < MAX_LANES; i++)
        peer->lanes[i] = (struct encode_lane){.nv = nv, .task = peer->task, .encoder = encoder};
    if (files_open(&peer->files, peer->task, "nvJPEG2000"))
        measure(peer, result);
    close_lanes(peer);
    files_close(&peer->files);
    (void)nv->encoder_destroy(encoder);
}

void measure_peer_encoder(const struct nvjpeg2k *nv, const struct task *task, struct result *result)
{
    struct peer *peer = allocate(NULL, 1, sizeof *peer);
    if (!peer)
        return;
    peer->task = task;
    j2kcuda_scope scope;
    j2kcuda_error error;
    if (succeeded(NULL, j2kcuda_scope_enter(task->bench->context, "peer", &scope, &error), &error))
        measure_in_scope(nv, peer, result);
    (void)j2kcuda_scope_leave(&scope, J2KCUDA_OK, NULL);
    free(peer);
}
