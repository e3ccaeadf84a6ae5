/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "bench.h"

#include <inttypes.h>
#include <stdio.h>

#define NAME "%-22.22s"

static void cell(int width, int decimals, double value)
{
    if (value > 0)
        printf(" %*.*f", width, decimals, value);
    else
        printf(" %*s", width, "-");
}

static double ratio(double above, double below)
{
    return below > 0 ? above / below : 0;
}

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

void table_print_heading(void)
{
    printf("\n" NAME " %-8s %6s %9s %8s %9s %6s %8s %6s %5s %7s %7s %8s\n", "workload", "way", "batch",
           "images/s", "ms", "baseline", "ratio", "peer", "ratio", "%link", "working", "staging", "planning");
}

static double peer_rate(const struct peer_result *peer, enum measurement way)
{
    return way == MEASURE_BATCH ? peer->rate : way == MEASURE_ONE ? ratio(1e3, peer->one_ms) : 0;
}

static void print_line(const struct row *row, enum measurement way)
{
    const struct line *line = &row->lines[way];
    const struct peer_result *peer = &row->peer;
    printf(NAME " %-8s %6zu", row->name, measurement_names[way], line->batch);
    cell(9, 0, line->rate);
    cell(8, 3, ratio(1e3 * (double)line->batch, line->rate));
    cell(9, 0, line->baseline_rate);
    cell(6, 2, line->baseline_ratio);
    cell(8, 0, peer_rate(peer, way));
    cell(6, 2, ratio(line->rate, peer_rate(peer, way)));
    cell(5, 0, 100 * ratio(line->rate, row->link_rate));
    cell(7, 0, mebibytes(line->memory.peak_working_bytes));
    cell(7, 0, mebibytes(line->memory.peak_staging_bytes));
    cell(8, 0, mebibytes(line->memory.peak_planning_bytes));
    if (way == MEASURE_BATCH && peer->rate > 0)
        printf("  peer: %" PRIu32 " threads x %" PRIu32 "%s", peer->threads, peer->depth,
               peer->rate_by_tiles ? ", by tiles" : "");
    printf("%s\n", way == MEASURE_ONE && peer->one_by_tiles ? "  peer: by tiles" : "");
}

void table_print_row(const struct row *row)
{
    for (enum measurement way = 0; way < WAYS; way++)
        if (row->lines[way].rate > 0)
            print_line(row, way);
    (void)fflush(stdout);
}

static void print_stages(const char *name, const char *mode, const struct stages *stages, double first_ms)
{
    const double times[] = {stages->parse,  stages->stage,  stages->launch, stages->wait,
                            stages->upload, stages->blocks, stages->wavelet};
    printf(NAME " %5s", name, mode);
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        cell(8, times[i] < 100 ? 2 : 0, times[i]);
    cell(8, 2, stages->launches);
    cell(8, 1, stages->staged_bytes / 1024);
    cell(8, 1, first_ms);
    putchar('\n');
}

void table_print_details(const struct bench *bench, const struct row *rows, size_t count)
{
    if (!bench->wanted[MEASURE_STAGES])
        return;
    printf("\n" NAME " %5s %8s %8s %8s %8s %8s %8s %8s %8s %8s %8s\n", "microseconds an image", "", "parse",
           "stage", "launch", "wait", "upload", "blocks", "wavelet", "launches", "KiB sent", "first ms");
    for (const struct row *row = rows; row < rows + count; row++) {
        print_stages(row->name, "batch", &row->batch_stages, 0);
        print_stages("", "one", &row->one_stages, row->first_ms);
    }
}
