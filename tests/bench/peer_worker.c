/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "peer_worker.h"

static bool check(struct peer_worker *worker, const char *step, int32_t code)
{
    if (code != 0 && !worker->failure) {
        worker->failure = step;
        worker->failure_code = code;
    }
    return code == 0;
}

/* Straight to the driver, so that none of our runtime's bookkeeping is on the peer's clock. */
static bool wait_for(struct peer_worker *worker, const struct peer_lane *lane)
{
    const j2kcuda_driver *driver = j2kcuda_context_driver(worker->context);
    return check(worker, "waiting", driver->cuStreamSynchronize(j2kcuda_stream_handle(lane->stream)));
}

bool peer_worker_drain(struct peer_worker *worker, uint32_t depth)
{
    bool ok = true;
    for (uint32_t lane = 0; lane < depth; lane++)
        ok &= wait_for(worker, &worker->lanes[lane]);
    return ok;
}

static bool parse(struct peer_worker *worker, struct peer_lane *lane, size_t file, struct nv_info *info)
{
    const struct nvjpeg2k *nv = worker->nv;
    const struct input *input = &worker->workload->files[file].input;
    const j2kcuda_shape *shape = &worker->workload->files[file].shape;
    lane->file = file;
    return check(worker, "parsing", nv->parse(nv->handle, input->bytes, input->length, 0, 0, lane->parsed)) &&
           check(worker, "parsing", nv->get_info(lane->parsed, info)) &&
           check(worker, "agreeing on the image's shape",
                 info->width != shape->width || info->height != shape->height ||
                     info->components != shape->channel_count || shape->sample_bytes > 2 ||
                     shape->sample_type == J2KCUDA_SAMPLE_I8);
}

/* Where a call stores its pixels. `image` points into the struct. */
struct target {
    void *plane;
    size_t pitch;
    struct nv_image image;
};

static void aim(struct target *target, const j2kcuda_shape *shape, const j2kcuda_buffer *pixels, size_t x,
                size_t y)
{
    const size_t pixel_bytes = shape->channel_count * shape->sample_bytes;
    target->pitch = shape->width * pixel_bytes;
    target->plane = (void *)(uintptr_t)(j2kcuda_buffer_address(pixels) + y * target->pitch + x * pixel_bytes);
    target->image =
        (struct nv_image){&target->plane, &target->pitch, nv_sample_type(shape), shape->channel_count};
}

bool peer_worker_start(struct peer_worker *worker, uint32_t lane, size_t file)
{
    const struct nvjpeg2k *nv = worker->nv;
    struct peer_lane *own = &worker->lanes[lane];
    struct nv_info info;
    struct target target;
    aim(&target, &worker->workload->files[file].shape, own->pixels, 0, 0);
    return wait_for(worker, own) && parse(worker, own, file, &info) &&
           check(worker, "decoding",
                 nv->decode_image(nv->handle, own->state, own->parsed, own->params, &target.image,
                                  j2kcuda_stream_handle(own->stream)));
}

/* Tiles are placed as if the first were whole, so an image with an offset is refused. */
static bool tiles_are_regular(const struct nv_info *info)
{
    return (uint64_t)(info->tiles_across - 1) * info->tile_width < info->width &&
           (uint64_t)(info->tiles_down - 1) * info->tile_height < info->height;
}

bool peer_worker_decode_tiles(struct peer_worker *worker, uint32_t depth, size_t file)
{
    const struct nvjpeg2k *nv = worker->nv;
    struct peer_lane *first = &worker->lanes[0];
    struct nv_info info;
    if (!parse(worker, first, file, &info) || !check(worker, "placing tiles", !tiles_are_regular(&info)))
        return false;
    bool ok = true;
    for (uint32_t tile = 0; ok && tile < info.tiles_across * info.tiles_down; tile++) {
        const struct peer_lane *lane = &worker->lanes[tile % depth];
        struct target target;
        aim(&target, &worker->workload->files[file].shape, first->pixels,
            (size_t)(tile % info.tiles_across) * info.tile_width,
            (size_t)(tile / info.tiles_across) * info.tile_height);
        ok = wait_for(worker, lane) &&
             check(worker, "decoding a tile",
                   nv->decode_tile(nv->handle, lane->state, first->parsed, lane->params, tile, 0,
                                   &target.image, j2kcuda_stream_handle(lane->stream)));
    }
    return peer_worker_drain(worker, depth) && ok;
}

static bool open_lane(struct peer_worker *worker, struct peer_lane *lane)
{
    const struct nvjpeg2k *nv = worker->nv;
    size_t largest = 1;
    for (size_t i = 0; i < worker->workload->count; i++)
        if (worker->workload->files[i].shape.bytes > largest)
            largest = worker->workload->files[i].shape.bytes;
    return check(worker, "making a stream",
                 (int32_t)j2kcuda_stream_create(worker->context, &lane->stream, NULL)) &&
           check(worker, "allocating pixels",
                 (int32_t)j2kcuda_buffer_create(worker->context, largest, &lane->pixels, NULL)) &&
           check(worker, "setting up", nv->state_create(nv->handle, &lane->state)) &&
           check(worker, "setting up", nv->parsed_create(&lane->parsed)) &&
           check(worker, "setting up", nv->params_create(&lane->params)) &&
           check(worker, "setting up", nv->set_format(lane->params, NV_INTERLEAVED));
}

static void close_lane(const struct nvjpeg2k *nv, struct peer_lane *lane)
{
    j2kcuda_stream_release(lane->stream);
    if (lane->state)
        (void)nv->state_destroy(lane->state);
    if (lane->parsed)
        (void)nv->parsed_destroy(lane->parsed);
    if (lane->params)
        (void)nv->params_destroy(lane->params);
    j2kcuda_buffer_release(lane->pixels);
    *lane = (struct peer_lane){0};
}

bool peer_worker_grow(struct peer_worker *worker, uint32_t depth)
{
    for (; worker->ready < depth; worker->ready++) {
        struct peer_lane *lane = &worker->lanes[worker->ready];
        bool ok = open_lane(worker, lane);
        /* Every file once, so that the lane's buffers have grown before the clock starts. */
        for (size_t file = 0; ok && file < worker->workload->count; file++)
            ok = peer_worker_start(worker, worker->ready, file);
        if (!ok || !wait_for(worker, lane)) {
            close_lane(worker->nv, lane);
            return false;
        }
    }
    return true;
}

void peer_worker_close(struct peer_worker *worker)
{
    while (worker->ready > 0)
        close_lane(worker->nv, &worker->lanes[--worker->ready]);
}
