/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Choosing a new decoder's or encoder's backend. */
#include "api/decoder.h"
#include "api/self_check.h"
#include "api/sizes.h"

#define MOST_THREADS 1024U

static j2kcuda_status read_options(const j2kcuda_decoder_options *given, j2kcuda_decoder_options *options,
                                   j2kcuda_error *error)
{
    j2kcuda_decoder_options_init(options);
    if (given) {
        TRY(CHECK_SIZE(given, j2kcuda_decoder_options, max_packets, error));
        j2kcuda_sized_read(options, sizeof *options, given);
    }
    if ((uint32_t)options->backend > J2KCUDA_BACKEND_CPU)
        return FAIL(error, INVALID_ARGUMENT, "there is no backend %u", (uint32_t)options->backend);
    if (options->context && options->backend == J2KCUDA_BACKEND_CPU)
        return FAIL(error, INVALID_ARGUMENT, "the CPU backend takes no context");
    if (options->threads > MOST_THREADS)
        return FAIL(error, INVALID_ARGUMENT, "a decoder can have up to %u threads", MOST_THREADS);
    return J2KCUDA_OK;
}

struct product {
    const char *name;
    j2kcuda_status (*make)(const j2kcuda_decoder_options *options, j2kcuda_decoder **made,
                           j2kcuda_error *error);
    j2kcuda_status (*check)(j2kcuda_context *context, j2kcuda_error *error);
};

static j2kcuda_status make_on_gpu(const struct product *product, const j2kcuda_decoder_options *options,
                                  j2kcuda_decoder **decoder, j2kcuda_error *error)
{
    j2kcuda_decoder *made;
    TRY(product->make(options, &made, error));
    const j2kcuda_status status = product->check(j2kcuda_decoder_context(made), error);
    if (status == J2KCUDA_OK)
        *decoder = made;
    else
        j2kcuda_decoder_release(made);
    return status;
}

static j2kcuda_status create(const struct product *product, const j2kcuda_decoder_options *options,
                             j2kcuda_decoder **decoder, j2kcuda_error *error)
{
    j2kcuda_decoder_options own;
    j2kcuda_error own_error;
    error = error ? error : &own_error;
    *error = (j2kcuda_error){.status = J2KCUDA_OK};
    if (!decoder)
        return FAIL(error, INVALID_ARGUMENT, "there is nowhere to put the %s", product->name);
    *decoder = NULL;
    TRY(read_options(options, &own, error));
    if (own.backend != J2KCUDA_BACKEND_CPU) {
        const j2kcuda_status status = make_on_gpu(product, &own, decoder, error);
        if (status == J2KCUDA_OK || own.backend == J2KCUDA_BACKEND_CUDA ||
            !j2kcuda_error_may_fall_back(error))
            return status;
    }
    own.backend = J2KCUDA_BACKEND_CPU;
    return product->make(&own, decoder, error);
}

j2kcuda_status j2kcuda_decoder_create(const j2kcuda_decoder_options *options, j2kcuda_decoder **decoder,
                                      j2kcuda_error *error)
{
    return create(&(struct product){"decoder", j2kcuda_decoder_make, j2kcuda_self_check}, options, decoder,
                  error);
}

j2kcuda_status j2kcuda_encoder_create(const j2kcuda_encoder_options *options, j2kcuda_encoder **encoder,
                                      j2kcuda_error *error)
{
    j2kcuda_decoder *core = NULL;
    const j2kcuda_status status =
        create(&(struct product){"encoder", j2kcuda_encoder_make, j2kcuda_encoder_self_check}, options,
               encoder ? &core : NULL, error);
    if (encoder)
        *encoder = (j2kcuda_encoder *)core;
    return status;
}
