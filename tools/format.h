/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The file formats that the command writes. */
#ifndef J2KCUDA_TOOLS_FORMAT_H
#define J2KCUDA_TOOLS_FORMAT_H

#include "output.h"
#include "rows.h"

enum format_kind {
    FORMAT_PICTURE, /* what a viewer should show, interleaved */
    FORMAT_PLANES,  /* a file for each channel */
    FORMAT_RAW      /* the decoder's output as it is */
};

/* `accepts_*` and `write` report their failures. */
struct format {
    const char *name;
    enum format_kind kind;
    bool guesses_alpha; /* a lone channel after the colours is opacity, whatever the file says */
    /* Asked before a picture is decoded. Each is NULL if the format holds any. */
    bool (*accepts_shape)(const struct picture *picture);
    bool (*accepts_samples)(const struct picture *picture);
    /* Whether it takes this picture without a conversion to sRGB. NULL if it has only grey and RGB. */
    bool (*keeps_model)(const struct picture *picture);
    /* NULL if the command was built without the format's library. */
    bool (*write)(const struct picture *picture, const char *path, struct output *output);
};

/* The format with that name or extension, in any case; or NULL. */
const struct format *format_find(const char *name);

/* The test shared by formats of unsigned samples of at most 16 bits. */
bool format_accepts_integers(const struct picture *picture, const char *title);

extern const struct format format_pam;
extern const struct format format_pgx;
extern const struct format format_png;
extern const struct format format_pnm;
extern const struct format format_raw;
extern const struct format format_tiff;

#endif
