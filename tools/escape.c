/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "escape.h"

#include <stdbool.h>
#include <stdio.h>

/* Returns false, and prints nothing, unless `byte` is printable ASCII. */
static bool print_ascii(uint8_t byte)
{
    if (byte < ' ' || byte > '~')
        return false;
    if (byte == '"' || byte == '\\')
        putchar('\\');
    putchar(byte);
    return true;
}

void print_quoted(const uint8_t *bytes, size_t length)
{
    putchar('"');
    for (size_t i = 0; i < length; i++)
        if (!print_ascii(bytes[i]))
            printf("\\x%02x", bytes[i]);
    putchar('"');
}

static unsigned latin_to_unicode(uint8_t byte)
{
    static const uint16_t differences[][2] = {{0xA4, 0x20AC}, {0xA6, 0x160}, {0xA8, 0x161}, {0xB4, 0x17D},
                                              {0xB8, 0x17E},  {0xBC, 0x152}, {0xBD, 0x153}, {0xBE, 0x178}};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i][0] == byte)
            return differences[i][1];
    return byte;
}

void print_json_latin(const uint8_t *bytes, size_t length)
{
    putchar('"');
    for (size_t i = 0; i < length; i++)
        if (!print_ascii(bytes[i]))
            printf("\\u%04x", latin_to_unicode(bytes[i]));
    putchar('"');
}

/* The length of the well-formed UTF-8 sequence at `text`, or 0. */
static size_t utf8_length(const uint8_t *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xC0 || text[0] >= 0xF8)
        return 0;
    const size_t length = 2U + (text[0] >= 0xE0) + (text[0] >= 0xF0);
    uint32_t code = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

void print_json_string(const char *string)
{
    putchar('"');
    for (const uint8_t *text = (const uint8_t *)string; *text;) {
        const size_t length = utf8_length(text);
        if (length == 0 || *text < ' ')
            printf("\\u%04x", length ? *text : 0xFFFDU);
        else
            printf("%s%.*s", *text == '"' || *text == '\\' ? "\\" : "", (int)length, (const char *)text);
        text += length ? length : 1;
    }
    putchar('"');
}
