/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Turns a JPEG 2000 file into HTJ2K with the same samples, on the GPU if there is one, and writes that to
 * standard output.
 *
 *     cc transcode_file.c $(pkg-config --cflags --libs j2kcuda-htj2k) && ./a.out scan.jp2 >scan.jph
 */
#include "read_file.h"

#include <j2kcuda/encoder.h>

static uint8_t *transcode(const uint8_t *bytes, size_t length, size_t *new_length, j2kcuda_error *error)
{
    j2kcuda_encoder *encoder;
    if (j2kcuda_encoder_create(NULL, &encoder, error) != J2KCUDA_OK)
        return NULL;
    j2kcuda_transcoding transcoding;
    j2kcuda_transcoding_init(&transcoding, bytes, length);
    transcoding.flags = J2KCUDA_WRITE_TLM;

    /* Most files fit this guess. One that does not is told its true length. */
    *new_length = length + length / 4;
    j2kcuda_status status = J2KCUDA_ERROR_OUTPUT_TOO_SMALL;
    for (int tries = 0; tries < 2 && status == J2KCUDA_ERROR_OUTPUT_TOO_SMALL; tries++) {
        free(transcoding.destination);
        transcoding.capacity = *new_length;
        transcoding.destination = malloc(transcoding.capacity);
        status = j2kcuda_encoder_transcode(encoder, &transcoding, new_length, error);
    }
    j2kcuda_encoder_release(encoder);
    if (status != J2KCUDA_OK)
        free(transcoding.destination);
    return status == J2KCUDA_OK ? transcoding.destination : NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: transcode_file FILE\n", stderr);
        return 2;
    }
    size_t length;
    uint8_t *bytes = read_file(argv[1], &length);
    j2kcuda_error error;
    uint8_t *file = transcode(bytes, length, &length, &error);
    if (!file)
        (void)fprintf(stderr, "%s: %s\n", argv[1], error.message);
    const bool written = file && fwrite(file, 1, length, stdout) == length && fflush(stdout) == 0;
    free(file);
    free(bytes);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
