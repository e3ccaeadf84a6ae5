/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Reads the text of PNM and PGX files, a character at a time. It reports nothing. */
#ifndef J2KCUDA_TOOLS_CURSOR_H
#define J2KCUDA_TOOLS_CURSOR_H

#include "input.h"

#include <stdio.h>

/* Starts zeroed but for the first two. `offset` may be changed at any time. */
struct cursor {
    const struct input *input;
    uint64_t offset;

    uint64_t buffer_offset;
    size_t buffer_length;
    uint8_t buffer[4096];
};

/* The character at `offset`, or EOF. */
int cursor_peek(struct cursor *cursor);

/* Steps over the next character if it is that one. */
bool cursor_take(struct cursor *cursor, int character);

/* Steps up to the next line break. */
void cursor_skip_line(struct cursor *cursor);

/* Steps over white space and comments, and peeks. */
int cursor_skip_space(struct cursor *cursor);

/* These two skip space first. A word is cut short to fit, and is empty at the end of the file. */
bool cursor_number(struct cursor *cursor, uint32_t *number);
void cursor_word(struct cursor *cursor, char *word, size_t capacity);

/* Steps over the white space that ends a header, which `data_bytes` should follow. */
bool cursor_end_header(struct cursor *cursor, uint64_t data_bytes);

/* The losses for whatever follows a picture. */
uint32_t cursor_rest(struct cursor *cursor);

#endif
