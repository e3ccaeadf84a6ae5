/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The bytes of an input file. */
#ifndef J2KCUDA_TOOLS_INPUT_H
#define J2KCUDA_TOOLS_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct input {
    uint8_t *bytes;
    size_t length;
    bool mapped; /* a large file is, so that a region reads only the pages that it needs */
};

/* Whether `path` stands for standard input or output. */
bool is_standard_stream(const char *path);

/* Reports a failure, after which `input` is empty. */
bool input_open(struct input *input, const char *path);

/* Accepts an empty input, and leaves one. */
void input_close(struct input *input);

#endif
