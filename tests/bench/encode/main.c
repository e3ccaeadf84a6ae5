/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Times j2kcuda's encoder beside nvJPEG2000's, from device pixels to pageable bytes, and its transcoder
 * beside its decoder.
 */
#include "../figures.h"
#include "../setup.h"
#include "../team.h"
#include "ours.h"
#include "parse.h"
#include "peer.h"
#include "report.h"
#include "table.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: bench-encode [OPTION]... WORKLOAD...\n"
    "A workload is a folder or a file. A+B+... is one workload that mixes them.\n"
    "If its files are HT, their pictures are encoded with 5 levels and 64x64 blocks, from the\n"
    "device to pageable memory, and \"other\" is nvJPEG2000. Otherwise they are transcoded, from\n"
    "and to pageable memory, and \"other\" is our decoding of them to the device.\n"
    "\n"
    "  --run LIST, --skip LIST  which measurements to take (default: all), from\n"
    "       batch        two batches in flight\n"
    "       one          one image at a time, by the median time\n"
    "       stages       time by stage, in passes of its own\n"
    "       peer         nvJPEG2000, for one and batch\n"
    "  --modes LIST        from lossless, lossy and transcode (default: all)\n"
    "  --quality Q         the Qfactor of the lossy mode (default 90)\n"
    "  --submitters N      threads that share each batch, each with two of its parts in flight\n"
    "  --seconds S         for each measurement (default 0.5). Each setting of the peer gets a\n"
    "                      sixth of that, and its best two get all of it.\n"
    "  --rounds N          split our seconds into N rounds, and take the median (default 5)\n"
    "  --peer PATH         of libnvjpeg2k.so.0 (default: the loader's search)\n"
    "  --peer-setting T,D  try only T threads with D (at most 8) images in flight on each\n"
    "  --batch N           images in a batch (default: as many as fit 2 GiB of pixels\n"
    "                      and 512 MiB of the workload's files, at most 4,096)\n"
    "  --threads N, --memory SIZE, --staging SIZE, --planning SIZE   the encoder's options\n"
    "A ratio above 1 is faster, or larger, than the other. %link is of the download rate.\n";

struct run {
    struct bench bench;
    struct nvjpeg2k nv;
    bool modes[MODES];
    uint32_t quality, submitters;
    struct result *results;
    size_t result_count;
};

static bool set_option(struct run *run, int code, char *text)
{
    static const char *const names[MEASUREMENTS] = {[MEASURE_BATCH] = "batch",
                                                    [MEASURE_ONE] = "one",
                                                    [MEASURE_STAGES] = "stages",
                                                    [MEASURE_PEER] = "peer"};
    switch (code) {
    case 'M':
        return setup_choices(text, mode_names, MODES, true, run->modes);
    case 'q':
        return parse_u32(text, 1, &run->quality) && run->quality <= 100;
    case 'S':
        return parse_u32(text, 1, &run->submitters) && run->submitters <= TEAM_MAX;
    default:
        return setup_option(&run->bench, names, code, text);
    }
}

static bool read_options(struct run *run, int argc, char **argv)
{
    static const struct option table[] = {SETUP_OPTIONS,
                                          SETUP_OPTION("modes", 'M'),
                                          SETUP_OPTION("quality", 'q'),
                                          SETUP_OPTION("submitters", 'S'),
                                          {0}};
    *run = (struct run){.modes = {true, true, true}, .quality = 90, .submitters = 1};
    setup_defaults(&run->bench);
    for (int code = 0; (code = getopt_long(argc, argv, "", table, NULL)) != -1;)
        if (!set_option(run, code, optarg))
            return false;
    return optind < argc;
}

static bool is_all_ht(const struct workload *workload)
{
    for (size_t i = 0; i < workload->count; i++) {
        const struct input *input = &workload->files[i].input;
        j2kcuda_info info;
        j2kcuda_info_init(&info);
        if (j2kcuda_probe(input->bytes, input->length, &info, NULL, 0, NULL) != J2KCUDA_OK ||
            info.coder != J2KCUDA_CODER_HT)
            return false;
    }
    return true;
}

static bool measure_mode(struct run *run, struct task *task, enum mode mode)
{
    const struct workload *workload = task->workload;
    struct result *result = &run->results[run->result_count++];
    task->mode = mode;
    task->quality = mode == MODE_LOSSY ? run->quality : 0;
    *result = (struct result){.mode = mode, .batch = task->trial.setup.batch};
    (void)snprintf(result->name, sizeof result->name, "%s", workload->name);

    const bool ok = measure_encoder(task, result) && measure_link(&run->bench);
    result->link_limit = ratio(run->bench.link.download, result->ours.bytes);
    if (mode == MODE_TRANSCODE)
        result->other.bytes = (double)workload->input_bytes / (double)workload->count;
    else if (run->bench.wanted[MEASURE_PEER])
        measure_peer_encoder(&run->nv, task, result);
    print_result(result);
    return ok;
}

static bool measure_workload(struct run *run, char *argument)
{
    struct workload workload = {0};
    struct task task = {0};
    bool is_open = workload_add_mix(&workload, argument);
    const bool transcodes = !is_all_ht(&workload);
    bool ok = is_open;
    for (enum mode mode = 0; is_open && mode < MODES; mode++) {
        if (!run->modes[mode] || transcodes != (mode == MODE_TRANSCODE))
            continue;
        is_open = task.workload || task_open(&task, &run->bench, &workload, run->submitters);
        ok &= is_open && measure_mode(run, &task, mode);
    }
    task_close(&task);
    workload_close(&workload);
    return ok;
}

static bool measure_workloads(struct run *run, char **arguments, size_t count)
{
    run->results = allocate(NULL, count, MODES * sizeof *run->results);
    if (!run->results)
        return false;
    bool ok = true;
    print_heading();
    for (size_t i = 0; i < count; i++)
        ok &= measure_workload(run, arguments[i]);
    print_details(run->results, run->result_count, run->bench.wanted[MEASURE_STAGES]);
    printf("\nEach link limit is from the best pinned download up to its row: at the end, %.1f GB/s.\n",
           run->bench.link.download / 1e9);
    puts(ok ? "Unless marked, the files behind every figure decode on the CPU: exactly, or with the loss "
              "shown."
            : "Some measurements FAILED.");
    free(run->results);
    return ok;
}

int main(int argc, char **argv)
{
    struct run run;
    if (!read_options(&run, argc, argv)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    bool ok = setup_device(&run.bench);
    if (ok) {
        /* Our own figures are still worth having without the peer. */
        bool *has_peer = &run.bench.wanted[MEASURE_PEER];
        ok = !*has_peer || setup_peer(&run.bench, &run.nv);
        *has_peer &= ok;
        ok &= measure_workloads(&run, argv + optind, (size_t)(argc - optind));
    }
    nvjpeg2k_close(&run.nv);
    setup_close(&run.bench);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
