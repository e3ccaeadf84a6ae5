/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "ours.h"

#include "../figures.h"
#include "../team.h"
#include "files.h"
#include "report.h"

#include <stdlib.h>

/* A part of the task's trial, with streams of its own. It owns nothing else. */
struct submitter {
    struct trial share;
    struct timing timing;
};

struct session {
    struct task *task;
    j2kcuda_encoder *encoder;
    struct files files;
    j2kcuda_encoding *encodings; /* for each image of the trial; either these or the next are submitted */
    j2kcuda_transcoding *transcodings;
    struct submitter submitters[TEAM_MAX];
    double seconds; /* of the turn under way */
};

static void describe(struct session *session, size_t image)
{
    const struct task *task = session->task;
    const size_t file = task_file(task, image);
    const j2kcuda_request *source = &task->trial.requests[image];
    const j2kcuda_shape *shape = &task->workload->files[file].shape;
    j2kcuda_transcoding_init(&session->transcodings[image], source->bytes, source->length);

    j2kcuda_encoding *encoding = &session->encodings[image];
    j2kcuda_encoding_init(encoding, shape->width, shape->height, shape->channel_count, shape->sample_type);
    encoding->channels = task->formats[file].channels;
    encoding->device_pixels = source->device_pixels;
    encoding->quality = task->quality;
    encoding->levels = TASK_LEVELS;
    encoding->block_width = encoding->block_height = TASK_BLOCK_SIDE;
    encoding->transform =
        task_has_colour_transform(task, file) ? J2KCUDA_TRANSFORM_ON : J2KCUDA_TRANSFORM_OFF;
}

static void aim(struct session *session, size_t image, uint8_t *destination, size_t capacity)
{
    session->encodings[image].destination = session->transcodings[image].destination = destination;
    session->encodings[image].capacity = session->transcodings[image].capacity = capacity;
}

static bool make_specimen(struct session *session, size_t file)
{
    const char *name = session->task->workload->name;
    const bool transcodes = session->task->mode == MODE_TRANSCODE;
    const j2kcuda_encoding *encoding = &session->encodings[file];
    const j2kcuda_transcoding *transcoding = &session->transcodings[file];
    struct specimen *specimen = &session->files.specimens[file];
    size_t bound = 0;
    j2kcuda_error error;
    j2kcuda_status status = transcodes ? j2kcuda_transcoding_bound(transcoding, &bound, &error)
                                       : j2kcuda_encoding_bound(encoding, &bound, &error);
    if (!succeeded(name, status, &error))
        return false;
    specimen->bytes = allocate(name, bound, 1);
    if (!specimen->bytes)
        return false;
    aim(session, file, specimen->bytes, bound);
    status = transcodes ? j2kcuda_encoder_transcode(session->encoder, transcoding, &specimen->length, &error)
                        : j2kcuda_encoder_encode(session->encoder, encoding, NULL, &specimen->length, &error);
    return succeeded(name, status, &error);
}

static bool prepare_files(struct session *session, struct side *side)
{
    const struct task *task = session->task;
    const size_t count = task->trial.count;
    session->encodings = allocate(task->workload->name, count, sizeof *session->encodings);
    session->transcodings = allocate(task->workload->name, count, sizeof *session->transcodings);
    if (!files_open(&session->files, task, "j2kcuda") || !session->encodings || !session->transcodings)
        return false;
    for (size_t i = 0; i < count; i++)
        describe(session, i);
    for (size_t i = 0; i < task->workload->count; i++)
        if (!make_specimen(session, i))
            return false;
    side->is_doubtful = !files_judge(&session->files, side);
    if (!files_place(&session->files))
        return false;
    for (size_t i = 0; i < count; i++)
        aim(session, i, session->files.destinations[i], files_capacity(&session->files, i));
    return true;
}

static bool share_out(struct session *session)
{
    const struct task *task = session->task;
    for (uint32_t i = 0; i < task->submitters; i++) {
        struct trial *share = &session->submitters[i].share;
        *share = (struct trial){.workload = task->workload,
                                .setup = task->trial.setup,
                                .count = task->trial.count / task->submitters};
        share->setup.batch /= task->submitters;
        share->requests = task->trial.requests + i * share->count;
        j2kcuda_error error;
        for (size_t turn = 0; turn < TRIAL_MAX_IN_FLIGHT; turn++)
            if (!succeeded(NULL, j2kcuda_stream_create(task->bench->context, &share->streams[turn], &error),
                           &error))
                return false;
    }
    return true;
}

static bool start_encoder(struct session *session, bool is_timing)
{
    j2kcuda_encoder_options options = session->task->bench->decoder;
    options.timing = is_timing;
    j2kcuda_error error;
    j2kcuda_encoder_release(session->encoder);
    return succeeded(NULL, j2kcuda_encoder_create(&options, &session->encoder, &error), &error);
}

static void close_session(struct session *session)
{
    j2kcuda_encoder_release(session->encoder);
    for (uint32_t i = 0; i < session->task->submitters; i++)
        for (size_t turn = 0; turn < TRIAL_MAX_IN_FLIGHT; turn++)
            j2kcuda_stream_release(session->submitters[i].share.streams[turn]);
    files_close(&session->files);
    free(session->encodings);
    free(session->transcodings);
}

