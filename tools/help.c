/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "help.h"

#include <stdio.h>

static const char *const summaries[] = {
    [COMMAND_DECODE] = "Decodes HTJ2K and JPEG 2000 files to pictures or samples.",
    [COMMAND_ENCODE] =
        "Encodes PNG, TIFF, PNM, PGX, raw and JPEG 2000 files as HTJ2K, without loss by default.",
    [COMMAND_TRANSCODE] = "Turns JPEG 2000 files into HTJ2K without changing a sample.",
    [COMMAND_INFO] = "Prints what each file's headers say. It needs no GPU.",
    [COMMAND_DEVICES] = "Prints a row for each GPU and one for the CPU, starting with its --device value.",
    [COMMAND_BENCH] = "Prints for each folder or file the median ms for one image, and images a second.",
    [COMMAND_HELP] = "Decodes HTJ2K and JPEG 2000 images, and writes HTJ2K, on an NVIDIA GPU or the CPU."};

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
    {FOR_ENCODE, "  j2kcuda encode [OPTION]... FILE -o OUT\n"
                 "  j2kcuda encode [OPTION]... --out-dir DIR --format j2c|jph FILE...\n"},
    {FOR_TRANSCODE, "  j2kcuda transcode [OPTION]... FILE -o OUT\n"
                    "  j2kcuda transcode [OPTION]... --out-dir DIR FILE...\n"},
    {FOR_INFO, "  j2kcuda info [OPTION]... FILE...\n"},
    {FOR_DEVICES, "  j2kcuda devices\n"},
    {FOR_BENCH, "  j2kcuda bench [OPTION]... DIR...\n"},
    {FOR_OVERVIEW, "  j2kcuda [COMMAND] --help\n"
                   "  j2kcuda --version\n"},
    {FOR_WRITERS | FOR_INFO, "\nInput (a FILE of - is standard input):\n"
                             "  --recursive         a FILE may be a folder, to search for inputs\n"},
    {FOR_WRITERS, "\nOutput:\n"
                  "  -o, --output OUT    its extension picks the format; - is standard output\n"
                  "  --out-dir DIR       write DIR/<stem>.<format>; --recursive mirrors the tree\n"
                  "  -v, --verbose       say what was written, and on which device\n"},
    {FOR_ENCODE | FOR_TRANSCODE,
     "  --format j2c|jph    a bare codestream, or a file with boxes for colour and more\n"},
    {FOR_DECODE, "  --format FORMAT     to decode: png, tiff, pnm, pgx or raw\n"
                 "  --stretch           map each picture's own range to 8 bits; not pgx or raw\n"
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
    {FOR_ENCODE, "\nTo encode with loss, one of:\n"
                 "  --quality Q         1 to 100, much as in JPEG\n"
                 "  --size SIZE         the best that fits this many bytes\n"
                 "  --step S            the quantiser's step, as a part of the samples' range\n"
                 "\nHow to encode:\n"
                 "  --levels N          of the wavelet; by default 5\n"
                 "  --block W,H         code-blocks; by default 64,64\n"
                 "  --tile W,H          tiles; by default one\n"
                 "  --precinct W,H      precincts; by default the largest\n"
                 "  --transform T       code RGB as luma and chroma: auto (the default), on or off\n"
                 "  --dicom-rpcl        meet DICOM's HTJ2K Lossless RPCL transfer syntax\n"
                 "\nTo encode samples that have no header:\n"
                 "  --raw W,H[,C]       the size, and the channels; by default one\n"
                 "  --type TYPE         u8, i8, u16, i16 or f16; by default unsigned\n"
                 "  --depth N           bits in use; by default the type's, or 8\n"
                 "  --planar            one channel after another\n"
                 "  --chroma X,Y        planar YCbCr with these steps: 2,2 for 4:2:0\n"
                 "  --byte-order ORDER  little or big; by default the machine's\n"},
    {FOR_ENCODE | FOR_TRANSCODE, "\nLayout of HTJ2K:\n"
                                 "  --progression P     LRCP, RLCP, RPCL, PCRL or CPRL\n"
                                 "  --tile-parts BY     none (the default), resolution, component or both\n"
                                 "  --tlm, --plt        list the lengths of tile-parts; of packets\n"},
    {FOR_ENCODE | FOR_TRANSCODE,
     "\nChecks:\n"
     "  --strict            refuse JPEG 2000 that fails its own checks for damage\n"},
    {FOR_TRANSCODE, "  --verify            transcode: decode and compare both files before writing\n"},
    {FOR_INFO, "\nOutput of info:\n"
               "  --json              one JSON object a line\n"},
    {FOR_BENCH, "\nTiming:\n"
                "  --batch N           images in a batch; by default as many as fit\n"
                "  --seconds S         how long to time batches for; by default 1\n"
                "  --pinned            keep the files in pinned memory\n"},
    {FOR_WRITERS | FOR_INFO | FOR_BENCH,
     "\nResources (SIZE may end in K, M, G or T):\n"
     "  --planning SIZE     host memory for headers, indexes and plans\n"},
    {FOR_WRITERS | FOR_BENCH, "  --device D          auto (the default), cuda, cuda:N or cpu\n"
                              "  --threads N         host threads\n"
                              "  --memory SIZE       working memory on the device\n"
                              "  --staging SIZE      pinned host memory\n"
                              "  --max-samples SIZE, --max-blocks SIZE, --max-packets SIZE,\n"
                              "  --max-components N, --max-tiles N    refuse an image that has more\n"},
    {FOR_DECODE | FOR_BENCH, "  --cache SIZE|none   accepted, and does nothing\n"},
    {FOR_ALL, "\nThe exit status is 0 for success, 1 if anything failed and 2 for wrong usage.\n"}};

void print_help(enum command topic)
{
    printf("%s\n\nUsage:\n", summaries[topic]);
    for (size_t i = 0; i < sizeof passages / sizeof *passages; i++)
        if (topic == COMMAND_HELP || passages[i].commands & 1U << topic)
            (void)fputs(passages[i].text, stdout);
}
