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
    printf("\n" NAME " %5s %9s %8s %6s %9s %5s %8s %8s %6s  %s\n", "workload", "batch", "images/s", "peer",
           "ratio", "link", "%link", "one ms", "peer", "ratio", "peer threads x depth");
}

void table_print_row(const struct row *row)
{
    const struct peer_result *peer = &row->peer;
    printf(NAME " %5zu", row->name, row->batch);
    cell(9, 0, row->rate);
    cell(8, 0, peer->rate);
    cell(6, 2, ratio(row->rate, peer->rate));
    cell(9, 0, row->link_rate);
    cell(5, 0, 100 * ratio(row->rate, row->link_rate));
    cell(8, 3, row->one_ms);
    cell(8, 3, peer->one_ms);
    cell(6, 2, ratio(peer->one_ms, row->one_ms));
    if (peer->rate > 0)
        printf("  %" PRIu32 "x%" PRIu32 "%s", peer->threads, peer->depth,
               peer->rate_by_tiles ? " by tiles" : "");
    printf("%s\n", peer->one_by_tiles ? "  (one: by tiles)" : "");
    (void)fflush(stdout);
}

static void print_variants(const struct row *rows, size_t count)
{
    printf("\n" NAME " %9s %9s %9s %9s %8s %8s %8s %8s %8s %8s %8s\n", "images/s; peak MiB", "2 threads",
           "pinned in", "to host", "10x batch", "working", "at 10x", "staging", "at 10x", "planning",
           "at 10x", "first ms");
    for (const struct row *row = rows; row < rows + count; row++) {
        printf(NAME, row->name);
        cell(9, 0, row->two_threads_rate);
        cell(9, 0, row->pinned_rate);
        cell(9, 0, row->host_rate);
        cell(9, 0, row->large_rate);
        cell(8, 0, mebibytes(row->memory.peak_working_bytes));
        cell(8, 0, mebibytes(row->large_memory.peak_working_bytes));
        cell(8, 0, mebibytes(row->memory.peak_staging_bytes));
        cell(8, 0, mebibytes(row->large_memory.peak_staging_bytes));
        cell(8, 0, mebibytes(row->memory.peak_planning_bytes));
        cell(8, 0, mebibytes(row->large_memory.peak_planning_bytes));
        cell(8, 1, row->first_ms);
        putchar('\n');
    }
}

static void print_stages(const char *name, const char *mode, const struct stages *stages)
{
    const double times[] = {stages->parse,  stages->stage,  stages->launch, stages->wait,
                            stages->upload, stages->blocks, stages->wavelet};
    printf(NAME " %5s", name, mode);
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        cell(8, times[i] < 100 ? 2 : 0, times[i]);
    cell(8, 2, stages->launches);
    cell(8, 1, stages->staged_bytes / 1024);
    putchar('\n');
}

void table_print_details(const struct bench *bench, const struct row *rows, size_t count)
{
    print_variants(rows, count);
    if (!bench->wanted[MEASURE_STAGES])
        return;
    printf("\n" NAME " %5s %8s %8s %8s %8s %8s %8s %8s %8s %8s\n", "microseconds an image", "", "parse",
           "stage", "launch", "wait", "upload", "blocks", "wavelet", "launches", "KiB sent");
    for (const struct row *row = rows; row < rows + count; row++) {
        print_stages(row->name, "batch", &row->batch_stages);
        print_stages("", "one", &row->one_stages);
    }
}