/* The session stands in for a decoder in the trial's loops, so both are timed by the same code. */
static j2kcuda_status submit(j2kcuda_decoder *stand_in, const j2kcuda_request *requests, size_t count,
                             struct CUstream_st *stream, j2kcuda_batch **batch, j2kcuda_error *error)
{
    struct session *session = (struct session *)stand_in;
    const ptrdiff_t first = requests - session->task->trial.requests;
    size_t *lengths = session->files.lengths + first;
    if (session->task->mode == MODE_TRANSCODE)
        return j2kcuda_encoder_submit_transcodings(session->encoder, session->transcodings + first, count,
                                                   lengths, batch, error);
    return j2kcuda_encoder_submit(session->encoder, session->encodings + first, count, stream, lengths, batch,
                                  error);
}

static struct runner runner_of(struct session *session, const struct trial *trial)
{
    return (struct runner){(j2kcuda_decoder *)session, submit, j2kcuda_batch_finish, trial->requests};
}

static bool submit_for_a_while(void *shared, uint32_t member)
{
    struct session *session = shared;
    struct submitter *own = &session->submitters[member];
    return trial_throughput(&own->share, runner_of(session, &own->share), session->seconds, &own->timing);
}

/* The value is milliseconds for MEASURE_ONE, and otherwise images a second. */
static bool time_encoder(struct session *session, enum measurement way, double seconds, struct timing *timing)
{
    const struct task *task = session->task;
    if (way == MEASURE_ONE || task->submitters == 1)
        return (way == MEASURE_ONE ? trial_latency : trial_throughput)(
            &task->trial, runner_of(session, &task->trial), seconds, timing);
    session->seconds = seconds;
    const struct team_job job = {task->bench->context, session, NULL, submit_for_a_while};
    const double elapsed = team_run(&job, task->submitters);
    timing->images = 0;
    for (uint32_t i = 0; i < task->submitters; i++)
        timing->images += session->submitters[i].timing.images;
    timing->value = ratio((double)timing->images, elapsed);
    return elapsed > 0;
}

static bool time_decoder(struct task *task, enum measurement way, double seconds, bool checks,
                         struct timing *timing)
{
    const struct trial *trial = &task->trial;
    return (!checks || reference_spoil(&task->reference, trial)) &&
           (way == MEASURE_ONE ? trial_latency : trial_throughput)(trial, trial_runner(trial, task->decoder),
                                                                   seconds, timing) &&
           (!checks || reference_check(&task->reference, trial, timing->images));
}

/* Round 0 warms up. The last writes into spoilt destinations, which are then checked. */
static bool time_rounds(struct session *session, enum measurement way, struct result *result)
{
    struct task *task = session->task;
    const uint32_t rounds = task->bench->rounds;
    const double seconds = task->bench->seconds / rounds;
    double ours[MAX_ROUNDS + 1], decoding[MAX_ROUNDS + 1];
    struct timing timing = {0};
    for (uint32_t round = 0; round <= rounds; round++) {
        struct timing other = {0};
        if (round == rounds)
            files_spoil(&session->files);
        if (!time_encoder(session, way, seconds, &timing) ||
            (task->mode == MODE_TRANSCODE && !time_decoder(task, way, seconds, round == rounds, &other)))
            return false;
        ours[round] = timing.value;
        decoding[round] = other.value;
    }
    if (!files_check(&session->files, timing.images < task->trial.count ? timing.images : task->trial.count))
        result->ours.is_doubtful = true;
    *(way == MEASURE_ONE ? &result->ours.one_ms : &result->ours.rate) = median(ours + 1, rounds);
    *(way == MEASURE_ONE ? &result->other.one_ms : &result->other.rate) = median(decoding + 1, rounds);
    return true;
}

static bool inspect(const struct session *session, j2kcuda_encoder_stats *stats)
{
    j2kcuda_error error;
    j2kcuda_encoder_stats_init(stats);
    return succeeded(NULL, j2kcuda_encoder_inspect(session->encoder, stats, &error), &error);
}

static bool time_stages(struct session *session, enum measurement way, struct stages *stages)
{
    const double seconds = session->task->bench->seconds / 4;
    struct timing timing;
    j2kcuda_encoder_stats before;
    j2kcuda_encoder_stats after;
    if (!time_encoder(session, way, seconds / 2, &timing) || !inspect(session, &before) ||
        !time_encoder(session, way, seconds, &timing) || !inspect(session, &after))
        return false;
    const size_t batch = way == MEASURE_ONE ? 1 : session->submitters[0].share.setup.batch;
    *stages = stages_between(&before, &after, timing.images / batch, batch);
    return true;
}

bool measure_encoder(struct task *task, struct result *result)
{
    const bool *wanted = task->bench->wanted;
    struct session session = {.task = task};
    bool ok = start_encoder(&session, false) && share_out(&session) &&
              prepare_files(&session, &result->ours) &&
              (!wanted[MEASURE_ONE] || time_rounds(&session, MEASURE_ONE, result)) &&
              (!wanted[MEASURE_BATCH] || time_rounds(&session, MEASURE_BATCH, result)) &&
              inspect(&session, &result->memory);
    /* Timing the GPU slows an encoder, so this is another one. */
    if (ok && wanted[MEASURE_STAGES])
        ok = start_encoder(&session, true) && time_stages(&session, MEASURE_BATCH, &result->batch_stages) &&
             time_stages(&session, MEASURE_ONE, &result->one_stages);
    close_session(&session);
    return ok && !result->ours.is_doubtful;
}
