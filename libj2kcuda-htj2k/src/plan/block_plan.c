/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Turns a tile's wanted code-blocks into jobs, gathers their bytes, and gives each subband its place. */
#include "blocks/block_class.h"
#include "plan/plan.h"

#define NARROW_BITS 15
#define ROW_ALIGNMENT 8U /* in coefficients: sixteen bytes of narrow ones */
#define MOST_ZEROS_IN_A_JOB 16384U
#define MAX_CONTRIBUTIONS 255U /* a block has no more passes than this */

struct block_planner {
    struct plan *plan;
    struct arena *arena;
    size_t job_capacity;
    uint8_t roi_shift;
    j2kcuda_error *error;
};

/* A block's contributions, oldest first. */
struct history {
    const struct contribution **items;
    uint32_t count;
};

static struct block_job *new_job(struct block_planner *planner)
{
    struct plan *plan = planner->plan;
    if (plan->size.blocks == planner->job_capacity) {
        struct block_job *larger =
            ARENA_NEW(planner->arena, struct block_job, (uint64_t)2 * planner->job_capacity);
        if (!larger)
            return NULL;
        plan->blocks = memcpy(larger, plan->blocks, planner->job_capacity * sizeof *larger);
        planner->job_capacity *= 2;
    }
    return &plan->blocks[plan->size.blocks];
}

static void keep_job(struct plan *plan, struct block_job *job)
{
    job->status = plan->size.class_blocks[job->block_class]++;
    job->state = (uint32_t)(plan->size.scratch_bytes / STATE_UNIT);
    plan->size.scratch_bytes += (uint64_t)block_state_units(job) * STATE_UNIT;
    plan->size.blocks++;
}

/* Bytes that follow one another in the file, as those of a packet do, are copied together. */
static void add_bytes(struct plan *plan, const struct contribution *contribution)
{
    struct run *last = plan->run_count ? &plan->runs[plan->run_count - 1] : NULL;
    if (last && last->source + last->length == contribution->data)
        last->length += contribution->length;
    else
        plan->runs[plan->run_count++] =
            (struct run){contribution->data, (uint32_t)plan->size.payload_bytes, contribution->length};
    plan->size.payload_bytes += contribution->length;
}

static bool is_cleanup_with_bytes(const struct contribution *contribution)
{
    return contribution->first_pass % 3 == 0 && contribution->length > 0;
}

/* A cleanup pass replaces all before it, so only the last with bytes counts, with its own refinement passes.
 */
static j2kcuda_status describe_ht(struct block_planner *planner, struct history history, int32_t first_plane,
                                  struct block_job *job)
{
    uint32_t next = history.count;
    while (next > 0 && !is_cleanup_with_bytes(history.items[next - 1U]))
        next--;
    if (next == 0)
        return J2KCUDA_OK;
    const struct contribution *cleanup = history.items[next - 1U];
    uint64_t refinement = 0;
    uint32_t passes = 1;
    add_bytes(planner->plan, cleanup);
    for (; next < history.count && history.items[next]->first_pass % 3 != 0; next++) {
        add_bytes(planner->plan, history.items[next]);
        refinement += history.items[next]->length;
        passes += history.items[next]->passes;
    }
    const int32_t plane = first_plane - cleanup->first_pass / 3;
    if (plane < (refinement ? 1 : 0) || cleanup->length < 2)
        return FAIL(planner->error, CORRUPT,
                    "a code-block has a pass below its last bit plane, or a cleanup of one byte");
    job->length = cleanup->length;
    job->refinement_length = (uint32_t)refinement;
    job->passes = (uint8_t)(refinement ? passes : 1U);
    job->plane = (uint8_t)plane;
    job->block_class = ht_block_class(job->width);
    planner->plan->has_refinement |= refinement > 0;
    return J2KCUDA_OK;
}

