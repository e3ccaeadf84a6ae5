/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A decoder's or an encoder's life: its defaults, its backend and threads, and its statistics. */
#include "api/decoder.h"

#include "api/sizes.h"
#include "backend/cpu/backend.h"
#include "backend/gpu/backend.h"
#include "support/cores.h"

#include <stdlib.h>
#include <unistd.h>

#define GPU_WORKING_BYTES (4096U * MEBIBYTE)
#define CPU_WORKING_BYTES (512U * MEBIBYTE)
#define STAGING_BYTES (384U * MEBIBYTE)
#define ENCODER_STAGING_BYTES (512U * MEBIBYTE) /* each block has room for its worst case */
#define DRAFT_CHUNK_BYTES 16384U
#define CPU_RESIDENT_BYTES (4096U * MEBIBYTE)
#define RECORD_CHUNK_BYTES 4096U
#define DEFAULT_THREADS 16U

static void fill_in_defaults(j2kcuda_decoder_options *options, uint32_t cores)
{
    options->threads = (uint32_t)or_default(options->threads, min_u32(cores, DEFAULT_THREADS));
    options->max_samples = or_default(options->max_samples, J2KCUDA_DEFAULT_MAX_SAMPLES);
    options->max_components = (uint32_t)or_default(options->max_components, J2KCUDA_DEFAULT_MAX_COMPONENTS);
    options->max_tiles = (uint32_t)or_default(options->max_tiles, J2KCUDA_DEFAULT_MAX_TILES);
    options->max_blocks = or_default(options->max_blocks, J2KCUDA_DEFAULT_MAX_BLOCKS);
    options->max_packets = or_default(options->max_packets, J2KCUDA_DEFAULT_MAX_PACKETS);
    options->planning_bytes = or_default(options->planning_bytes, PLANNING_BYTES);
}

/* On the CPU what is staged is part of the working memory, and has no bound of its own. */
static struct memory_sizes choose_bounds(const j2kcuda_decoder_options *options,
                                         const j2kcuda_context *context)
{
    if (!context) {
        const uint64_t bytes = or_default(options->working_bytes, CPU_WORKING_BYTES);
        return (struct memory_sizes){bytes, bytes};
    }
    const uint64_t working = min_u64(GPU_WORKING_BYTES, j2kcuda_context_device(context)->memory_bytes / 4);
    return (struct memory_sizes){or_default(options->staging_bytes, STAGING_BYTES),
                                 or_default(options->working_bytes, working)};
}

static j2kcuda_status set_up(j2kcuda_decoder *decoder, bool has_quota, j2kcuda_error *error)
{
    const j2kcuda_decoder_options *options = &decoder->options;
    struct backend *backend;
    TRY(j2kcuda_workers_create(options->threads, has_quota ? SLEEP_AT_ONCE : SPIN_FIRST, &decoder->workers,
                               error));
    if (options->backend == J2KCUDA_BACKEND_CPU)
        TRY(j2kcuda_cpu_backend_create(decoder->workers, options->threads, &backend, error));
    else
        TRY(j2kcuda_gpu_backend_create(options->context, options->ordinal, options->timing, &backend, error));
    j2kcuda_pipeline_init(&decoder->pipeline, backend, decoder->workers,
                          choose_bounds(options, backend->context));
    const uint64_t resident_bytes =
        backend->context ? j2kcuda_context_device(backend->context)->memory_bytes / 2 : CPU_RESIDENT_BYTES;
    decoder->shelf =
        j2kcuda_shelf_create(&decoder->pipeline, or_default(options->resident_bytes, resident_bytes));
    return decoder->shelf ? J2KCUDA_OK : OUT_OF_MEMORY(error);
}

static void destroy(j2kcuda_decoder *decoder)
{
    if (decoder->shelf)
        j2kcuda_shelf_close(decoder->shelf);
    j2kcuda_pipeline_destroy(&decoder->pipeline);
    j2kcuda_workers_destroy(decoder->workers);
    while (decoder->spare_workspaces)
        j2kcuda_workspace_destroy(j2kcuda_decoder_take_workspace(decoder));
    j2kcuda_heap_free_spares(&decoder->records);
    j2kcuda_heap_free_spares(&decoder->drafting.heap);
    pthread_mutex_destroy(&decoder->lock);
    free(decoder);
}

