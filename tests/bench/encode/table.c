/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "table.h"

#include "../figures.h"

#include <stdio.h>

const char *const mode_names[MODES] = {"lossless", "lossy", "transcode"};

void print_heading(void)
{
    printf("\n" NAME " %-9s %5s %8s %8s %6s %5s %8s %8s %6s %9s %9s %6s %6s %6s\n", "workload", "mode",
           "batch", "images/s", "other", "ratio", "%link", "one, ms", "other", "ratio", "bytes", "other",
           "ratio", "dB", "other");
}

void print_result(const struct result *result)
{
    const struct side *ours = &result->ours;
    const struct side *other = &result->other;
    printf(NAME " %-9s %5zu", result->name, mode_names[result->mode], result->batch);
    cell(8, 0, ours->rate);
    cell(8, 0, other->rate);
    cell(6, 2, ratio(ours->rate, other->rate));
    cell(5, 0, 100 * ratio(ours->rate, result->link_limit));
    cell(8, 3, ours->one_ms);
    cell(8, 3, other->one_ms);
    cell(6, 2, ratio(other->one_ms, ours->one_ms));
    cell(9, 0, ours->bytes);
    cell(9, 0, other->bytes);
    cell(6, 3, ratio(ours->bytes, other->bytes));
    cell(6, 2, ours->psnr);
    cell(6, 2, other->psnr);
    if (result->peer_threads > 0)
        printf("  peer: %u threads x %u", result->peer_threads, result->peer_depth);
    printf("%s%s\n", ours->is_doubtful ? "  OUR FILES FAILED THEIR CHECK" : "",
           other->is_doubtful ? "  THE PEER'S FILES FAILED THEIR CHECK" : "");
    (void)fflush(stdout);
}

static void print_stages(const struct result *result, const struct stages *stages)
{
    const double times[] = {stages->parse,  stages->stage,   stages->launch, stages->wait,
                            stages->upload, stages->wavelet, stages->blocks, stages->download};
    printf(NAME " %-9s %5zu", result->name, mode_names[result->mode], stages->batch);
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        time_cell(times[i]);
    cell(8, 0, stages->launches);
    cell(8, 1, stages->staged_bytes / 1024);
    putchar('\n');
}

void print_details(const struct result *results, size_t count, bool has_stages)
{
    printf("\n" NAME " %-9s %8s %8s %8s\n", "peak MiB", "mode", "working", "staging", "planning");
    for (const struct result *result = results; result < results + count; result++) {
        printf(NAME " %-9s", result->name, mode_names[result->mode]);
        cell(8, 0, mebibytes(result->memory.peak_working_bytes));
        cell(8, 0, mebibytes(result->memory.peak_staging_bytes));
        cell(8, 0, mebibytes(result->memory.peak_planning_bytes));
        putchar('\n');
    }
    if (!has_stages)
        return;
    printf("\n" NAME " %-9s %5s %8s %8s %8s %8s %8s %8s %8s %8s %8s %8s\n", "microseconds an image", "mode",
           "batch", "parse", "stage", "launch", "wait", "upload", "wavelet", "blocks", "download", "launches",
           "KiB sent");
    for (const struct result *result = results; result < results + count; result++) {
        print_stages(result, &result->batch_stages);
        print_stages(result, &result->one_stages);
    }
    puts("\nThe first four times are the host's, the others the GPU's. Pieces that overlap inflate the "
         "GPU's.");
}
