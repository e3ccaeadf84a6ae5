/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "cursor.h"

#include "losses.h"

#include <ctype.h>

int cursor_peek(struct cursor *cursor)
{
    if (cursor->offset - cursor->buffer_offset >= cursor->buffer_length) {
        cursor->buffer_offset = cursor->offset;
        cursor->buffer_length =
            input_peek(cursor->input, cursor->offset, cursor->buffer, sizeof cursor->buffer);
    }
    return cursor->buffer_length ? cursor->buffer[cursor->offset - cursor->buffer_offset] : EOF;
}

bool cursor_take(struct cursor *cursor, int character)
{
    const bool is_next = cursor_peek(cursor) == character;
    cursor->offset += is_next;
    return is_next;
}

void cursor_skip_line(struct cursor *cursor)
{
    for (int next = cursor_peek(cursor); next != EOF && next != '\n' && next != '\r';
         next = cursor_peek(cursor))
        cursor->offset++;
}

int cursor_skip_space(struct cursor *cursor)
{
    for (;;) {
        const int next = cursor_peek(cursor);
        if (next == '#')
            cursor_skip_line(cursor);
        else if (isspace(next))
            cursor->offset++;
        else
            return next;
    }
}

bool cursor_number(struct cursor *cursor, uint32_t *number)
{
    int next = cursor_skip_space(cursor);
    if (!isdigit(next))
        return false;
    uint64_t value = 0;
    for (; isdigit(next) && value <= UINT32_MAX; next = cursor_peek(cursor)) {
        value = 10 * value + (uint64_t)(next - '0');
        cursor->offset++;
    }
    *number = (uint32_t)value;
    return value <= UINT32_MAX;
}

void cursor_word(struct cursor *cursor, char *word, size_t capacity)
{
    size_t length = 0;
    for (int next = cursor_skip_space(cursor); next != EOF && !isspace(next); next = cursor_peek(cursor)) {
        if (length + 1 < capacity)
            word[length++] = (char)next;
        cursor->offset++;
    }
    word[length] = '\0';
}

bool cursor_end_header(struct cursor *cursor, uint64_t data_bytes)
{
    if (cursor_peek(cursor) == '#')
        cursor_skip_line(cursor);
    const int end = cursor_peek(cursor);
    if (!isspace(end))
        return false;
    cursor->offset++;
    /* The formats allow one character. A line feed after it is a sample unless the file's length says not. */
    const uint64_t rest = input_length(cursor->input) - cursor->offset;
    if (end == '\r' ? rest > data_bytes : end != '\n' && rest == data_bytes + 1)
        (void)cursor_take(cursor, '\n');
    return true;
}

uint32_t cursor_rest(struct cursor *cursor)
{
    if (cursor_skip_space(cursor) == EOF)
        return LOSS_NONE;
    uint8_t start[SIGNATURE_BYTES] = {0};
    (void)input_peek(cursor->input, cursor->offset, start, sizeof start);
    return signature_kind(start) == FILE_UNKNOWN ? LOSS_TRAILING_BYTES : LOSS_PICTURES;
}
