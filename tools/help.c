/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "help.h"

#include <stdio.h>

static const char *const summaries[] = {
    [COMMAND_DECODE] = "Decodes HTJ2K and JPEG 2000 files to pictures or samples.",
    [COMMAND_INFO] = "Prints what each file's headers say. It needs no GPU.",
    [COMMAND_DEVICES] = "Prints a row for each GPU and one for the CPU, starting with its --device value.",
    [COMMAND_BENCH] = "Prints for each folder or file the median ms for one image, and images a second.",
    [COMMAND_HELP] = "Decodes HTJ2K and JPEG 2000 images on an NVIDIA GPU or the CPU."};

enum {
    FOR_OVERVIEW = 1 << COMMAND_HELP
};

/* The overview has them all. */
static const struct passage {
    uint32_t commands;
    const char *text;
} passages[] = {
    {FOR_DECODE, "  j2kcuda decode [OPTION]... FILE -o OUT\n"
                 "  j2kcuda decode [OPTION]... --out-dir DIR --format FORMAT FILE...\n"},
    {FOR_INFO, "  j2kcuda info [OPTION]... FILE...\n"},
    {FOR_DEVICES, "  j2kcuda devices\n"},
    {FOR_BENCH, "  j2kcuda bench [OPTION]... DIR...\n"},
    {FOR_OVERVIEW, "  j2kcuda [COMMAND] --help\n"
                   "  j2kcuda --version\n"},
    {FOR_DECODE | FOR_INFO, "\nInput (a FILE of - is standard input):\n"
                            "  --recursive         a FILE may be a folder, to search for JPEG 2000 files\n"},
    {FOR_DECODE, "\nOutput:\n"
                 "  -o, --output OUT    its extension picks the format; - is standard output\n"
                 "  --out-dir DIR       write DIR/<stem>.<format>; --recursive mirrors the tree\n"
                 "  --format FORMAT     png, tiff, pnm, pgx or raw\n"
                 "  --stretch           map each picture's own range to 8 bits; not pgx or raw\n"
                 "  -v, --verbose       say what was written, and on which device\n"
                 "\nWhat to decode:\n"
                 "  --reduce N          halve the size N times\n"
                 "  --fit N             the smallest resolution whose longer side is at least N\n"
                 "  --region X,Y,W,H    only this rectangle, in pixels after --reduce\n"
                 "  --layers N          only the first N quality layers\n"
                 "  --partial           make the best of a truncated or damaged file\n"
                 "  --strict            check all that a file offers for checking\n"
                 "  --ignore-length-markers  do not trust a large file's TLM and PLT\n"
                 "  --channels A,B,...  only these channels, counted from 0\n"
                 "  --signed, --unsigned  overrule the file on the sign of samples\n"
                 "  --sycc              treat the first three channels as sYCC; implies --rgb\n"
                 "\nFor pgx and raw:\n"
                 "  --rgb               apply the palette, order the colours and convert sYCC\n"
                 "  --upsample          bring subsampled channels to full size\n"
                 "  --planar            raw only: one channel after another\n"
                 "  --type TYPE         raw only: u8, i8, u16, i16, u32, i32, f16 or f32\n"},
    {FOR_INFO, "\nOutput of info:\n"
               "  --json              one JSON object a line\n"},
    {FOR_BENCH, "\nTiming:\n"
                "  --batch N           images in a batch; by default as many as fit\n"
                "  --seconds S         how long to time batches for; by default 1\n"
                "  --pinned            keep the files in pinned memory\n"},
    {FOR_DECODE | FOR_INFO | FOR_BENCH, "\nResources (SIZE may end in K, M, G or T):\n"
                                        "  --planning SIZE     host memory for headers, indexes and plans\n"},
    {FOR_DECODE | FOR_BENCH, "  --device D          auto (the default), cuda, cuda:N or cpu\n"
                             "  --threads N         host threads\n"
                             "  --memory SIZE       working memory on the device\n"
                             "  --staging SIZE      pinned host memory\n"
                             "  --cache SIZE|none   accepted, and does nothing\n"
                             "  --max-samples SIZE, --max-blocks SIZE, --max-packets SIZE,\n"
                             "  --max-components N, --max-tiles N    refuse an image that has more\n"},
    {FOR_ALL, "\nThe exit status is 0 for success, 1 if anything failed and 2 for wrong usage.\n"}};

void print_help(enum command topic)
{
    printf("%s\n\nUsage:\n", summaries[topic]);
    for (size_t i = 0; i < sizeof passages / sizeof *passages; i++)
        if (topic == COMMAND_HELP || passages[i].commands & 1U << topic)
            (void)fputs(passages[i].text, stdout);
}
