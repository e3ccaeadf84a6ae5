/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The kinds of input, told by their first bytes. */
#ifndef J2KCUDA_TOOLS_SIGNATURE_H
#define J2KCUDA_TOOLS_SIGNATURE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SIGNATURE_BYTES = 8
};

enum file_kind {
    FILE_UNKNOWN,
    FILE_CODESTREAM,
    FILE_BOXES, /* JP2, JPH and their kin */
    FILE_PNG,
    FILE_TIFF,
    FILE_PNM,
    FILE_PGX
};

/* The files that a command takes. */
struct file_choice {
    uint32_t kinds; /* a bit for each */
    const char *name;
};

extern const struct file_choice jpeg_2000_files;
extern const struct file_choice picture_files;
extern const struct file_choice all_files;

/* `start` has zeros after the end of a shorter file. */
enum file_kind signature_kind(const uint8_t start[SIGNATURE_BYTES]);

/* Whether a user would expect a file of this name to be taken. */
bool signature_is_expected(const struct file_choice *choice, const char *name);

#endif
