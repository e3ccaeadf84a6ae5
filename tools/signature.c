/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "signature.h"

#include "names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const struct file_choice jpeg_2000_files = {1U << FILE_CODESTREAM | 1U << FILE_BOXES, "JPEG 2000"};
const struct file_choice picture_files = {~(1U << FILE_UNKNOWN), "PNG, TIFF, PNM, PGX or JPEG 2000"};
const struct file_choice all_files = {UINT32_MAX, "raw"};

enum file_kind signature_kind(const uint8_t start[SIGNATURE_BYTES])
{
    static const struct {
        const char *bytes;
        uint32_t length;
        enum file_kind kind;
    } signatures[] = {{"\xFF\x4F\xFF\x51", 4, FILE_CODESTREAM},
                      {"\0\0\0\x0CjP  ", 8, FILE_BOXES},
                      {"\x89PNG", 4, FILE_PNG},
                      {"II*\0", 4, FILE_TIFF},
                      {"MM\0*", 4, FILE_TIFF},
                      {"II+\0", 4, FILE_TIFF},
                      {"MM\0+", 4, FILE_TIFF}};
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (memcmp(start, signatures[i].bytes, signatures[i].length) == 0)
            return signatures[i].kind;
    if (start[0] != 'P' || !(isspace(start[2]) || start[2] == '#'))
        return FILE_UNKNOWN;
    if (start[1] == 'G')
        return FILE_PGX;
    return start[1] && strchr("1234567Ff", start[1]) ? FILE_PNM : FILE_UNKNOWN;
}

static bool is_among(const char *extension, const char *const *list)
{
    while (*list && strcasecmp(extension, *list) != 0)
        list++;
    return *list != NULL;
}

bool signature_is_expected(const struct file_choice *choice, const char *name)
{
    static const char *const coded[] = {".j2c", ".j2k", ".jhc", ".jp2", ".jpc", ".jpf", ".jph", ".jpx", NULL};
    /* With those that no reader takes, since they too would be missed. */
    static const char *const pictures[] = {".avif", ".bmp", ".dcm", ".exr", ".gif",  ".heic", ".jpeg",
                                           ".jpg",  ".jxl", ".pam", ".pbm", ".pgm",  ".pgx",  ".png",
                                           ".pnm",  ".ppm", ".raw", ".tif", ".tiff", ".webp", NULL};
    const char *extension = name_extension(name);
    return is_among(extension, coded) || (choice != &jpeg_2000_files && is_among(extension, pictures));
}
