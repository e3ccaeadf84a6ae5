/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* print-source FIXTURE [COMPONENT]: the samples that a fixture was made from, interleaved or of one
 * component. */
#include "fixtures/catalogue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    const struct picture *picture = &fixture_named(argv[1])->picture;
    const uint32_t first = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    const uint32_t end = argc > 2 ? first + 1 : picture->components;
    const struct plane plane = picture_plane(picture, first, 0);
    for (uint32_t y = 0; y < plane.height; y++)
        for (uint32_t x = 0; x < plane.width; x++)
            for (uint32_t c = first; c < end; c++)
                printf("%" PRId64 "\n", picture_sample(picture, c, x, y));
    return EXIT_SUCCESS;
}
