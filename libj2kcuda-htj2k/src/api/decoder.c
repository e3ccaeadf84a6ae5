/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder's life: its options, its engine and threads, its lock and its statistics. */
#include "decoder_state.h"
#include "support/processor.h"

#include <stdlib.h>
#include <unistd.h>

#define MEBIBYTE (UINT64_C(1) << 20)
#define GPU_WORKING_BYTES (4096U * MEBIBYTE)
#define CPU_WORKING_BYTES (512U * MEBIBYTE)
#define STAGING_BYTES (384U * MEBIBYTE)
#define RING_BYTES (32U * MEBIBYTE)
#define FEWEST_RING_THREADS 6U
#define SLOT_ALIGNMENT 64U
#define DEFAULT_THREADS 16U
#define MOST_THREADS 1024U

static uint64_t or_default(uint64_t value, uint64_t fallback)
{
    return value ? value : fallback;
}

static j2kcuda_status check_options(const j2kcuda_decoder_options *options, j2kcuda_error *error)
{
    TRY(check_struct_size(options->size, sizeof *options, "j2kcuda_decoder_options", error));
    if ((uint32_t)options->backend > J2KCUDA_BACKEND_CPU)
        return FAIL(error, INVALID_ARGUMENT, "there is no backend %u", (uint32_t)options->backend);
    if (options->context && options->backend == J2KCUDA_BACKEND_CPU)
        return FAIL(error, INVALID_ARGUMENT, "the CPU backend takes no context");
    if (options->threads > MOST_THREADS)
        return FAIL(error, INVALID_ARGUMENT, "a decoder can have up to %u threads", MOST_THREADS);
    return J2KCUDA_OK;
}

/*
 * The ring pays only with enough threads to fill the memory bus, and only while it stays in the cache beside
 * the input and other programs. In a busy host's cache of 105 MiB it does not.
 */
static uint64_t choose_ring_bytes(const j2kcuda_decoder_options *options)
{
    const bool pays = options->threads >= FEWEST_RING_THREADS && options->staging_bytes >= 8U * RING_BYTES &&
                      j2kcuda_shared_cache_bytes() > 4U * RING_BYTES;
    const uint64_t wanted = or_default(options->cache_bytes, pays ? RING_BYTES : 0U);
    const uint64_t unit = (uint64_t)RING_SLOTS * SLOT_ALIGNMENT;
    return min_u64(min_u64(wanted, PIECE_UPLOAD_BYTES), options->staging_bytes / 2U) / unit * unit;
}

static void fill_in_limits(j2kcuda_decoder *decoder)
{
    j2kcuda_decoder_options *options = &decoder->options;
    const j2kcuda_context *context = decoder->engine->context;
    options->working_bytes =
        or_default(options->working_bytes,
                   context ? min_u64(GPU_WORKING_BYTES, j2kcuda_context_device(context)->memory_bytes / 4)
                           : CPU_WORKING_BYTES);
    /* On the CPU what is staged is part of the working memory, and has no bound of its own. */
    options->staging_bytes =
        context ? or_default(options->staging_bytes, STAGING_BYTES) : options->working_bytes;
    options->cache_bytes = context ? choose_ring_bytes(options) : 0U;
    options->max_samples = or_default(options->max_samples, J2KCUDA_DEFAULT_MAX_SAMPLES);
    options->max_components = (uint32_t)or_default(options->max_components, J2KCUDA_DEFAULT_MAX_COMPONENTS);
    options->max_tiles = (uint32_t)or_default(options->max_tiles, J2KCUDA_DEFAULT_MAX_TILES);
    options->max_blocks = or_default(options->max_blocks, J2KCUDA_DEFAULT_MAX_BLOCKS);
    options->max_packets = or_default(options->max_packets, J2KCUDA_DEFAULT_MAX_PACKETS);
    decoder->stats = (j2kcuda_decoder_stats){.size = sizeof decoder->stats,
                                             .working_bytes_limit = options->working_bytes,
                                             .staging_bytes_limit = context ? options->staging_bytes : 0};
}

static j2kcuda_status create_engine(j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    const j2kcuda_decoder_options *options = &decoder->options;
    if (options->backend != J2KCUDA_BACKEND_CPU) {
        const j2kcuda_status status = j2kcuda_gpu_engine_create(options, &decoder->engine, error);
        if (status == J2KCUDA_OK || options->backend == J2KCUDA_BACKEND_CUDA ||
            !j2kcuda_error_may_fall_back(error))
            return status;
    }
    return j2kcuda_cpu_engine_create(decoder->workers, options->threads, &decoder->engine, error);
}

