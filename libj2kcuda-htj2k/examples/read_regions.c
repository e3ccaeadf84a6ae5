/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Opens a large file once, and decodes small regions of it through a read function. Prints the mean of each
 * region's first channel, and how much of the file has been read so far.
 *
 *     cc read_regions.c $(pkg-config --cflags --libs j2kcuda-htj2k) && ./a.out slide.jph X Y [X Y]...
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <j2kcuda/decoder.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SIDE = 16,
    SAMPLES = SIDE * SIDE
};

/* Several threads may call this at once, which pread() allows. A short count fails the request. */
static int64_t read_range(void *user, uint64_t offset, uint8_t *target, size_t length)
{
    const ssize_t count = pread(*(const int *)user, target, length, (off_t)offset);
    return count < 0 ? -errno : count;
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static bool print_region(j2kcuda_decoder *decoder, j2kcuda_image *image, uint32_t x, uint32_t y,
                         j2kcuda_error *error)
{
    float samples[SAMPLES];
    const uint32_t first_channel = 0;
    j2kcuda_request request;
    j2kcuda_request_init_image(&request, image);
    request.region = (j2kcuda_region){x, y, SIDE, SIDE};
    request.flags = J2KCUDA_UPSAMPLE;
    request.channels = &first_channel;
    request.channel_count = 1;
    request.sample_type = J2KCUDA_SAMPLE_F32;
    request.host_pixels = samples;
    request.capacity = sizeof samples;

    j2kcuda_image_stats stats;
    j2kcuda_image_stats_init(&stats);
    if (j2kcuda_decoder_decode(decoder, &request, NULL, error) != J2KCUDA_OK ||
        j2kcuda_image_inspect(image, &stats, error) != J2KCUDA_OK)
        return false;
    double sum = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        sum += (double)samples[i];
    printf("%" PRIu32 ",%" PRIu32 ": mean %.3f, after %" PRIu64 " bytes in %" PRIu64 " reads\n", x, y,
           sum / SAMPLES, stats.bytes_read, stats.reads);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc % 2 != 0) {
        (void)fputs("usage: read_regions FILE X Y [X Y]...\n", stderr);
        return 2;
    }
    int file = open(argv[1], O_RDONLY);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    j2kcuda_image_options options;
    j2kcuda_image_options_init(&options);
    options.read = read_range;
    options.user = &file;
    options.length = (uint64_t)status.st_size;

    j2kcuda_image *image = NULL;
    j2kcuda_decoder *decoder = NULL;
    j2kcuda_error error;
    bool ok = j2kcuda_image_open(&options, &image, &error) == J2KCUDA_OK &&
              j2kcuda_decoder_create(NULL, &decoder, &error) == J2KCUDA_OK;
    for (int i = 2; ok && i < argc; i += 2)
        ok = print_region(decoder, image, number(argv[i]), number(argv[i + 1]), &error);
    if (!ok)
        (void)fprintf(stderr, "%s: %s\n", argv[1], error.message);
    j2kcuda_decoder_release(decoder);
    j2kcuda_image_release(image);
    (void)close(file);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
