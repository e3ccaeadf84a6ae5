/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* print-tiff FILE: reads it with libtiff, and prints a line about it and then its rows' bytes. */
#include <stdbool.h>
#include <stdlib.h>
#include <tiffio.h>

static void print_short(TIFF *tiff, const char *name, uint32_t tag)
{
    uint16_t value = 0;
    if (TIFFGetField(tiff, tag, &value))
        printf(" %s=%d", name, value);
}

static void print_floats(const char *name, const float *values, size_t count)
{
    printf(" %s", name);
    for (size_t i = 0; i < count; i++)
        printf("%c%.4g", i ? ',' : '=', values[i] + 0.0);
}

static void print_colorimetry(TIFF *tiff)
{
    const float *values = NULL;
    uint16_t count = 0;
    if (TIFFGetField(tiff, TIFFTAG_WHITEPOINT, &values))
        print_floats("white", values, 2);
    if (TIFFGetField(tiff, TIFFTAG_PRIMARYCHROMATICITIES, &values))
        print_floats("primaries", values, 6);
    if (TIFFGetField(tiff, TIFFTAG_DECODE, &count, &values))
        print_floats("decode", values, count);
}

static void print_header(TIFF *tiff, uint32_t width, uint32_t height)
{
    printf("%ux%u", width, height);
    print_short(tiff, "channels", TIFFTAG_SAMPLESPERPIXEL);
    print_short(tiff, "bits", TIFFTAG_BITSPERSAMPLE);
    print_short(tiff, "format", TIFFTAG_SAMPLEFORMAT);
    print_short(tiff, "photometric", TIFFTAG_PHOTOMETRIC);
    print_short(tiff, "max", TIFFTAG_MAXSAMPLEVALUE);
    print_colorimetry(tiff);

    uint16_t extra_count = 0;
    const uint16_t *extras = NULL;
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras) && extra_count > 0)
        printf(" extra=%d", extras[0]);
    uint32_t profile_length = 0;
    const uint8_t *profile = NULL;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &profile_length, &profile))
        printf(" profile=");
    for (uint32_t i = 0; i < profile_length; i++)
        printf("%02x", profile[i]);
    putchar('\n');
}

int main(int argc, char **argv)
{
    TIFF *tiff = argc == 2 ? TIFFOpen(argv[1], "r") : NULL;
    uint32_t width = 0;
    uint32_t height = 0;
    if (!tiff || !TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width) ||
        !TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height))
        return EXIT_FAILURE;
    print_header(tiff, width, height);

    const size_t size = (size_t)TIFFScanlineSize(tiff);
    uint8_t *row = malloc(size);
    bool ok = row != NULL;
    for (uint32_t y = 0; ok && y < height; y++)
        ok = TIFFReadScanline(tiff, row, y, 0) == 1 && fwrite(row, 1, size, stdout) == size;
    free(row);
    TIFFClose(tiff);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