static j2kcuda_status describe_classic(struct block_planner *planner, struct history history,
                                       int32_t first_plane, struct block_job *job)
{
    struct plan *plan = planner->plan;
    job->first_segment = (uint32_t)plan->size.segments;
    for (uint32_t i = 0; i < history.count; i++) {
        const struct contribution *contribution = history.items[i];
        if (classic_starts_segment(job->style, contribution->first_pass))
            plan->segment_lengths[plan->size.segments++] = 0;
        plan->segment_lengths[plan->size.segments - 1U] += contribution->length;
        add_bytes(plan, contribution);
        job->length += contribution->length;
        job->passes = (uint8_t)(job->passes + contribution->passes);
    }
    if ((int32_t)classic_plane_count(job) > first_plane + 1)
        return FAIL(planner->error, CORRUPT, "a code-block has more passes than its bit planes allow");
    job->plane = (uint8_t)first_plane;
    job->block_class = classic_block_class(job->length);
    return J2KCUDA_OK;
}

/* Leaves the job's class as CLASS_ZERO if the block turns out to have nothing to decode. */
static j2kcuda_status describe_block(struct block_planner *planner, const struct band *band,
                                     const struct code_block *block, struct block_job *job)
{
    const struct contribution *items[MAX_CONTRIBUTIONS];
    struct history history = {items + MAX_CONTRIBUTIONS, 0};
    bool has_bytes = false;
    for (const struct contribution *older = block->newest; older; older = older->next, history.count++) {
        *--history.items = older;
        has_bytes |= older->length > 0;
    }
    if (history.count == 0 || (!has_bytes && (job->style & STYLE_HT))) /* only placeholder passes */
        return J2KCUDA_OK;
    if (band->planes > (int32_t)MAX_BLOCK_PLANES)
        return FAIL(planner->error, UNSUPPORTED,
                    "a subband of %d bit planes needs wider coefficients than 32 bits", band->planes);
    const int32_t first_plane = band->planes - 1 - block->missing_planes;
    job->data = (uint32_t)planner->plan->size.payload_bytes;
    job->top_plane = (uint8_t)(band->planes - 1);
    job->roi_shift = (uint8_t)min_u32(planner->roi_shift, MAX_BLOCK_PLANES);
    return block->coder == CODER_HT ? describe_ht(planner, history, first_plane, job)
                                    : describe_classic(planner, history, first_plane, job);
}

/* Joins a rectangle of zeros to the one on its left, if that is the plan's last job. */
static bool extend_zeros(struct plan *plan, const struct block_job *job)
{
    struct block_job *last = plan->size.blocks ? &plan->blocks[plan->size.blocks - 1U] : NULL;
    if (!last || last->block_class != CLASS_ZERO || last->height != job->height ||
        last->stride != job->stride || last->format != job->format ||
        last->output + (uint64_t)last->width * coefficient_bytes(job->format) != job->output ||
        (uint32_t)(last->width + job->width) * job->height > MOST_ZEROS_IN_A_JOB ||
        (uint32_t)(last->width + job->width) > job->stride)
        return false;
    last->width = (uint16_t)(last->width + job->width);
    return true;
}

static j2kcuda_status plan_block(struct block_planner *planner, const struct resolution *resolution,
                                 const struct band *band, struct rect area, const struct code_block *block)
{
    struct block_job *job = new_job(planner);
    if (!job)
        return OUT_OF_MEMORY(planner->error);
    *job = (struct block_job){.output = coefficient_offset(band, area.x0, area.y0),
                              .stride = band->stride,
                              .width = (uint16_t)rect_width(area),
                              .height = (uint16_t)rect_height(area),
                              .style = resolution->block_style,
                              .format = band->format,
                              .orientation = (uint8_t)band->orientation,
                              .block_class = CLASS_ZERO};
    if (block)
        TRY(describe_block(planner, band, block, job));
    if (job->block_class != CLASS_ZERO || !extend_zeros(planner->plan, job))
        keep_job(planner->plan, job);
    return J2KCUDA_OK;
}

