/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Times j2kcuda, an earlier build and nvJPEG2000 in one run, from pageable bytes to interleaved pixels on the
 * device.
 */
#include "parse.h"
#include "peer.h"
#include "report.h"
#include "setup.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: bench [OPTION]... WORKLOAD...\n"
    "A workload is a folder or a file. A+B+... is one workload that mixes them.\n"
    "\n"
    "  --run LIST, --skip LIST  which measurements to take (default: all), from\n"
    "       batch        two batches in flight, from pageable memory to the device\n"
    "       small        batches of 32, or of --batch, each waited for\n"
    "       one          one image at a time, by the median time\n"
    "       pinned       batches from pinned input, with J2KCUDA_KEEPS_BYTES\n"
    "       resident     batches of resident images\n"
    "       patches      random 224x224 regions of resident images, 256 a batch\n"
    "       host         batches to pageable host memory\n"
    "       pinned-host  batches to pinned host memory\n"
    "       large        a batch ten times as large\n"
    "       stages       time by stage, in passes of its own\n"
    "       peer         nvJPEG2000, for one and batch\n"
    "  --seconds S         for each measurement and each setting of the peer (default 0.5)\n"
    "  --rounds N          split those seconds into N rounds, and take the median (default 5)\n"
    "  --baseline PATH     of another build as one shared object, to time in turns with this one\n"
    "  --peer PATH         of libnvjpeg2k.so.0 (default: the loader's search)\n"
    "  --peer-setting T,D  try only T threads with D (at most 8) images in flight on each\n"
    "  --batch N           images in a batch (default: as many as fit 2 GiB of pixels\n"
    "                      and 512 MiB of input, at most 4,096)\n"
    "  --threads N, --memory SIZE, --staging SIZE, --planning SIZE   the decoder's options\n"
    "  --cache none        for a baseline of 0.1.0: no staging through the processor's cache\n"
    "A baseline gets the same jobs as plain bytes. For fewer cores, use taskset.\n"
    "%link is of the upload rate for the files, or for host destinations of the download rate\n"
    "for the pixels. The last three columns are the decoder's peak memory in MiB.\n";

const char *const measurement_names[MEASUREMENTS] = {"batch",    "small",   "one",  "pinned",
                                                     "resident", "patches", "host", "pinned-host",
                                                     "large",    "stages",  "peer"};

static bool set_option(struct bench *bench, int code, char *text)
{
    switch (code) {
    case 'B':
        return baseline_load(&bench->baseline, text);
    case 'c':
        bench->decoder.cache_bytes = strcmp(text, "none") == 0 ? J2KCUDA_NO_CACHE : 0;
        return parse_cache(text);
    default:
        return setup_option(bench, measurement_names, code, text);
    }
}

static bool read_options(struct bench *bench, int argc, char **argv)
{
    static const struct option table[] = {SETUP_OPTIONS,
                                          {"cache", required_argument, NULL, 'c'},
                                          {"baseline", required_argument, NULL, 'B'},
                                          {0}};
    setup_defaults(bench);
    for (int code = 0; (code = getopt_long(argc, argv, "", table, NULL)) != -1;)
        if (!set_option(bench, code, optarg))
            return false;
    return optind < argc;
}

static bool measure_row(struct bench *bench, const struct nvjpeg2k *nv, char *argument, struct row *row)
{
    struct workload workload = {0};
    struct reference reference = {0};
    const bool loaded = workload_add_mix(&workload, argument) && reference_open(&reference, bench, &workload);
    (void)snprintf(row->name, sizeof row->name, "%s", workload.name);
    const bool ok =
        loaded && measure_link(bench) && measure_ours(bench, &reference, row) && measure_link(bench);
    if (loaded) {
        row->input_limit = bench->link.upload * (double)workload.count / (double)workload.input_bytes;
        row->pixel_limit = bench->link.download * (double)workload.count / (double)workload.pixel_bytes;
    }
    if (ok && bench->wanted[MEASURE_PEER])
        measure_peer(nv, &reference, &row->peer);
    reference_close(&reference);
    workload_close(&workload);
    return ok;
}

static bool measure_rows(struct bench *bench, const struct nvjpeg2k *nv, char **arguments, size_t count)
{
    struct row *rows = allocate(NULL, count, sizeof *rows);
    if (!rows)
        return false;
    bool ok = true;
    puts("\"first ms\" is the further time for a decoder and one image");
    table_print_heading(bench);
    for (size_t i = 0; i < count; i++) {
        ok &= measure_row(bench, nv, arguments[i], &rows[i]);
        table_print_row(bench, &rows[i]);
    }
    printf("\nEach link limit is from the best pinned copy up to its row: at the end, %.1f GB/s up and %.1f "
           "down.\n",
           bench->link.upload / 1e9, bench->link.download / 1e9);
    table_print_details(bench, rows, count);
    puts(ok ? "\nPixels behind every figure were checked against the CPU backend: ours exactly, the peer's "
              "within 1."
            : "\nSome measurements FAILED.");
    free(rows);
    return ok;
}

int main(int argc, char **argv)
{
    struct bench bench;
    if (!read_options(&bench, argc, argv)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    struct nvjpeg2k nv = {0};
    const bool ok = setup_device(&bench) && (!bench.wanted[MEASURE_PEER] || setup_peer(&bench, &nv)) &&
                    measure_rows(&bench, &nv, argv + optind, (size_t)(argc - optind));
    nvjpeg2k_close(&nv);
    setup_close(&bench);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
