/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Reads a PNG file from standard input with libpng, and prints a line about it and then its samples. */
#include <png.h>
#include <stdlib.h>

static void print_header(png_structp png, png_infop info)
{
    png_color_8p significant = NULL;
    png_charp name = NULL;
    int compression = 0;
    png_bytep profile = NULL;
    png_uint_32 profile_length = 0;
    printf("%ux%u channels=%d bits=%d", png_get_image_width(png, info), png_get_image_height(png, info),
           png_get_channels(png, info), png_get_bit_depth(png, info));
    if (png_get_sBIT(png, info, &significant))
        printf(" significant=%d", significant->red);
    if (png_get_iCCP(png, info, &name, &compression, &profile, &profile_length))
        printf(" profile=");
    for (png_uint_32 i = 0; i < profile_length; i++)
        printf("%02x", profile[i]);
    putchar('\n');
}

int main(void)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    if (!info)
        return EXIT_FAILURE;
    png_init_io(png, stdin);
    png_read_png(png, info, PNG_TRANSFORM_IDENTITY, NULL); /* aborts on a bad file */
    print_header(png, info);

    const size_t size = png_get_bit_depth(png, info) / 8;
    for (png_uint_32 y = 0; y < png_get_image_height(png, info); y++) {
        png_const_bytep row = png_get_rows(png, info)[y];
        for (size_t i = 0; i < png_get_rowbytes(png, info); i += size)
            printf("%d\n", size == 1 ? row[i] : row[i] << 8 | row[i + 1]);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return EXIT_SUCCESS;
}