static j2kcuda_status plan_precinct_band(struct block_planner *planner, const struct precinct *precinct,
                                         uint32_t index)
{
    const struct resolution *resolution = precinct->resolution;
    const struct band *band = &resolution->bands[index];
    const struct precinct_band *coded = precinct->bands ? &precinct->bands[index] : NULL;
    const struct rect cells =
        rect_cells(rect_of_cell(band->wanted, precinct->i, precinct->j, resolution->band_precinct_size),
                   resolution->block_size);
    for (uint32_t j = cells.y0; j < cells.y1; j++) {
        for (uint32_t i = cells.x0; i < cells.x1; i++) {
            const struct code_block *block =
                coded ? &coded->blocks[(size_t)(j - coded->cells.y0) * rect_width(coded->cells) +
                                       (i - coded->cells.x0)]
                      : NULL;
            TRY(plan_block(planner, resolution, band, rect_of_cell(band->area, i, j, resolution->block_size),
                           block));
        }
    }
    return J2KCUDA_OK;
}

static bool has_fraction(const struct band *band, bool reversible)
{
    return !reversible &&
           band->planes < (int32_t)MAX_BLOCK_PLANES; /* with 31 planes, a float would lose it anyway */
}

/* Room for the whole blocks that touch the wanted part, with block edges on aligned addresses. */
static void place_bands(struct plan *plan, struct resolution *resolution, bool reversible)
{
    bool is_narrow = resolution->number > 0;
    for (uint32_t i = 0; i < resolution->band_count; i++)
        is_narrow &=
            resolution->bands[i].planes + has_fraction(&resolution->bands[i], reversible) <= NARROW_BITS;
    for (uint32_t i = 0; i < resolution->band_count; i++) {
        struct band *band = &resolution->bands[i];
        band->format = (uint8_t)((is_narrow ? FORMAT_NARROW : 0) |
                                 (has_fraction(band, reversible) ? FORMAT_FRACTION : 0));
        if (!(resolution->bands_with_data >> i & 1U) || rect_is_empty(band->wanted))
            continue;
        const struct rect stored = rect_of_cells(band->area, rect_cells(band->wanted, resolution->block_size),
                                                 resolution->block_size);
        band->x0 = stored.x0 / ROW_ALIGNMENT * ROW_ALIGNMENT;
        band->y0 = stored.y0;
        band->stride = (uint32_t)size_align(stored.x1 - band->x0, ROW_ALIGNMENT);
        band->offset =
            size_append(&plan->size.scratch_bytes,
                        (uint64_t)band->stride * rect_height(stored) * coefficient_bytes(band->format),
                        SCRATCH_ALIGNMENT);
    }
}

static j2kcuda_status plan_resolution(struct block_planner *planner, struct resolution *resolution,
                                      bool reversible)
{
    const struct precinct *const end = resolution->precincts + rect_area(resolution->precinct_cells);
    place_bands(planner->plan, resolution, reversible);
    for (const struct precinct *precinct = resolution->precincts; precinct < end; precinct++)
        for (uint32_t band = 0; precinct->is_wanted && band < resolution->band_count; band++)
            if (resolution->bands[band].stride != 0)
                TRY(plan_precinct_band(planner, precinct, band));
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_plan_blocks(struct plan *plan, struct tile *tile, struct arena *arena,
                                   j2kcuda_error *error)
{
    struct block_planner planner = {.plan = plan,
                                    .arena = arena,
                                    .job_capacity =
                                        tile->contribution_count + tile->contribution_count / 4 + 8,
                                    .error = error};
    plan->blocks = ARENA_NEW(arena, struct block_job, planner.job_capacity);
    plan->runs = ARENA_NEW(arena, struct run, tile->contribution_count);
    plan->segment_lengths = ARENA_NEW(arena, uint32_t, tile->contribution_count);
    if (!plan->blocks || !plan->runs || !plan->segment_lengths)
        return OUT_OF_MEMORY(error);
    for (uint32_t index = 0; index < tile->parameters.component_count; index++) {
        const struct tile_component *component = &tile->components[index];
        planner.roi_shift = component->roi_shift;
        for (uint32_t number = 0; number <= component->top; number++)
            TRY(plan_resolution(&planner, &component->resolutions[number], component->reversible));
    }
    return J2KCUDA_OK;
}
