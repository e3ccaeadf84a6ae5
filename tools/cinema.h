/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The X'Y'Z' of digital cinema: linear XYZ is CINEMA_PEAK * level^CINEMA_GAMMA, and reference white has Y
 * = 1. */
#ifndef J2KCUDA_TOOLS_CINEMA_H
#define J2KCUDA_TOOLS_CINEMA_H

#define CINEMA_NAME "Digital cinema X'Y'Z'"
#define CINEMA_PEAK (52.37 / 48)
#define CINEMA_GAMMA 2.6

#endif
