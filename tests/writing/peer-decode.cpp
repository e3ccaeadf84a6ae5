/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Usage: peer-decode openjph|openjpeg REDUCE -o OUT -i IN
 *
 * Writes each component in turn as native 32-bit numbers. The codecs' own commands cannot: they convert what
 * looks like YCC, and take only some counts, depths and signs of components. OpenJPH has only a C++
 * interface.
 */
#include <openjpeg.h>
#include <openjph/ojph_codestream.h>
#include <openjph/ojph_file.h>
#include <openjph/ojph_mem.h>
#include <openjph/ojph_params.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

using Planes = std::vector<std::vector<int32_t>>;

/* The library leaves clamping to its caller. */
static void append_row(ojph::codestream &stream, Planes &planes)
{
    ojph::ui32 c = 0;
    const ojph::line_buf *line = stream.pull(c);
    const ojph::param_siz siz = stream.access_siz();
    const int32_t range = 1 << siz.get_bit_depth(c);
    const int32_t lowest = siz.is_signed(c) ? -range / 2 : 0;
    for (ojph::ui32 x = 0; x < siz.get_recon_width(c); x++)
        planes[c].push_back(std::clamp(line->i32[x], lowest, lowest + range - 1));
}

static Planes decode_with_openjph(const char *name, uint32_t reduce)
{
    ojph::j2c_infile file;
    ojph::codestream stream;
    file.open(name);
    stream.read_headers(&file);
    stream.restrict_input_resolution(reduce, reduce);
    stream.set_planar(!stream.access_cod().is_using_color_transform());
    stream.create();
    Planes planes(stream.access_siz().get_num_components());
    for (ojph::ui32 c = 0; c < planes.size(); c++)
        for (ojph::ui32 y = 0; y < stream.access_siz().get_recon_height(c); y++)
            append_row(stream, planes);
    return planes;
}

static void print_message(const char *message, void *)
{
    std::fputs(message, stderr);
}

static Planes decode_with_openjpeg(const char *name, uint32_t reduce)
{
    const bool is_bare = std::ifstream(name).get() == 0xFF;
    opj_codec_t *codec = opj_create_decompress(is_bare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    opj_stream_t *stream = opj_stream_create_default_file_stream(name, OPJ_TRUE);
    opj_image_t *image = nullptr;
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.cp_reduce = reduce;
    opj_set_error_handler(codec, print_message, nullptr);
    if (!stream || !opj_setup_decoder(codec, &parameters) || !opj_read_header(stream, codec, &image) ||
        !opj_decode(codec, stream, image) || !opj_end_decompress(codec, stream))
        throw std::runtime_error("OpenJPEG refuses the file");
    Planes planes;
    for (const opj_image_comp_t *plane = image->comps; plane < image->comps + image->numcomps; plane++)
        planes.emplace_back(plane->data, plane->data + size_t{plane->w} * plane->h);
    return planes;
}

int main(int argc, char **argv)
{
    alarm(300); /* some files hang a codec, which must fail the test and not stall it */
    try {
        if (argc != 7)
            throw std::runtime_error("usage: peer-decode openjph|openjpeg REDUCE -o OUT -i IN");
        const auto decode = std::string(argv[1]) == "openjph" ? decode_with_openjph : decode_with_openjpeg;
        const Planes planes = decode(argv[6], static_cast<uint32_t>(std::stoul(argv[2])));
        std::ofstream output(argv[4], std::ios::binary);
        for (const std::vector<int32_t> &plane : planes)
            output.write(reinterpret_cast<const char *>(plane.data()), plane.size() * sizeof(int32_t));
        return output.flush() ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
