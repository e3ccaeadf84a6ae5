/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "backend/gpu/launch.h"

#include "support/basics.h"
#include "work/lookup.h"

/* Kernels that give a block one thread try to spread their jobs over this many warps to a multiprocessor. */
#define SERIAL_WARPS_PER_MULTIPROCESSOR 4U
#define WARP_THREADS 32U
#define OLDEST_CAPABILITY 75U

/*
 * For a unit of a classic block's cost, in a common unit of time: how long a lane takes, how long a warp
 * takes, and how much of a multiprocessor's time that warp uses up.
 */
#define LANE_TIME 1800U
#define WARP_TIME 400U
#define WARP_LOAD 37U

extern const unsigned char j2kcuda_kernel_image[];
extern const size_t j2kcuda_kernel_image_size;

static const char *const entries[KERNEL_COUNT] = {
    [KERNEL_TRANSFER] = "j2kcuda_transfer",
    [KERNEL_EXPAND_GRIDS] = "j2kcuda_expand_grids",
    [KERNEL_HT_VLC] = "j2kcuda_ht_vlc",
    [KERNEL_HT_REFINE] = "j2kcuda_ht_refine",
    [KERNEL_HT_MAGSGN] = "j2kcuda_ht_magsgn",
    [KERNEL_HT_WIDE] = "j2kcuda_ht_wide",
    [KERNEL_CLASSIC_PASSES] = "j2kcuda_classic_passes",
    [KERNEL_CLASSIC_GATHER] = "j2kcuda_classic_gather",
    [KERNEL_ZERO_BLOCKS] = "j2kcuda_zero_blocks",
    [KERNEL_WAVELET_LEVEL] = "j2kcuda_wavelet_level",
    [KERNEL_WAVELET_GREY] = "j2kcuda_wavelet_grey",
    [KERNEL_WAVELET_COLOUR] = "j2kcuda_wavelet_colour",
    [KERNEL_GENERAL_LEVEL] = "j2kcuda_general_level",
    [KERNEL_GENERAL_STORE] = "j2kcuda_general_store",
    [KERNEL_COMPOSE] = "j2kcuda_compose",
};

j2kcuda_status j2kcuda_load_embedded_kernel(j2kcuda_context *context, const char *entry,
                                            const j2kcuda_kernel **kernel, j2kcuda_error *error)
{
    const j2kcuda_kernel_source source = {entry, j2kcuda_kernel_image, j2kcuda_kernel_image_size, entry};
    j2kcuda_error failure;
    const j2kcuda_status status = j2kcuda_kernel_load(context, &source, kernel, &failure);
    if (status == J2KCUDA_OK)
        return status;
    if (status == J2KCUDA_ERROR_DRIVER && !failure.context_unusable) {
        failure.status = J2KCUDA_ERROR_UNAVAILABLE;
        j2kcuda_error_prefix(&failure, "this GPU and driver cannot run the kernels: ");
    }
    if (error)
        *error = failure;
    return failure.status;
}

j2kcuda_status j2kcuda_kernel_set_load(j2kcuda_stream *stream, struct kernel_set *set, j2kcuda_error *error)
{
    j2kcuda_context *context = j2kcuda_stream_context(stream);
    const j2kcuda_device_info *gpu = j2kcuda_context_device(context);
    *set = (struct kernel_set){.multiprocessors = max_u32(gpu->multiprocessors, 1U)};
    if (10U * gpu->compute_major + gpu->compute_minor < OLDEST_CAPABILITY)
        return FAIL(error, UNAVAILABLE, "the %s has compute capability %u.%u, and the kernels need %u.%u",
                    gpu->name, gpu->compute_major, gpu->compute_minor, OLDEST_CAPABILITY / 10U,
                    OLDEST_CAPABILITY % 10U);
    for (enum kernel_name name = 0; name < KERNEL_COUNT; name++)
        TRY(j2kcuda_load_embedded_kernel(context, entries[name], &set->kernels[name], error));
    return j2kcuda_stream_upload_new(stream, j2kcuda_lookup_tables(), sizeof(struct block_tables),
                                     &set->tables, error);
}

void j2kcuda_kernel_set_release(struct kernel_set *set)
{
    j2kcuda_buffer_release(set->tables);
    set->tables = NULL;
}

j2kcuda_status j2kcuda_queue_kernel(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                                    uint32_t thread_blocks, uint32_t threads, void *argument,
                                    j2kcuda_error *error)
{
    if (thread_blocks == 0)
        return J2KCUDA_OK;
    j2kcuda_launch description;
    j2kcuda_launch_init(&description, kernel, thread_blocks, threads, &argument);
    description.role = J2KCUDA_LAUNCH_DECODE;
    return j2kcuda_submission_launch(submission, &description, error);
}

