/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "peer_lane.h"

#include "report.h"

static bool check(struct encode_lane *lane, const char *step, int32_t code)
{
    if (code != 0 && !lane->failure) {
        lane->failure = step;
        lane->failure_code = code;
    }
    return code == 0;
}

/* Describes the file's picture. Returns whether that changed anything. */
static bool set_components(struct encode_lane *lane, size_t file)
{
    const j2kcuda_shape *shape = &lane->task->workload->files[file].shape;
    bool differs = lane->config.component_count != shape->channel_count;
    for (uint32_t i = 0; i < shape->channel_count; i++) {
        const j2kcuda_channel *channel = &lane->task->formats[file].channels[i];
        struct nv_component *own = &lane->components[i];
        differs |= own->width != shape->width || own->height != shape->height ||
                   own->depth != channel->depth || own->is_signed != channel->is_signed;
        *own =
            (struct nv_component){shape->width, shape->height, (uint8_t)channel->depth, channel->is_signed};
    }
    return differs;
}

static bool configure(struct encode_lane *lane, size_t file)
{
    const struct nvjpeg2k *nv = lane->nv;
    const struct task *task = lane->task;
    const j2kcuda_shape *shape = &task->workload->files[file].shape;
    const bool is_colour = task_has_colour_transform(task, file);
    lane->config = (struct nv_config){.container = NV_CODESTREAM,
                                      .colour_space = is_colour ? NV_SRGB : NV_GREY,
                                      .rsiz = NV_RSIZ_HT,
                                      .width = shape->width,
                                      .height = shape->height,
                                      .component_count = shape->channel_count,
                                      .components = lane->components,
                                      .progression = NV_RPCL,
                                      .layers = 1,
                                      .transform = is_colour,
                                      .resolutions = TASK_LEVELS + 1,
                                      .block_width = TASK_BLOCK_SIDE,
                                      .block_height = TASK_BLOCK_SIDE,
                                      .block_style = NV_MODE_HT,
                                      .irreversible = task->quality > 0};
    if (lane->params)
        (void)nv->encode_params_destroy(lane->params);
    lane->params = NULL;
    return check(lane, "making parameters", nv->encode_params_create(&lane->params)) &&
           check(lane, "taking the settings", nv->set_config(lane->params, &lane->config)) &&
           (task->quality == 0 ||
            check(lane, "taking the Qfactor", nv->set_quality(lane->params, NV_Q_FACTOR, task->quality))) &&
           check(lane, "taking the layout",
                 nv->set_input_format(lane->params, shape->channel_count > 1 ? NV_INTERLEAVED : NV_PLANAR));
}

static bool open_lane(struct encode_lane *lane)
{
    return check(lane, "making a stream",
                 (int32_t)j2kcuda_stream_create(lane->task->bench->context, &lane->stream, NULL)) &&
           check(lane, "making a state", lane->nv->encode_state_create(lane->encoder, &lane->state));
}

bool encode_lane_start(struct encode_lane *lane, size_t image)
{
    const size_t file = task_file(lane->task, image);
    const j2kcuda_shape *shape = &lane->task->workload->files[file].shape;
    if (!check(lane, "taking such samples",
               shape->channel_count > NV_MAX_COMPONENTS || shape->sample_bytes > 2 ||
                   shape->sample_type == J2KCUDA_SAMPLE_I8) ||
        (!lane->stream && !open_lane(lane)) || (set_components(lane, file) && !configure(lane, file)))
        return false;

    for (size_t i = 0; i < NV_MAX_COMPONENTS; i++) {
        lane->planes[i] = (void *)(uintptr_t)lane->task->trial.requests[image].device_pixels;
        lane->pitches[i] = (size_t)shape->width * shape->channel_count * shape->sample_bytes;
    }
    lane->input = (struct nv_image){lane->planes, lane->pitches, nv_sample_type(shape), shape->channel_count};
    lane->image = image;
    lane->is_busy = check(lane, "encoding",
                          lane->nv->encode(lane->encoder, lane->state, lane->params, &lane->input,
                                           j2kcuda_stream_handle(lane->stream)));
    return lane->is_busy;
}

bool encode_lane_measure(struct encode_lane *lane, size_t *length)
{
    return check(
        lane, "giving the length",
        lane->nv->retrieve(lane->encoder, lane->state, NULL, length, j2kcuda_stream_handle(lane->stream)));
}

/* The wait goes straight to the driver, so that none of our runtime's bookkeeping is on the peer's clock. */
bool encode_lane_retrieve(struct encode_lane *lane, uint8_t *destination, size_t capacity, size_t *length)
{
    j2kcuda_cu_stream stream = j2kcuda_stream_handle(lane->stream);
    lane->is_busy = false;
    return check(lane, "keeping to its first length", *length > capacity) &&
           check(lane, "giving the bytes",
                 lane->nv->retrieve(lane->encoder, lane->state, destination, length, stream)) &&
           check(lane, "waiting",
                 j2kcuda_context_driver(lane->task->bench->context)->cuStreamSynchronize(stream));
}

void encode_lane_close(struct encode_lane *lane)
{
    if (lane->failure)
        report(lane->task->workload->name, "nvJPEG2000 failed at %s, with status %d", lane->failure,
               lane->failure_code);
    if (lane->stream)
        (void)j2kcuda_stream_synchronize(lane->stream, NULL);
    if (lane->state)
        (void)lane->nv->encode_state_destroy(lane->state);
    if (lane->params)
        (void)lane->nv->encode_params_destroy(lane->params);
    j2kcuda_stream_release(lane->stream);
    *lane = (struct encode_lane){.nv = lane->nv, .task = lane->task, .encoder = lane->encoder};
}
