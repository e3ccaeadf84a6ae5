/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "figures.h"

#include <inttypes.h>
#include <stdio.h>

void table_print_heading(const struct bench *bench)
{
    printf("\n" NAME " %-11s %6s %9s %8s", "workload", "way", "batch", "images/s", "ms");
    if (bench->baseline.create)
        printf(" %9s %6s", "baseline", "ratio");
    if (bench->wanted[MEASURE_PEER])
        printf(" %8s %6s", "peer", "ratio");
    printf(" %5s %7s %7s %8s\n", "%link", "working", "staging", "planning");
}

static double peer_rate(const struct peer_result *peer, enum measurement way)
{
    return way == MEASURE_BATCH ? peer->rate : way == MEASURE_ONE ? ratio(1e3, peer->one_ms) : 0;
}

static double link_limit(const struct row *row, enum measurement way)
{
    if (row->lines[way].residence.images > 0)
        return 0;
    return way == MEASURE_HOST || way == MEASURE_PINNED_HOST ? row->pixel_limit : row->input_limit;
}

static void print_figures(const struct bench *bench, const struct row *row, enum measurement way)
{
    const struct line *line = &row->lines[way];
    cell(9, 0, line->rate);
    cell(8, 3, ratio(1e3 * (double)line->batch, line->rate));
    if (bench->baseline.create) {
        cell(9, 0, line->baseline_rate);
        cell(6, 2, line->baseline_ratio);
    }
    if (bench->wanted[MEASURE_PEER]) {
        cell(8, 0, peer_rate(&row->peer, way));
        cell(6, 2, ratio(line->rate, peer_rate(&row->peer, way)));
    }
    cell(5, 0, 100 * ratio(line->rate, link_limit(row, way)));
    cell(7, 0, mebibytes(line->memory.peak_working_bytes));
    cell(7, 0, mebibytes(line->memory.peak_staging_bytes));
    cell(8, 0, mebibytes(line->memory.peak_planning_bytes));
}

static void print_peer_setting(const struct peer_result *peer, enum measurement way)
{
    if (way == MEASURE_BATCH && peer->rate > 0)
        printf("  peer: %" PRIu32 " threads x %" PRIu32 "%s", peer->threads, peer->depth,
               peer->rate_by_tiles ? ", by tiles" : "");
    if (way == MEASURE_ONE && peer->one_by_tiles)
        printf("  peer: by tiles");
}

void table_print_row(const struct bench *bench, const struct row *row)
{
    for (enum measurement way = 0; way < WAYS; way++) {
        const struct line *line = &row->lines[way];
        if (line->batch == 0)
            continue;
        printf(NAME " %-11s %6zu", row->name, measurement_names[way], line->batch);
        if (line->rate > 0)
            print_figures(bench, row, way);
        else
            printf(" %9s", "FAILED");
        print_peer_setting(&row->peer, way);
        putchar('\n');
    }
    (void)fflush(stdout);
}

static void print_residence(const struct row *rows, size_t count)
{
    printf("\n" NAME " %-11s %6s %9s %9s %12s %12s\n", "resident images", "way", "images", "MiB", "allocated",
           "us to open", "us to place");
    for (const struct row *row = rows; row < rows + count; row++) {
        for (enum measurement way = 0; way < WAYS; way++) {
            const struct line *line = &row->lines[way];
            if (line->rate == 0 || line->residence.images == 0)
                continue;
            printf(NAME " %-11s %6zu", row->name, measurement_names[way], line->residence.images);
            cell(9, 1, mebibytes(line->memory.resident_bytes));
            cell(9, 1, mebibytes(line->memory.allocated_resident_bytes));
            cell(12, 2, line->residence.open);
            cell(12, 2, line->residence.make_resident);
            putchar('\n');
        }
    }
}

static const char *const mode_names[STAGES_MODES] = {"batch", "piece", "one"};

static void print_mode(const struct row *row, enum stages_mode mode)
{
    printf(NAME " %-5s %6zu", mode == 0 ? row->name : "", mode_names[mode], row->stages[mode].batch);
}

static void print_stages(const struct row *rows, size_t count)
{
    printf("\n" NAME " %-5s %6s %8s %8s %8s %8s %8s %8s %8s %8s %8s %8s\n", "microseconds an image", "",
           "batch", "parse", "stage", "launch", "wait", "upload", "blocks", "wavelet", "launches", "KiB sent",
           "first ms");
    for (const struct row *row = rows; row < rows + count; row++) {
        for (enum stages_mode mode = 0; mode < STAGES_MODES; mode++) {
            const struct stages *stages = &row->stages[mode];
            const double times[] = {stages->parse,  stages->stage,  stages->launch, stages->wait,
                                    stages->upload, stages->blocks, stages->wavelet};
            print_mode(row, mode);
            for (size_t i = 0; i < sizeof times / sizeof *times; i++)
                time_cell(times[i]);
            cell(8, 0, stages->launches);
            cell(8, 1, stages->staged_bytes / 1024);
            cell(8, 1, mode == STAGES_OF_ONE ? row->first_ms : 0);
            putchar('\n');
        }
    }
}

static void print_times_beside(double ours, double baseline)
{
    time_cell(ours);
    time_cell(baseline);
    cell(6, 2, ratio(baseline, ours));
}

static void print_stages_beside_baseline(const struct row *rows, size_t count)
{
    printf("\n" NAME " %-5s %6s %8s %8s %6s %8s %8s %6s %8s %8s\n", "GPU microseconds", "", "batch", "blocks",
           "baseline", "ratio", "wavelet", "baseline", "ratio", "launches", "baseline");
    for (const struct row *row = rows; row < rows + count; row++) {
        for (enum stages_mode mode = 0; mode < STAGES_MODES; mode++) {
            const struct stages *ours = &row->stages[mode];
            const struct stages *baseline = &row->baseline_stages[mode];
            print_mode(row, mode);
            print_times_beside(ours->blocks, baseline->blocks);
            print_times_beside(ours->wavelet, baseline->wavelet);
            cell(8, 0, ours->launches);
            cell(8, 0, baseline->launches);
            putchar('\n');
        }
    }
}

void table_print_details(const struct bench *bench, const struct row *rows, size_t count)
{
    if (bench->wanted[MEASURE_RESIDENT] || bench->wanted[MEASURE_PATCHES])
        print_residence(rows, count);
    if (!bench->wanted[MEASURE_STAGES])
        return;
    print_stages(rows, count);
    if (bench->baseline.create)
        print_stages_beside_baseline(rows, count);
    puts("\nPieces that overlap inflate one another's GPU times. Only \"piece\" has the GPU to itself.");
}