j2kcuda_status j2kcuda_queue_transfers(j2kcuda_submission *submission, const struct kernel_set *set,
                                       struct transfer_launch arguments, j2kcuda_error *error)
{
    arguments.warps = min_u32(arguments.unit_count, set->multiprocessors);
    return j2kcuda_queue_kernel(submission, set->kernels[KERNEL_TRANSFER], arguments.warps,
                                TRANSFER_KERNEL_THREADS, &arguments, error);
}

j2kcuda_status j2kcuda_queue_expansion(j2kcuda_submission *submission, const struct kernel_set *set,
                                       struct grid_launch arguments, j2kcuda_error *error)
{
    return j2kcuda_queue_kernel(submission, set->kernels[KERNEL_EXPAND_GRIDS],
                                divide_up(arguments.block_count, BLOCK_KERNEL_THREADS), BLOCK_KERNEL_THREADS,
                                &arguments, error);
}

static j2kcuda_status launch_warps(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                                   uint32_t warps, struct block_launch *arguments, j2kcuda_error *error)
{
    return j2kcuda_queue_kernel(submission, kernel, divide_up(warps, BLOCK_KERNEL_WARPS),
                                BLOCK_KERNEL_THREADS, arguments, error);
}

/* Threads of a warp wait for one another's branches, so a warp gets as few jobs as still fill the GPU. */
static uint32_t serial_jobs_per_warp(const struct kernel_set *set, uint32_t job_count)
{
    const uint32_t wanted_warps = set->multiprocessors * SERIAL_WARPS_PER_MULTIPROCESSOR;
    const uint32_t even_jobs = divide_up(job_count, wanted_warps);
    return min_u32(max_u32(even_jobs, 1U), WARP_THREADS);
}

/*
 * The arguments for the jobs of the classes from `first_class` to just before `class_end`. Each kind of block
 * is one such run of the sorted jobs:
 *
 *     | HT, by width | wide HT      | classic, by cost | zeros |
 *     0              CLASS_HT_WIDE  CLASS_CLASSIC      CLASS_ZERO
 */
static struct block_launch arguments_for_classes(const struct kernel_set *set, const struct block_work *work,
                                                 uint32_t first_class, uint32_t class_end)
{
    const uint32_t first_job = sort_classes(work->totals).of[first_class];
    uint32_t job_count = 0;
    for (uint32_t block_class = first_class; block_class < class_end; block_class++)
        job_count += work->totals->class_jobs[block_class];

    struct block_launch arguments = work->arguments;
    arguments.tables = j2kcuda_buffer_address(set->tables);
    arguments.jobs += (uint64_t)first_job * sizeof(struct block_job);
    arguments.job_count = job_count;
    arguments.jobs_per_warp = serial_jobs_per_warp(set, job_count);
    return arguments;
}

static j2kcuda_status launch_thread_per_job(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                                            struct block_launch *arguments, j2kcuda_error *error)
{
    const uint32_t warps = divide_up(arguments->job_count, arguments->jobs_per_warp);
    return launch_warps(submission, kernel, warps, arguments, error);
}

static j2kcuda_status launch_warp_per_job(j2kcuda_submission *submission, const j2kcuda_kernel *kernel,
                                          struct block_launch *arguments, j2kcuda_error *error)
{
    return launch_warps(submission, kernel, arguments->job_count, arguments, error);
}

static j2kcuda_status queue_ht(j2kcuda_submission *submission, const struct kernel_set *set,
                               const struct block_work *work, j2kcuda_error *error)
{
    struct block_launch arguments = arguments_for_classes(set, work, 0, CLASS_HT_WIDE);
    uint32_t magsgn_warps = 0;
    for (uint32_t block_class = 0; block_class < CLASS_HT_WIDE; block_class++) {
        const uint32_t jobs = work->totals->class_jobs[block_class];
        arguments.ht_class_jobs[block_class] = jobs;
        magsgn_warps += divide_up(jobs, magsgn_blocks_per_warp(block_class));
    }
    TRY(launch_thread_per_job(submission, set->kernels[KERNEL_HT_VLC], &arguments, error));
    if (work->totals->has_refinement)
        TRY(launch_thread_per_job(submission, set->kernels[KERNEL_HT_REFINE], &arguments, error));
    return j2kcuda_queue_kernel(submission, set->kernels[KERNEL_HT_MAGSGN], magsgn_warps,
                                MAGSGN_KERNEL_THREADS, &arguments, error);
}

static j2kcuda_status queue_wide_ht(j2kcuda_submission *submission, const struct kernel_set *set,
                                    const struct block_work *work, j2kcuda_error *error)
{
    struct block_launch arguments = arguments_for_classes(set, work, CLASS_HT_WIDE, CLASS_CLASSIC);
    return launch_thread_per_job(submission, set->kernels[KERNEL_HT_WIDE], &arguments, error);
}

