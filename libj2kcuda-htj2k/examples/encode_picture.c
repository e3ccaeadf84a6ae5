/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Encodes interleaved 8-bit RGB samples, on the GPU if there is one, and writes a JPH file to standard
 * output. It is lossless unless a quality of 1 to 100 is given.
 *
 *     cc encode_picture.c $(pkg-config --cflags --libs j2kcuda-htj2k) && ./a.out rgb.raw 640 480 >picture.jph
 */
#include "read_file.h"

#include <j2kcuda/encoder.h>

static uint8_t *encode(const uint8_t *rgb, uint32_t width, uint32_t height, uint32_t quality, size_t *length,
                       j2kcuda_error *error)
{
    j2kcuda_encoder *encoder;
    j2kcuda_encoding encoding;
    j2kcuda_encoding_init(&encoding, width, height, 3, J2KCUDA_SAMPLE_U8);
    encoding.host_pixels = rgb; /* or set device_pixels */
    encoding.quality = quality; /* 0 is lossless */
    encoding.container = J2KCUDA_CONTAINER_JPH;
    size_t bound;
    if (j2kcuda_encoding_bound(&encoding, &bound, error) != J2KCUDA_OK ||
        j2kcuda_encoder_create(NULL, &encoder, error) != J2KCUDA_OK)
        return NULL;
    encoding.destination = malloc(bound);
    encoding.capacity = bound;
    const j2kcuda_status status = j2kcuda_encoder_encode(encoder, &encoding, NULL, length, error);
    j2kcuda_encoder_release(encoder);
    if (status != J2KCUDA_OK)
        free(encoding.destination);
    return status == J2KCUDA_OK ? encoding.destination : NULL;
}

static bool parse(const char *text, uint32_t *number)
{
    char *end;
    const unsigned long long value = strtoull(text, &end, 10);
    *number = (uint32_t)value;
    return *end == '\0' && value > 0 && value <= UINT32_MAX;
}

int main(int argc, char **argv)
{
    uint32_t width, height, quality = 0;
    if (argc < 4 || argc > 5 || !parse(argv[2], &width) || !parse(argv[3], &height) ||
        (argc == 5 && !parse(argv[4], &quality))) {
        (void)fputs("usage: encode_picture FILE WIDTH HEIGHT [QUALITY]\n", stderr);
        return 2;
    }
    size_t length;
    uint8_t *rgb = read_file(argv[1], &length);
    const bool is_whole = length % 3 == 0 && length / 3 == (uint64_t)width * height;
    j2kcuda_error error;
    uint8_t *file = is_whole ? encode(rgb, width, height, quality, &length, &error) : NULL;
    if (!file)
        (void)fprintf(stderr, "%s: %s\n", argv[1], is_whole ? error.message : "not RGB of that size");
    const bool written = file && fwrite(file, 1, length, stdout) == length && fflush(stdout) == 0;
    free(file);
    free(rgb);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
