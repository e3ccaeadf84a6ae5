/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "escape.h"

#include <inttypes.h>
#include <stdbool.h>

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

/* The length of the well-formed UTF-8 sequence at `text`, whose character goes to `code`; or 0. */
static size_t read_utf8(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    const size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    return *code >= least[length] && *code <= 0x10FFFF && (*code < 0xD800 || *code > 0xDFFF) ? length : 0;
}

/* C0, DEL and C1; and Unicode's line separators and direction overrides, which also rearrange a line. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start of `text` are whole characters that only show themselves. */
static size_t plain_length(const char *text)
{
    for (size_t plain = 0;;) {
        uint32_t code = 0;
        const size_t length = read_utf8(text + plain, &code);
        if (length == 0 || is_control(code))
            return plain;
        plain += length;
    }
}

void print_name(FILE *stream, const char *name)
{
    while (*name) {
        const size_t length = plain_length(name);
        (void)fwrite(name, 1, length, stream);
        name += length;
        if (*name)
            (void)fprintf(stream, "\\x%02x", (uint8_t)*name++);
    }
}

void print_json_string(const char *text)
{
    putchar('"');
    while (*text) {
        uint32_t code = 0;
        const size_t length = read_utf8(text, &code);
        if (length == 0 || is_control(code))
            printf("\\u%04" PRIx32, length ? code : 0xFFFDU);
        else
            printf("%s%.*s", code == '"' || code == '\\' ? "\\" : "", (int)length, text);
        text += length ? length : 1;
    }
    putchar('"');
}
