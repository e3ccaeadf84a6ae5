/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "pipeline/pipeline.h"

#define SMALLEST_ALLOCATION ((uint64_t)1 << 20)

void j2kcuda_pipeline_init(struct pipeline *pipeline, struct backend *backend, struct workers *workers,
                           struct memory_sizes bounds)
{
    *pipeline = (struct pipeline){
        .backend = backend,
        .workers = workers,
        .bounds = bounds,
        .share = {bounds.host_bytes / backend->slot_count, bounds.working_bytes / backend->slot_count},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER};
    for (uint32_t i = 0; i < MAX_SLOTS; i++)
        pipeline->slots[i] = (struct slot){.number = i};
}

void j2kcuda_pipeline_destroy(struct pipeline *pipeline)
{
    if (!pipeline->backend)
        return;
    pipeline->backend->calls->destroy(pipeline->backend);
    pthread_cond_destroy(&pipeline->changed);
    pthread_mutex_destroy(&pipeline->lock);
}

/* The functions from here to the public ones are called with the lock, and give it up while they wait. */

static bool is_within(struct memory_sizes sizes, struct memory_sizes most)
{
    return sizes.host_bytes <= most.host_bytes && sizes.working_bytes <= most.working_bytes;
}

static struct memory_sizes memory_in_use(const struct pipeline *pipeline)
{
    struct memory_sizes total = {0, 0};
    for (const struct slot *slot = pipeline->slots; slot < pipeline->slots + MAX_SLOTS; slot++) {
        total.host_bytes += slot->sizes.host_bytes;
        total.working_bytes += slot->sizes.working_bytes;
    }
    return total;
}

static struct memory_sizes memory_left(const struct pipeline *pipeline)
{
    const struct memory_sizes used = memory_in_use(pipeline);
    return (struct memory_sizes){pipeline->bounds.host_bytes - used.host_bytes,
                                 pipeline->bounds.working_bytes - used.working_bytes};
}

static bool has_memory(const struct slot *slot)
{
    return slot->sizes.working_bytes > 0;
}

static void empty_slot(struct pipeline *pipeline, struct slot *slot)
{
    pthread_mutex_unlock(&pipeline->lock);
    pipeline->backend->calls->release(pipeline->backend, slot->number);
    pthread_mutex_lock(&pipeline->lock);
    slot->last_sizes = slot->sizes;
    slot->sizes = (struct memory_sizes){0, 0};
}

static void put_back(struct pipeline *pipeline, struct slot *slot, enum slot_state state)
{
    slot->state = state;
    pthread_cond_broadcast(&pipeline->changed);
}

static j2kcuda_status await_piece(struct pipeline *pipeline, const struct slot *slot, j2kcuda_error *error)
{
    struct backend *backend = pipeline->backend;
    struct pipeline_counts *counts = &pipeline->counts;
    struct piece_report report = {0};
    if (!backend->calls->finish)
        return J2KCUDA_OK;
    const uint64_t began = now_ns();
    const j2kcuda_status status = backend->calls->finish(backend, slot->number, &report, error);
    counts->wait_ns += now_ns() - began;
    counts->launches += report.launches;
    counts->upload_ns += report.upload_ns;
    counts->blocks_ns += report.blocks_ns;
    counts->wavelet_ns += report.wavelet_ns;
    counts->download_ns += report.download_ns;
    return status;
}

/* Takes a slot that is not in hand, and completes its piece if it has one. */
static void take_in_hand(struct pipeline *pipeline, struct slot *slot)
{
    slot->state = SLOT_IN_HAND;
    if (!slot->client)
        return;
    pthread_mutex_unlock(&pipeline->lock);
    j2kcuda_error error;
    const j2kcuda_status status = await_piece(pipeline, slot, &error);
    const uint64_t began = now_ns();
    if (status == J2KCUDA_OK)
        j2kcuda_complete(&slot->completions, pipeline->workers, slot->client);
    else
        j2kcuda_abandon(&slot->completions, slot->client, &error);
    pipeline->counts.stage_ns += now_ns() - began;
    pthread_mutex_lock(&pipeline->lock);
    slot->client = NULL;
    pthread_cond_broadcast(&pipeline->changed);
    if (status != J2KCUDA_OK)
        empty_slot(pipeline, slot);
}

/* A slot that is over its share crowds out the others, so it serves only pieces that are over it too. */
static bool suits(const struct pipeline *pipeline, const struct slot *slot, struct memory_sizes needed)
{
    return has_memory(slot) && is_within(needed, slot->sizes) &&
           (is_within(slot->sizes, pipeline->share) || !is_within(needed, pipeline->share));
}

