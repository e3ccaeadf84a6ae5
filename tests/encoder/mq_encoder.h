/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The MQ encoder of ITU-T T.800 Annex C. */
#ifndef J2KCUDA_TESTS_MQ_ENCODER_H
#define J2KCUDA_TESTS_MQ_ENCODER_H

#include <stdbool.h>
#include <stdint.h>

/* The first context of each kind. */
enum mq_context {
    SIGNIFICANCE_CONTEXT = 0,
    SIGN_CONTEXT = 9,
    REFINEMENT_CONTEXT = 14,
    RUN_CONTEXT = 17,
    UNIFORM_CONTEXT,
    MQ_CONTEXTS
};

struct mq_encoder {
    uint32_t interval, code, shifts_left;
    uint8_t *bytes;
    uint32_t length;
    uint8_t states[MQ_CONTEXTS];
    bool likely[MQ_CONTEXTS];
};

struct mq_encoder mq_begin(uint8_t *bytes);
void mq_put(struct mq_encoder *encoder, uint32_t context, bool symbol);

/* Returns the segment's length. */
uint32_t mq_end(struct mq_encoder *encoder);

#endif