static j2kcuda_status set_up(j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    const uint32_t threads = decoder->options.threads;
    decoder->threads = aligned_alloc(_Alignof(struct thread_memory), threads * sizeof *decoder->threads);
    if (!decoder->threads)
        return OUT_OF_MEMORY(error);
    memset(decoder->threads, 0, threads * sizeof *decoder->threads);
    TRY(j2kcuda_workers_create(threads, &decoder->workers, error));
    TRY(create_engine(decoder, error));
    fill_in_limits(decoder);
    return J2KCUDA_OK;
}

static void destroy(j2kcuda_decoder *decoder)
{
    if (decoder->engine)
        decoder->engine->calls->destroy(decoder->engine);
    j2kcuda_workers_destroy(decoder->workers);
    for (uint32_t i = 0; decoder->threads && i < decoder->options.threads; i++) {
        for (uint32_t side = 0; side < 2; side++) {
            j2kcuda_arena_free(&decoder->threads[i].images[side]);
            j2kcuda_arena_free(&decoder->threads[i].plans[side]);
        }
        j2kcuda_arena_free(&decoder->threads[i].tile);
    }
    for (uint32_t i = 0; i < MAX_LANES; i++)
        j2kcuda_arena_free(&decoder->lanes[i].arena);
    while (decoder->spare_batches) {
        j2kcuda_batch *spare = decoder->spare_batches;
        decoder->spare_batches = spare->next_spare;
        free(spare);
    }
    pthread_mutex_destroy(&decoder->lock);
    free(decoder->threads);
    free(decoder);
}

j2kcuda_status j2kcuda_decoder_create(const j2kcuda_decoder_options *options, j2kcuda_decoder **decoder,
                                      j2kcuda_error *error)
{
    const j2kcuda_decoder_options defaults = {.size = sizeof defaults};
    j2kcuda_error own_error;
    error = error ? error : &own_error;
    *error = (j2kcuda_error){.status = J2KCUDA_OK};
    if (!decoder)
        return FAIL(error, INVALID_ARGUMENT, "there is nowhere to put the decoder");
    *decoder = NULL;
    options = options ? options : &defaults;
    TRY(check_options(options, error));
    j2kcuda_decoder *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (j2kcuda_decoder){
        .lock = PTHREAD_MUTEX_INITIALIZER, .references = 1, .process = getpid(), .options = *options};
    made->options.threads =
        (uint32_t)or_default(options->threads, min_u32(j2kcuda_usable_cores(), DEFAULT_THREADS));
    const j2kcuda_status status = set_up(made, error);
    if (status == J2KCUDA_OK)
        *decoder = made;
    else
        destroy(made);
    return status;
}

j2kcuda_status j2kcuda_decoder_check_process(const j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    /* A child has none of the worker threads, and may have inherited the lock taken. */
    if (decoder->process != getpid())
        return FAIL(error, UNAVAILABLE, "the decoder belongs to the process from which this one was forked");
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_decoder_lock(j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    TRY(j2kcuda_decoder_check_process(decoder, error));
    pthread_mutex_lock(&decoder->lock);
    return J2KCUDA_OK;
}

void j2kcuda_decoder_unlock(j2kcuda_decoder *decoder, bool release)
{
    const bool was_last = release && --decoder->references == 0;
    pthread_mutex_unlock(&decoder->lock);
    if (was_last)
        destroy(decoder);
}

void j2kcuda_decoder_release(j2kcuda_decoder *decoder)
{
    if (decoder && j2kcuda_decoder_lock(decoder, NULL) == J2KCUDA_OK)
        j2kcuda_decoder_unlock(decoder, true);
}

j2kcuda_context *j2kcuda_decoder_context(const j2kcuda_decoder *decoder)
{
    return decoder ? decoder->engine->context : NULL;
}

j2kcuda_status j2kcuda_decoder_inspect(j2kcuda_decoder *decoder, j2kcuda_decoder_stats *stats,
                                       j2kcuda_error *error)
{
    if (!decoder || !stats)
        return FAIL(error, INVALID_ARGUMENT, "statistics need a decoder and room for the answer");
    TRY(check_struct_size(stats->size, sizeof *stats, "j2kcuda_decoder_stats", error));
    TRY(j2kcuda_decoder_lock(decoder, error));
    *stats = decoder->stats;
    j2kcuda_decoder_unlock(decoder, false);
    return J2KCUDA_OK;
}
