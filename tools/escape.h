/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Prints bytes from files and their names so that they cannot pass for anything else: on standard output,
 * unless a stream is given.
 */
#ifndef J2KCUDA_TOOLS_ESCAPE_H
#define J2KCUDA_TOOLS_ESCAPE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* In quotes, with \xNN for each byte that is not printable ASCII. */
void print_quoted(const uint8_t *bytes, size_t length);

/* A file name, or text with one in it, with \xNN for each byte of a control character or of bad UTF-8. */
void print_name(FILE *stream, const char *name);

/* A JSON string from ISO 8859-15 text. */
void print_json_latin(const uint8_t *bytes, size_t length);

/* File names are any bytes, but JSON is Unicode: those that are not UTF-8 become U+FFFD. */
void print_json_string(const char *text);

#endif
