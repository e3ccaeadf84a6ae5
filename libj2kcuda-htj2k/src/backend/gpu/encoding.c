/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "backend/gpu/encoding.h"

j2kcuda_status j2kcuda_load_encoding_kernels(j2kcuda_context *context, struct encoding_kernels *kernels,
                                             j2kcuda_error *error)
{
    TRY(j2kcuda_load_embedded_kernel(context, "j2kcuda_analyse_pixels", &kernels->analyse_pixels, error));
    TRY(j2kcuda_load_embedded_kernel(context, "j2kcuda_analyse_level", &kernels->analyse_level, error));
    return j2kcuda_load_embedded_kernel(context, "j2kcuda_encode_blocks", &kernels->encode_blocks, error);
}

j2kcuda_status j2kcuda_queue_analysis(j2kcuda_submission *submission, const struct encoding_kernels *kernels,
                                      const struct piece *piece, j2kcuda_error *error)
{
    for (uint32_t level = 0; level < PIXEL_STAGES; level++) {
        struct pixel_launch arguments = j2kcuda_piece_pixel_launch(piece, level);
        TRY(j2kcuda_queue_kernel(submission, level == 0 ? kernels->analyse_pixels : kernels->analyse_level,
                                 divide_up(arguments.unit_count, ANALYSIS_KERNEL_WARPS),
                                 ANALYSIS_KERNEL_THREADS, &arguments, error));
    }
    return J2KCUDA_OK;
}

j2kcuda_status j2kcuda_queue_coding(j2kcuda_submission *submission, const struct encoding_kernels *kernels,
                                    j2kcuda_buffer *tables, const struct piece *piece, j2kcuda_error *error)
{
    struct coding_launch arguments = j2kcuda_piece_coding_launch(piece);
    arguments.tables = j2kcuda_buffer_address(tables);
    TRY(j2kcuda_submission_hold(submission, tables, error));
    return j2kcuda_queue_kernel(submission, kernels->encode_blocks, arguments.grids.block_count,
                                CODING_KERNEL_THREADS, &arguments, error);
}
