/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "tiff_deflate.h"

#include <zlib.h>

enum {
    PIECE_BYTES = 1 << 16
};

uint64_t tiff_inflated_bytes(const struct tiff_input *file, uint64_t offset, uint64_t size, uint64_t most)
{
    const bool is_reversed = tiff_input_short(file, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    const uint64_t end = offset + size;
    uint8_t coded[PIECE_BYTES];
    uint8_t inflated[PIECE_BYTES];
    z_stream stream = {0};
    int status = inflateInit(&stream);
    while (status == Z_OK && stream.total_out <= most) {
        if (stream.avail_in == 0) {
            const size_t wanted = end - offset < sizeof coded ? (size_t)(end - offset) : sizeof coded;
            stream.next_in = coded;
            stream.avail_in = (uInt)input_peek(file->input, offset, coded, wanted);
            offset += stream.avail_in;
            if (is_reversed)
                TIFFReverseBits(coded, stream.avail_in);
        }
        stream.next_out = inflated;
        stream.avail_out = sizeof inflated;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    const uint64_t total = status == Z_STREAM_END && stream.total_out <= most ? stream.total_out : 0;
    (void)inflateEnd(&stream);
    return total;
}