j2kcuda_status j2kcuda_decoder_make(const j2kcuda_decoder_options *options, j2kcuda_decoder **decoder,
                                    j2kcuda_error *error)
{
    j2kcuda_decoder *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY(error);
    *made = (j2kcuda_decoder){.references = 1,
                              .process = getpid(),
                              .options = *options,
                              .records = j2kcuda_heap(HEAP_FOR_REUSE, UINT64_MAX, &made->usage),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    made->records.ordinary_capacity = RECORD_CHUNK_BYTES; /* a batch of one image takes a chunk */
    const struct cores cores = j2kcuda_find_cores("");
    fill_in_defaults(&made->options, cores.count);
    made->drafting =
        (struct drafting){j2kcuda_heap(HEAP_FOR_REUSE, made->options.planning_bytes, &made->usage),
                          PTHREAD_RWLOCK_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    made->drafting.heap.ordinary_capacity =
        (size_t)min_u64(made->drafting.heap.ordinary_capacity, DRAFT_CHUNK_BYTES);
    const j2kcuda_status status = set_up(made, cores.has_quota, error);
    if (status == J2KCUDA_OK)
        *decoder = made;
    else
        destroy(made);
    return status;
}

j2kcuda_status j2kcuda_encoder_make(const j2kcuda_decoder_options *options, j2kcuda_decoder **core,
                                    j2kcuda_error *error)
{
    j2kcuda_decoder_options own = *options;
    j2kcuda_decoder *made;
    own.staging_bytes = or_default(own.staging_bytes, ENCODER_STAGING_BYTES);
    TRY(j2kcuda_decoder_make(&own, &made, error));
    struct backend *backend = made->pipeline.backend;
    const j2kcuda_status status =
        backend->context ? j2kcuda_gpu_backend_learn_encoding(backend, error) : J2KCUDA_OK;
    if (status == J2KCUDA_OK)
        *core = made;
    else
        destroy(made);
    return status;
}

uint32_t j2kcuda_usable_cores(void)
{
    return j2kcuda_find_cores("").count;
}

j2kcuda_status j2kcuda_decoder_check_process(const j2kcuda_decoder *decoder, j2kcuda_error *error)
{
    /* A child has none of the worker threads, and may have inherited a lock taken. */
    if (decoder->process != getpid())
        return FAIL(error, UNAVAILABLE, "the decoder belongs to the process from which this one was forked");
    return J2KCUDA_OK;
}

struct workspace *j2kcuda_decoder_take_workspace(j2kcuda_decoder *decoder)
{
    pthread_mutex_lock(&decoder->lock);
    struct workspace *workspace = decoder->spare_workspaces;
    if (workspace)
        decoder->spare_workspaces = workspace->next;
    pthread_mutex_unlock(&decoder->lock);
    return workspace ? workspace
                     : j2kcuda_workspace_create(decoder->options.threads, decoder->options.planning_bytes,
                                                &decoder->usage);
}

void j2kcuda_decoder_return_workspace(j2kcuda_decoder *decoder, struct workspace *workspace)
{
    pthread_mutex_lock(&decoder->lock);
    workspace->next = decoder->spare_workspaces;
    decoder->spare_workspaces = workspace;
    pthread_mutex_unlock(&decoder->lock);
}

void j2kcuda_decoder_release(j2kcuda_decoder *decoder)
{
    if (decoder && j2kcuda_decoder_check_process(decoder, NULL) == J2KCUDA_OK &&
        atomic_fetch_sub(&decoder->references, 1) == 1)
        destroy(decoder);
}

j2kcuda_context *j2kcuda_decoder_context(const j2kcuda_decoder *decoder)
{
    return decoder ? decoder->pipeline.backend->context : NULL;
}

static j2kcuda_decoder_stats gather_stats(j2kcuda_decoder *decoder)
{
    struct pipeline *pipeline = &decoder->pipeline;
    const struct pipeline_counts *counts = &pipeline->counts;
    const bool has_staging = pipeline->backend->context;
    const struct shelf_sizes resident = j2kcuda_shelf_sizes(decoder->shelf);
    struct memory_sizes now, peak;
    j2kcuda_pipeline_memory(pipeline, &now, &peak);
    return (j2kcuda_decoder_stats){.images = decoder->images,
                                   .blocks = counts->blocks,
                                   .staged_bytes = counts->staged_bytes,
                                   .launches = counts->launches,
                                   .working_bytes = now.working_bytes,
                                   .peak_working_bytes = peak.working_bytes,
                                   .working_bytes_limit = pipeline->bounds.working_bytes,
                                   .staging_bytes = has_staging ? now.host_bytes : 0,
                                   .peak_staging_bytes = has_staging ? peak.host_bytes : 0,
                                   .staging_bytes_limit = has_staging ? pipeline->bounds.host_bytes : 0,
                                   .parse_ns = decoder->parse_ns,
                                   .stage_ns = counts->stage_ns,
                                   .launch_ns = counts->launch_ns,
                                   .wait_ns = counts->wait_ns,
                                   .upload_ns = counts->upload_ns,
                                   .blocks_ns = counts->blocks_ns,
                                   .wavelet_ns = counts->wavelet_ns,
                                   .download_ns = counts->download_ns,
                                   .planning_bytes = decoder->usage.bytes,
                                   .peak_planning_bytes = decoder->usage.peak_bytes,
                                   .planning_bytes_limit = decoder->options.planning_bytes,
                                   .packets = decoder->packets,
                                   .resident_bytes = resident.taken,
                                   .allocated_resident_bytes = resident.allocated,
                                   .resident_bytes_limit = resident.limit,
                                   .fetched_bytes = counts->fetched_bytes,
                                   .delivered_bytes = counts->delivered_bytes};
}

j2kcuda_status j2kcuda_decoder_inspect(j2kcuda_decoder *decoder, j2kcuda_decoder_stats *stats,
                                       j2kcuda_error *error)
{
    if (!decoder || !stats)
        return FAIL(error, INVALID_ARGUMENT, "statistics need a decoder and room for the answer");
    TRY(CHECK_SIZE(stats, j2kcuda_decoder_stats, download_ns, error));
    TRY(j2kcuda_decoder_check_process(decoder, error));
    const j2kcuda_decoder_stats own = gather_stats(decoder);
    j2kcuda_sized_write(stats, &own);
    return J2KCUDA_OK;
}

void j2kcuda_encoder_release(j2kcuda_encoder *encoder)
{
    j2kcuda_decoder_release((j2kcuda_decoder *)encoder);
}

j2kcuda_context *j2kcuda_encoder_context(const j2kcuda_encoder *encoder)
{
    return j2kcuda_decoder_context((const j2kcuda_decoder *)encoder);
}

j2kcuda_status j2kcuda_encoder_inspect(j2kcuda_encoder *encoder, j2kcuda_encoder_stats *stats,
                                       j2kcuda_error *error)
{
    return j2kcuda_decoder_inspect((j2kcuda_decoder *)encoder, stats, error);
}
