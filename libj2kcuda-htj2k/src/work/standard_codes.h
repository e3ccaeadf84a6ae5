/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The code tables of ITU-T T.814 Annex C and ITU-T T.800 Table C.2. */
#ifndef J2KCUDA_WORK_STANDARD_CODES_H
#define J2KCUDA_WORK_STANDARD_CODES_H

#include <stdint.h>

#define FIRST_ROW_CODES 444
#define LATER_ROWS_CODES 358
#define MQ_CODES 47

/*
 * A CxtVLC codeword, whose first bit is its lowest, and what it says about a quad. Masks have a bit a sample.
 */
struct quad_code {
    uint8_t context;
    uint8_t significant;           /* rho */
    uint8_t has_residual;          /* u_off */
    uint8_t implied, implied_ones; /* e_k and e_1: the top bits that MagSgn leaves out */
    uint8_t codeword, length;
};

struct mq_code {
    uint16_t estimate; /* Qe */
    uint8_t after_likely, after_unlikely;
    uint8_t swaps; /* whether the unlikely symbol becomes the likely one */
};

extern const struct quad_code j2kcuda_first_row_codes[FIRST_ROW_CODES];
extern const struct quad_code j2kcuda_later_rows_codes[LATER_ROWS_CODES];
extern const struct mq_code j2kcuda_mq_codes[MQ_CODES];

#endif
