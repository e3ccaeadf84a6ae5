/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "commands.h"
#include "config.h"
#include "report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2
};

static const char help[] = "Decodes HTJ2K and JPEG 2000 images on an NVIDIA GPU or the CPU.\n"
                           "\n"
                           "Usage:\n"
                           "  j2kcuda decode [OPTION]... FILE -o OUT\n"
                           "  j2kcuda decode [OPTION]... --out-dir DIR --format FORMAT FILE...\n"
                           "  j2kcuda info [--json] FILE...\n"
                           "  j2kcuda devices\n"
                           "  j2kcuda bench [--device D] [--batch N] [--seconds S] [--pinned] DIR...\n"
                           "  j2kcuda --help | --version\n"
                           "\n"
                           "Output:\n"
                           "  -o, --output OUT    its extension picks the format; - is standard output\n"
                           "  --out-dir DIR       write DIR/<stem>.<format> for each FILE\n"
                           "  --format FORMAT     png, tiff, pnm, pgx or raw\n"
                           "  -v, --verbose       say what was written, and on which device\n"
                           "What to decode:\n"
                           "  --reduce N          halve the size N times\n"
                           "  --region X,Y,W,H    only this rectangle, in pixels after --reduce\n"
                           "  --layers N          only the first N quality layers\n"
                           "  --partial           make the best of a truncated file\n"
                           "  --ignore-length-markers  do not trust a large file's TLM and PLT\n"
                           "  --channels A,B,...  only these channels, counted from 0\n"
                           "  --signed, --unsigned  overrule the file on the sign of samples\n"
                           "  --sycc              treat the first three channels as sYCC; implies --rgb\n"
                           "For pgx and raw:\n"
                           "  --rgb               apply the palette and convert to RGB, as a viewer would\n"
                           "  --upsample          bring subsampled channels to full size\n"
                           "  --planar            raw only: one channel after another\n"
                           "  --type TYPE         raw only: u8, i8, u16, i16, u32, i32, f16 or f32\n"
                           "Resources, also for bench (SIZE may end in K, M, G or T):\n"
                           "  --device D          auto (the default), cuda, cuda:N or cpu\n"
                           "  --threads N         host threads\n"
                           "  --memory SIZE       working memory on the device\n"
                           "  --staging SIZE      pinned host memory\n"
                           "  --planning SIZE     host memory for headers, indexes and plans; also for info\n"
                           "  --cache SIZE|none   accepted, and does nothing\n"
                           "  --max-samples SIZE, --max-blocks SIZE, --max-packets SIZE,\n"
                           "  --max-components N, --max-tiles N    refuse an image that has more\n"
                           "\n"
                           "A FILE of - is standard input. The exit status is 0 if every file was decoded,\n"
                           "1 if any failed and 2 for wrong usage.\n";

static bool run(const struct options *options)
{
    switch (options->command) {
    case COMMAND_DECODE:
        return run_decode(options);
    case COMMAND_INFO:
        return run_info(options);
    case COMMAND_DEVICES:
        return run_devices(options);
    case COMMAND_BENCH:
        return run_bench(options);
    case COMMAND_HELP:
        (void)fputs(help, stdout);
        break;
    case COMMAND_VERSION:
        puts(PACKAGE_STRING);
        break;
    }
    return true;
}

static bool flush_standard_output(void)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL("standard output", "cannot write: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    /* A file size limit is then an error to report and clean up after, like a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
    /* Each message is then one write, which stays whole beside those of other processes. */
    (void)setvbuf(stderr, NULL, _IOLBF, 0);

    struct options options;
    int status = EXIT_USAGE;
    if (options_parse(&options, argc, argv)) {
        const bool ok = run(&options);
        status = flush_standard_output() && ok ? EXIT_SUCCESS : EXIT_FAILURE;
    } else {
        report(NULL, "see 'j2kcuda --help'");
    }
    options_free(&options);
    return status;
}
