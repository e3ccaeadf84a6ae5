/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Decodes one image, on the GPU if there is one, and writes its interleaved samples to standard output.
 *
 *     cc one_image.c $(pkg-config --cflags --libs j2kcuda-htj2k) && ./a.out picture.jph >picture.raw
 */
#include "read_file.h"

#include <j2kcuda/decoder.h>
#include <stdlib.h>

static void *decode(const uint8_t *bytes, size_t length, j2kcuda_shape *shape, j2kcuda_error *error)
{
    j2kcuda_decoder *decoder;
    j2kcuda_request request;
    j2kcuda_request_init(&request, bytes, length);
    request.flags = J2KCUDA_RGB;
    j2kcuda_shape_init(shape);
    if (j2kcuda_request_measure(&request, shape, NULL, 0, error) != J2KCUDA_OK ||
        j2kcuda_decoder_create(NULL, &decoder, error) != J2KCUDA_OK)
        return NULL;
    request.host_pixels = malloc(shape->bytes); /* or set device_pixels */
    request.capacity = shape->bytes;
    const j2kcuda_status status = j2kcuda_decoder_decode(decoder, &request, NULL, error);
    j2kcuda_decoder_release(decoder);
    if (status != J2KCUDA_OK)
        free(request.host_pixels);
    return status == J2KCUDA_OK ? request.host_pixels : NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: one_image FILE\n", stderr);
        return 2;
    }
    size_t length;
    uint8_t *bytes = read_file(argv[1], &length);
    j2kcuda_shape shape;
    j2kcuda_error error;
    void *pixels = decode(bytes, length, &shape, &error);
    if (!pixels)
        (void)fprintf(stderr, "%s: %s\n", argv[1], error.message);
    const bool written =
        pixels && fwrite(pixels, 1, shape.bytes, stdout) == shape.bytes && fflush(stdout) == 0;
    free(pixels);
    free(bytes);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
