/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "encoder/mq_encoder.h"

#include "work/standard_codes.h"

enum {
    HALF = 0x8000,
    CARRY_BIT = 27
};

struct mq_encoder mq_begin(uint8_t *bytes)
{
    return (struct mq_encoder){
        .interval = HALF,
        .shifts_left = 12,
        .bytes = bytes,
        .states = {[SIGNIFICANCE_CONTEXT] = 4, [RUN_CONTEXT] = 3, [UNIFORM_CONTEXT] = 46}};
}

static bool ends_in_ones(const struct mq_encoder *encoder)
{
    return encoder->length && encoder->bytes[encoder->length - 1] == 0xFF;
}

static void put_byte(struct mq_encoder *encoder)
{
    if (encoder->code >> CARRY_BIT && !ends_in_ones(encoder)) {
        encoder->bytes[encoder->length - 1]++;
        encoder->code -= 1U << CARRY_BIT;
    }
    encoder->shifts_left = ends_in_ones(encoder) ? 7 : 8;
    encoder->bytes[encoder->length++] = (uint8_t)(encoder->code >> (CARRY_BIT - encoder->shifts_left));
    encoder->code %= 1U << (CARRY_BIT - encoder->shifts_left);
}

void mq_put(struct mq_encoder *encoder, uint32_t context, bool symbol)
{
    const struct mq_code *state = &j2kcuda_mq_codes[encoder->states[context]];
    const bool is_likely = symbol == encoder->likely[context];
    encoder->interval -= state->estimate;
    if (is_likely == (encoder->interval >= state->estimate))
        encoder->code += state->estimate;
    else
        encoder->interval = state->estimate;
    if (encoder->interval >= HALF)
        return;
    encoder->states[context] = is_likely ? state->after_likely : state->after_unlikely;
    encoder->likely[context] ^= !is_likely && state->swaps;
    for (; encoder->interval < HALF; encoder->interval *= 2) {
        encoder->code *= 2;
        if (--encoder->shifts_left == 0)
            put_byte(encoder);
    }
}

uint32_t mq_end(struct mq_encoder *encoder)
{
    const uint32_t limit = encoder->code + encoder->interval;
    encoder->code |= 0xFFFF;
    encoder->code -= encoder->code >= limit ? HALF : 0;
    for (int i = 0; i < 2; i++) {
        encoder->code <<= encoder->shifts_left;
        put_byte(encoder);
    }
    return encoder->length - ends_in_ones(encoder);
}
