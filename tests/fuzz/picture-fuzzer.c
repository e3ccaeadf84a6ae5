/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The libFuzzer entry points for the command's picture readers. J2KCUDA_FUZZ_SEEDS is as in fuzzer.c. */
#include "fuzz/picture.h"
#include "support/tap.h"

#include <stdlib.h>
#include <string.h>

enum {
    PNG_SIGNATURE_BYTES = 8,
    CHUNK_FRAME_BYTES = 12 /* length, type and checksum */
};

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static uint32_t png_checksum(const uint8_t *bytes, size_t count)
{
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1) * UINT32_C(0xEDB88320);
    }
    return ~sum;
}

/* Mends a PNG's checksums, without which no change would get past libpng. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    (void)seed;
    const struct bytes file = {data, LLVMFuzzerMutate(data, size, most)};
    for (size_t at = PNG_SIGNATURE_BYTES;
         at + CHUNK_FRAME_BYTES <= file.size && memcmp(data, "\x89PNG", 4) == 0;) {
        const size_t length = bytes_get(file, at, 4);
        if (length > file.size - at - CHUNK_FRAME_BYTES)
            break;
        bytes_put(file, at + 8 + length, 4, png_checksum(data + at + 4, 4 + length));
        at += CHUNK_FRAME_BYTES + length;
    }
    return file.size;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *directory = getenv("J2KCUDA_FUZZ_SEEDS");
    if (directory && !bytes_write_seeds(directory, picture_seed))
        tap_bail_out("cannot write in %s", directory);
    silence_readers();
    tap_begin("fuzzing");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    (void)fuzz_picture(data, size);
    if (tap_failures())
        abort();
    return 0;
}