/*
 * An idle slot that suits, else one that can be given other memory, else the one that has run longest. The
 * GPU's timing plays no part, so memory settles.
 */
static struct slot *choose_slot(struct pipeline *pipeline, struct memory_sizes needed)
{
    const bool has_room = is_within(needed, memory_left(pipeline));
    struct slot *idle = NULL;
    struct slot *oldest = NULL;
    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->backend->slot_count;
         slot++) {
        if (slot->state == SLOT_IDLE && suits(pipeline, slot, needed))
            return slot;
        if (slot->state == SLOT_IDLE && !idle && (has_room || has_memory(slot)))
            idle = slot;
        if (slot->state == SLOT_RUNNING && (!oldest || slot->serial < oldest->serial))
            oldest = slot;
    }
    return idle ? idle : oldest;
}

/* Sizes double, and do not shrink, so that a slot is reallocated only a few times in its life. */
static uint64_t grown_size(uint64_t last, uint64_t needed, uint64_t most)
{
    uint64_t size = SMALLEST_ALLOCATION;
    while (size < needed)
        size *= 2U;
    return max_u64(needed, min_u64(max_u64(size, last), most));
}

static struct memory_sizes grown_sizes(const struct pipeline *pipeline, const struct slot *slot,
                                       struct memory_sizes needed)
{
    const struct memory_sizes left = memory_left(pipeline);
    return (struct memory_sizes){grown_size(slot->last_sizes.host_bytes, needed.host_bytes,
                                            min_u64(pipeline->share.host_bytes, left.host_bytes)),
                                 grown_size(slot->last_sizes.working_bytes, needed.working_bytes,
                                            min_u64(pipeline->share.working_bytes, left.working_bytes))};
}

static j2kcuda_status fill_slot(struct pipeline *pipeline, struct slot *slot, struct memory_sizes sizes,
                                j2kcuda_error *error)
{
    slot->sizes = sizes;
    slot->memory = (struct slot_memory){.host_bytes = sizes.host_bytes, .working_bytes = sizes.working_bytes};
    pthread_mutex_unlock(&pipeline->lock);
    const j2kcuda_status status =
        pipeline->backend->calls->allocate(pipeline->backend, slot->number, &slot->memory, error);
    pthread_mutex_lock(&pipeline->lock);
    if (status != J2KCUDA_OK) {
        slot->sizes = (struct memory_sizes){0, 0};
        put_back(pipeline, slot, SLOT_IDLE);
        return status;
    }
    const struct memory_sizes used = memory_in_use(pipeline);
    pipeline->peak = (struct memory_sizes){max_u64(pipeline->peak.host_bytes, used.host_bytes),
                                           max_u64(pipeline->peak.working_bytes, used.working_bytes)};
    return J2KCUDA_OK;
}

static j2kcuda_status claim(struct pipeline *pipeline, struct memory_sizes needed, bool adds_slack,
                            struct slot **claimed, j2kcuda_error *error)
{
    for (;;) {
        struct slot *slot = *claimed = choose_slot(pipeline, needed);
        if (!slot) {
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        take_in_hand(pipeline, slot);
        if (suits(pipeline, slot, needed))
            return J2KCUDA_OK;
        if (has_memory(slot))
            empty_slot(pipeline, slot);
        if (is_within(needed, memory_left(pipeline)))
            return fill_slot(pipeline, slot, adds_slack ? grown_sizes(pipeline, slot, needed) : needed,
                             error);
        put_back(pipeline, slot, SLOT_IDLE);
    }
}

static void empty_all_slots(struct pipeline *pipeline)
{
    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + pipeline->backend->slot_count;
         slot++) {
        while (slot->state == SLOT_IN_HAND)
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
        take_in_hand(pipeline, slot);
        empty_slot(pipeline, slot);
        put_back(pipeline, slot, SLOT_IDLE);
    }
}

static struct slot *oldest_slot_of(struct pipeline *pipeline, const struct client *client)
{
    struct slot *oldest = NULL;
    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + MAX_SLOTS; slot++)
        if (slot->client == client && (!oldest || slot->serial < oldest->serial))
            oldest = slot;
    return oldest;
}

