/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Prints a small window of an image's first channel, at a reduced size. Only the tiles, code-blocks and bytes
 * that the window needs are decoded.
 *
 *     cc region.c $(pkg-config --cflags --libs j2kcuda-htj2k) && ./a.out slide.jph REDUCE X Y
 */
#include "read_file.h"

#include <inttypes.h>
#include <j2kcuda/decoder.h>

enum {
    WIDTH = 8,
    HEIGHT = 4
};

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        (void)fputs("usage: region FILE REDUCE X Y\n", stderr);
        return 2;
    }
    size_t length;
    uint8_t *bytes = read_file(argv[1], &length);
    int32_t window[HEIGHT][WIDTH];
    const uint32_t first_channel = 0;

    j2kcuda_request request;
    j2kcuda_request_init(&request, bytes, length);
    request.reduce = number(argv[2]);
    request.region = (j2kcuda_region){number(argv[3]), number(argv[4]), WIDTH, HEIGHT};
    request.flags = J2KCUDA_UPSAMPLE;
    request.channels = &first_channel;
    request.channel_count = 1;
    request.sample_type = J2KCUDA_SAMPLE_I32;
    request.host_pixels = window;
    request.capacity = sizeof window;

    j2kcuda_decoder *decoder;
    j2kcuda_error error;
    const bool decoded = j2kcuda_decoder_create(NULL, &decoder, &error) == J2KCUDA_OK &&
                         j2kcuda_decoder_decode(decoder, &request, NULL, &error) == J2KCUDA_OK;
    j2kcuda_decoder_release(decoder);
    free(bytes);
    if (!decoded) {
        (void)fprintf(stderr, "%s: %s\n", argv[1], error.message);
        return EXIT_FAILURE;
    }
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            printf("%6" PRId32 "%s", window[y][x], x + 1 < WIDTH ? "" : "\n");
    return EXIT_SUCCESS;
}