/*
 * How many of the longest classic blocks get a warp each. The launch lasts as long as its longest block, in a
 * lane or in a warp, plus what the warps take from the GPU. This finds the split with the least such time.
 */
static uint32_t count_warp_jobs(const struct kernel_set *set, const struct block_work *work)
{
    const uint64_t lane_time = LANE_TIME * (uint64_t)set->multiprocessors;
    const uint64_t warp_time = WARP_TIME * (uint64_t)set->multiprocessors;
    const uint64_t warp_load = WARP_LOAD * (1U + (uint64_t)work->rivals);
    uint64_t longest = 0, load = 0, best_time = UINT64_MAX;
    uint32_t jobs = 0, best_jobs = 0;
    for (uint32_t block_class = CLASS_CLASSIC; block_class < CLASS_CLASSIC_TALL; block_class++) {
        const uint64_t cost = classic_class_cost(block_class);
        const uint32_t count = work->totals->class_jobs[block_class];
        const uint64_t time = max_u64(cost * lane_time, longest * warp_time) + load;
        if (count > 0 && time < best_time) {
            best_time = time;
            best_jobs = jobs;
        }
        longest = max_u64(longest, count > 0 ? cost : 0U);
        load += cost * count * warp_load;
        jobs += count;
    }
    /* Work that all fits in the shadow of the longest block costs the warps nothing. */
    return load <= longest * warp_time || longest * warp_time + load < best_time ? jobs : best_jobs;
}

static j2kcuda_status queue_classic(j2kcuda_submission *submission, const struct kernel_set *set,
                                    const struct block_work *work, j2kcuda_error *error)
{
    struct block_launch arguments = arguments_for_classes(set, work, CLASS_CLASSIC, CLASS_ZERO);
    if (arguments.job_count == 0)
        return J2KCUDA_OK;
    arguments.warp_jobs = count_warp_jobs(set, work);
    const uint32_t lane_warps = divide_up(arguments.job_count - arguments.warp_jobs, WARP_THREADS);
    TRY(j2kcuda_queue_kernel(submission, set->kernels[KERNEL_CLASSIC_PASSES],
                             arguments.warp_jobs + lane_warps, WARP_THREADS, &arguments, error));
    return launch_warp_per_job(submission, set->kernels[KERNEL_CLASSIC_GATHER], &arguments, error);
}

static j2kcuda_status queue_zeros(j2kcuda_submission *submission, const struct kernel_set *set,
                                  const struct block_work *work, j2kcuda_error *error)
{
    struct block_launch arguments = arguments_for_classes(set, work, CLASS_ZERO, BLOCK_CLASSES);
    return launch_warp_per_job(submission, set->kernels[KERNEL_ZERO_BLOCKS], &arguments, error);
}

j2kcuda_status j2kcuda_queue_blocks(j2kcuda_submission *submission, const struct kernel_set *set,
                                    const struct block_work *work, j2kcuda_error *error)
{
    TRY(j2kcuda_submission_hold(submission, set->tables, error));
    TRY(queue_ht(submission, set, work, error));
    TRY(queue_wide_ht(submission, set, work, error));
    TRY(queue_classic(submission, set, work, error));
    return queue_zeros(submission, set, work, error);
}

static enum kernel_name kernel_of_stage(uint32_t stage)
{
    switch (stage) {
    case STAGE_GREY:
        return KERNEL_WAVELET_GREY;
    case STAGE_COLOUR:
        return KERNEL_WAVELET_COLOUR;
    case STAGE_COMPOSE:
        return KERNEL_COMPOSE;
    default:
        return KERNEL_WAVELET_LEVEL;
    }
}

static j2kcuda_status queue_general(j2kcuda_submission *submission, const struct kernel_set *set,
                                    struct pixel_launch arguments, j2kcuda_error *error)
{
    do
        TRY(j2kcuda_queue_kernel(
            submission, set->kernels[arguments.depth > 0 ? KERNEL_GENERAL_LEVEL : KERNEL_GENERAL_STORE],
            arguments.unit_count, GENERAL_KERNEL_THREADS, &arguments, error));
    while (arguments.depth-- > 0);
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_queue_pixel_stage(j2kcuda_submission *submission, const struct kernel_set *set,
                                         uint32_t stage, struct pixel_launch arguments, j2kcuda_error *error)
{
    if (stage == STAGE_GENERAL)
        return queue_general(submission, set, arguments, error);
    /* A unit takes one warp, but a colour unit takes one for each of its components. */
    const uint32_t units_per_thread_block = stage == STAGE_COLOUR ? 1U : PIXEL_KERNEL_WARPS;
    const uint32_t thread_blocks = divide_up(arguments.unit_count, units_per_thread_block);
    return j2kcuda_queue_kernel(submission, set->kernels[kernel_of_stage(stage)], thread_blocks,
                                PIXEL_KERNEL_THREADS, &arguments, error);
}
