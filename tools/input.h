/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* An input file: all its bytes in memory, or an image that reads what it needs. Failures are reported. */
#ifndef J2KCUDA_TOOLS_INPUT_H
#define J2KCUDA_TOOLS_INPUT_H

#include "signature.h"

#include <j2kcuda/image.h>

/* It must not move while it has an image. */
struct input {
    const char *path;
    uint8_t *bytes; /* all of the file, unless it is large */
    size_t length;  /* of `bytes` */

    /* A large file stays open. It is never mapped, since it would raise SIGBUS by shrinking. */
    bool is_large;
    int file;
    uint64_t file_length;

    bool ignore_length_markers; /* for images that are opened from now on */
    j2kcuda_image *image;
};

/* Whether `path` stands for standard input or output. */
bool is_standard_stream(const char *path);

/* Reads all of a file, whatever its size. Call input_close() either way. */
bool input_read(struct input *input, const char *path);

/* The same, except that a large regular file is only opened. */
bool input_open(struct input *input, const char *path);

/* Sets `image`, in place of any earlier one, with this bound on its memory. Reports nothing. */
j2kcuda_status input_open_image(struct input *input, uint64_t memory_bytes, j2kcuda_error *error);

/* Copies bytes from the file. Returns how many there were, and reports nothing. */
size_t input_peek(const struct input *input, uint64_t offset, uint8_t *target, size_t length);

/* The same for bytes that must be there. Reports a failure. */
bool input_copy(const struct input *input, uint64_t offset, uint8_t *target, size_t length);

uint64_t input_length(const struct input *input);
enum file_kind input_kind(const struct input *input);

/* Like succeeded(), for a call that may have read the input. */
bool input_succeeded(const struct input *input, j2kcuda_status status, const j2kcuda_error *error);

/* Accepts a zeroed input, and leaves one. */
void input_close(struct input *input);

#endif
