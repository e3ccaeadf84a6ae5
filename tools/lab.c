/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "lab.h"

#include "report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    TEMPERATURE_PREFIX = 0x4354, /* "CT", above 16 bits of kelvins */
    COLDEST_DAYLIGHT = 4000,
    HOTTEST_DAYLIGHT = 25000
};

/* A code is the name in ASCII. The whites are for the CIE 1931 observer. */
static const struct illuminant {
    uint32_t code;
    const char *name;
    struct chromaticity white;
} illuminants[] = {{J2KCUDA_ILLUMINANT_D50, "D50", {0.34570, 0.35854}},
                   {0x443635, "D65", {0.31271, 0.32902}},
                   {0x443735, "D75", {0.29902, 0.31485}},
                   {0x5341, "A", {0.44757, 0.40745}},
                   {0x5343, "C", {0.31006, 0.31616}},
                   {0x4632, "F2", {0.37208, 0.37529}},
                   {0x4637, "F7", {0.31292, 0.32933}},
                   {0x463131, "F11", {0.38052, 0.37713}}};

struct lab_axis lab_axis(const struct picture *picture, uint32_t channel)
{
    const j2kcuda_channel *samples = &picture->channels[channel];
    const double range = picture->info.lab_ranges[channel];
    const double zero = (double)picture->info.lab_offsets[channel] + channel_lift(samples);
    return (struct lab_axis){.lowest = -range * zero / (double)greatest_value(samples->depth),
                             .range = range};
}

static const struct illuminant *find_illuminant(uint32_t code)
{
    for (size_t i = 0; i < sizeof illuminants / sizeof *illuminants; i++)
        if (illuminants[i].code == code)
            return &illuminants[i];
    return NULL;
}

/* 0 unless the code gives a colour temperature. */
static uint32_t kelvins_of(uint32_t code)
{
    return code >> 16 == TEMPERATURE_PREFIX ? code & UINT16_MAX : 0;
}

/* The CIE's daylight locus. */
static struct chromaticity daylight(uint32_t kelvins)
{
    const double t = 1000.0 / kelvins;
    const double x = kelvins <= 7000 ? 0.244063 + t * (0.09911 + t * (2.9678 - t * 4.6070))
                                     : 0.237040 + t * (0.24748 + t * (1.9018 - t * 2.0064));
    return (struct chromaticity){x, -3 * x * x + 2.87 * x - 0.275};
}

struct chromaticity lab_white(const struct picture *picture)
{
    const uint32_t code = picture->info.lab_illuminant;
    const struct illuminant *named = find_illuminant(code);
    if (named)
        return named->white;
    if (kelvins_of(code) >= COLDEST_DAYLIGHT && kelvins_of(code) <= HOTTEST_DAYLIGHT)
        return daylight(kelvins_of(code));
    report(picture->name, "warning: CIELab's illuminant 0x%08" PRIX32 " is unknown, and is taken for D50",
           code);
    return illuminants[0].white;
}

void lab_name_illuminant(uint32_t code, char *name, size_t capacity)
{
    const struct illuminant *named = find_illuminant(code);
    if (named)
        (void)snprintf(name, capacity, "%s", named->name);
    else if (kelvins_of(code))
        (void)snprintf(name, capacity, "%" PRIu32 " K", kelvins_of(code));
    else
        (void)snprintf(name, capacity, "0x%08" PRIX32, code);
}
