/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "tiff_input.h"

#include "report.h"

#include <stdio.h>

/* libtiff's handlers are global, and not every complaint comes with our pointer. */
static struct tiff_input *current;

static void note(const char *message, bool is_damage)
{
    if (!current->is_damaged)
        (void)snprintf(current->complaint, sizeof current->complaint, "%s", message);
    current->is_damaged |= is_damage;
}

/* Of what libtiff says about tags and then carries on from, only their loss matters. */
static void on_tag_complaint(const char *message)
{
    if (strstr(message, "IO error"))
        note(message, true);
    else if (strstr(message, "tag ignored") || strstr(message, "Bad value"))
        report(current->input->path, "warning: libtiff: %s", message);
}

static void on_error(const char *module, const char *format, va_list arguments)
{
    char message[sizeof current->complaint];
    (void)module;
    (void)vsnprintf(message, sizeof message, format, arguments);
    note(message, current->reads_pixels);
    if (!current->reads_pixels)
        on_tag_complaint(message);
}

/* These are about old or odd ways of writing sound pixels. */
static bool is_harmless(const char *module, const char *message)
{
    static const char *const phrases[] = {"Old-style LZW", "old-style JPEG", "progressive mode",
                                          "JPEG strip size exceeds", "Nonstandard tile"};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
        if (strstr(message, phrases[i]))
            return true;
    return module && strcmp(module, "OJPEGSubsamplingCorrect") == 0;
}

static void on_warning(const char *module, const char *format, va_list arguments)
{
    char message[sizeof current->complaint];
    (void)vsnprintf(message, sizeof message, format, arguments);
    if (!current->reads_pixels)
        on_tag_complaint(message);
    else if (!is_harmless(module, message))
        note(message, true);
}

static tmsize_t on_read(thandle_t handle, void *target, tmsize_t count)
{
    struct tiff_input *file = handle;
    const size_t done = count > 0 ? input_peek(file->input, file->offset, target, (size_t)count) : 0;
    file->offset += done;
    return (tmsize_t)done;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t count)
{
    (void)handle;
    (void)bytes;
    (void)count;
    return -1;
}

static toff_t on_size(thandle_t handle)
{
    const struct tiff_input *file = handle;
    return input_length(file->input);
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    struct tiff_input *file = handle;
    if (whence != SEEK_SET)
        offset += whence == SEEK_CUR ? file->offset : on_size(handle);
    file->offset = offset;
    return offset;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

bool tiff_input_open(struct tiff_input *file, const struct input *input)
{
    *file = (struct tiff_input){.input = input, .complaint = "libtiff finds no picture in it"};
    current = file;
    (void)TIFFSetErrorHandler(on_error);
    (void)TIFFSetWarningHandler(on_warning);
    file->tiff =
        TIFFClientOpen("TIFF", "rm", file, on_read, on_write, on_seek, on_close, on_size, NULL, NULL);
    return tiff_input_succeeded(file, file->tiff != NULL);
}

bool tiff_input_succeeded(const struct tiff_input *file, bool worked)
{
    return (worked && !file->is_damaged) ||
           FAIL(file->input->path, "the TIFF file is damaged, truncated or unsupported: %s", file->complaint);
}

uint16_t tiff_input_short(const struct tiff_input *file, uint32_t tag, uint16_t otherwise)
{
    uint16_t value = 0;
    return TIFFGetField(file->tiff, tag, &value) ? value : otherwise;
}

void tiff_input_close(struct tiff_input *file)
{
    if (file->tiff)
        TIFFClose(file->tiff);
    (void)TIFFSetErrorHandler(NULL);
    (void)TIFFSetWarningHandler(NULL);
    current = NULL;
}