/* Completes its piece, or waits a while for the thread that is doing so. */
static void wait_for_slot(struct pipeline *pipeline, struct slot *slot)
{
    if (slot->state == SLOT_IN_HAND) {
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    } else {
        take_in_hand(pipeline, slot);
        put_back(pipeline, slot, SLOT_IDLE);
    }
}

static bool is_out_of_memory(j2kcuda_status status)
{
    return status == J2KCUDA_ERROR_DEVICE_NOMEM || status == J2KCUDA_ERROR_HOST_NOMEM ||
           status == J2KCUDA_ERROR_HOST_LIMIT;
}

j2kcuda_status j2kcuda_claim_slot(struct pipeline *pipeline, struct memory_sizes needed, struct slot **slot,
                                  j2kcuda_error *error)
{
    pthread_mutex_lock(&pipeline->lock);
    j2kcuda_status status = claim(pipeline, needed, true, slot, error);
    if (is_out_of_memory(status)) { /* give up overlap, and all slack, before giving up the batch */
        empty_all_slots(pipeline);
        status = claim(pipeline, needed, false, slot, error);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return status;
}

void j2kcuda_let_slot_run(struct pipeline *pipeline, struct slot *slot, struct client *client)
{
    pthread_mutex_lock(&pipeline->lock);
    slot->client = client;
    slot->serial = pipeline->pieces_started++;
    put_back(pipeline, slot, SLOT_RUNNING);
    pthread_mutex_unlock(&pipeline->lock);
}

void j2kcuda_give_up_slot(struct pipeline *pipeline, struct slot *slot)
{
    pthread_mutex_lock(&pipeline->lock);
    empty_slot(pipeline, slot);
    put_back(pipeline, slot, SLOT_IDLE);
    pthread_mutex_unlock(&pipeline->lock);
}

bool j2kcuda_pipeline_is_idle(struct pipeline *pipeline)
{
    bool is_idle = true;
    pthread_mutex_lock(&pipeline->lock);
    for (uint32_t i = 0; i < MAX_SLOTS; i++)
        is_idle &= !pipeline->slots[i].client;
    pthread_mutex_unlock(&pipeline->lock);
    return is_idle;
}

bool j2kcuda_pipeline_is_done(struct pipeline *pipeline, const struct client *client)
{
    struct backend *backend = pipeline->backend;
    bool is_done = true;
    pthread_mutex_lock(&pipeline->lock);
    for (const struct slot *slot = pipeline->slots; is_done && slot < pipeline->slots + MAX_SLOTS; slot++)
        if (slot->client == client && backend->calls->is_done)
            is_done = slot->state == SLOT_RUNNING && backend->calls->is_done(backend, slot->number);
    pthread_mutex_unlock(&pipeline->lock);
    return is_done;
}

/* Oldest first, so that one piece is completed while the next still runs. */
void j2kcuda_pipeline_wait(struct pipeline *pipeline, const struct client *client)
{
    pthread_mutex_lock(&pipeline->lock);
    for (struct slot *slot; (slot = oldest_slot_of(pipeline, client));)
        wait_for_slot(pipeline, slot);
    pthread_mutex_unlock(&pipeline->lock);
}

void j2kcuda_pipeline_wait_below(struct pipeline *pipeline, uint32_t most_running)
{
    pthread_mutex_lock(&pipeline->lock);
    for (;;) {
        struct slot *oldest = NULL;
        uint32_t running = 0;
        for (struct slot *slot = pipeline->slots; slot < pipeline->slots + MAX_SLOTS; slot++) {
            running += slot->state == SLOT_RUNNING ? 1U : 0U;
            if (slot->state == SLOT_RUNNING && (!oldest || slot->serial < oldest->serial))
                oldest = slot;
        }
        if (!oldest || running < most_running)
            break;
        wait_for_slot(pipeline, oldest);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

void j2kcuda_pipeline_drain(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    const uint64_t started = pipeline->pieces_started;
    for (struct slot *slot = pipeline->slots; slot < pipeline->slots + MAX_SLOTS; slot++)
        while (slot->client && slot->serial < started)
            wait_for_slot(pipeline, slot);
    pthread_mutex_unlock(&pipeline->lock);
}

void j2kcuda_pipeline_empty(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    empty_all_slots(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
}

void j2kcuda_pipeline_memory(struct pipeline *pipeline, struct memory_sizes *now, struct memory_sizes *peak)
{
    pthread_mutex_lock(&pipeline->lock);
    *now = memory_in_use(pipeline);
    *peak = pipeline->peak;
    pthread_mutex_unlock(&pipeline->lock);
}
