/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Batches that write files. Each gets room by a guess, and a second try if that is too little. */
#include "module.h"

#define HEADER_GUESS_BYTES 4096U

/* A row of the table that Encoder.encode() takes. */
struct picture {
    uint64_t address, width, height, layout, row_pitch, plane_pitch;
};

struct files {
    j2kcuda_encoder *encoder;
    j2kcuda_cu_stream stream;
    j2kcuda_encoding *encodings; /* one of the two is NULL */
    j2kcuda_transcoding *transcodings;
    size_t *lengths;
    struct results results;
};

static uint8_t **destination_of(const struct files *files, size_t i)
{
    return files->encodings ? &files->encodings[i].destination : &files->transcodings[i].destination;
}

/* Without memory the capacity is 0, so the file fails as too long for it. */
static bool give_room(const struct files *files, size_t i, size_t bytes)
{
    uint8_t **destination = destination_of(files, i);
    free(*destination);
    *destination = malloc(bytes);
    *(files->encodings ? &files->encodings[i].capacity : &files->transcodings[i].capacity) =
        *destination ? bytes : 0U;
    return *destination;
}

static bool write_files(struct files *files, j2kcuda_error *error)
{
    struct results *results = &files->results;
    j2kcuda_batch *batch;
    const j2kcuda_status submitted =
        files->encodings ? j2kcuda_encoder_submit(files->encoder, files->encodings, results->count,
                                                  files->stream, files->lengths, &batch, error)
                         : j2kcuda_encoder_submit_transcodings(files->encoder, files->transcodings,
                                                               results->count, files->lengths, &batch, error);
    if (!results_finish(results, submitted, batch, error))
        return false;
    for (size_t i = 0; i < results->count; i++) {
        j2kcuda_error *own = &results->errors[i];
        if (results->statuses[i] != J2KCUDA_ERROR_OUTPUT_TOO_SMALL)
            continue;
        size_t bound; /* a size limit is reported as the length, and may be far more than any file takes */
        if (files->encodings && j2kcuda_encoding_bound(&files->encodings[i], &bound, NULL) == J2KCUDA_OK &&
            bound < files->lengths[i] && files->lengths[i] == files->encodings[i].size_limit)
            files->lengths[i] = bound;
        if (!give_room(files, i, files->lengths[i]))
            results->statuses[i] = j2kcuda_error_set(own, J2KCUDA_ERROR_HOST_NOMEM, "out of host memory");
        else if (files->encodings)
            results->statuses[i] = j2kcuda_encoder_encode(files->encoder, &files->encodings[i], files->stream,
                                                          &files->lengths[i], own);
        else
            results->statuses[i] =
                j2kcuda_encoder_transcode(files->encoder, &files->transcodings[i], &files->lengths[i], own);
    }
    return true;
}

/* Each file's room is freed as it becomes bytes, so that the batch is not held twice. */
static PyObject *collect_files(const struct files *files)
{
    PyObject *list = PyList_New((Py_ssize_t)files->results.count);
    for (size_t i = 0; list && i < files->results.count; i++) {
        uint8_t **bytes = destination_of(files, i);
        const size_t length = files->results.statuses[i] == J2KCUDA_OK ? files->lengths[i] : 0U;
        PyObject *file = PyBytes_FromStringAndSize((const char *)*bytes, (Py_ssize_t)length);
        if (!file || PyList_SetItem(list, (Py_ssize_t)i, file) != 0)
            Py_CLEAR(list);
        free(*bytes);
        *bytes = NULL;
    }
    return list ? Py_BuildValue("NN", list, results_to_dict(&files->results)) : NULL;
}

/* Takes over the array of encodings or transcodings, in which only the capacity says what room to give. */
static PyObject *run_files(struct files *files, size_t count)
{
    PyObject *answer = NULL;
    j2kcuda_error error;
    files->lengths = calloc(count + 1U, sizeof *files->lengths);
    if (results_init(&files->results, count) && (files->lengths || PyErr_NoMemory())) {
        PyThreadState *thread = PyEval_SaveThread();
        for (size_t i = 0; i < count; i++)
            (void)give_room(
                files, i, files->encodings ? files->encodings[i].capacity : files->transcodings[i].capacity);
        const bool has_results = write_files(files, &error);
        PyEval_RestoreThread(thread);
        answer = has_results ? collect_files(files) : raise_error(&error);
    }
    for (size_t i = 0; i < count; i++)
        free(*destination_of(files, i));
    free(files->encodings);
    free(files->transcodings);
    free(files->lengths);
    results_free(&files->results);
    return answer;
}

/* A row of the setting `channels`. */
struct channel_row {
    uint32_t depth, is_signed, is_float, step_x, step_y, role, colour;
};

static j2kcuda_channel *read_channels(const struct channel_row *rows, size_t count)
{
    j2kcuda_channel *channels = calloc(count + 1U, sizeof *channels);
    for (size_t i = 0; channels && i < count; i++)
        channels[i] = (j2kcuda_channel){.depth = rows[i].depth,
                                        .is_signed = rows[i].is_signed,
                                        .is_float = rows[i].is_float,
                                        .step_x = rows[i].step_x,
                                        .step_y = rows[i].step_y,
                                        .role = (j2kcuda_role)rows[i].role,
                                        .colour = rows[i].colour};
    return channels;
}

/* Gives the model channels, which the caller frees. */
static bool read_encoding(PyObject *settings, j2kcuda_encoding *model, int *meets_dicom_rpcl)
{
    static char *names[] = {"sample_type",  "channels",   "origin_x",    "origin_y",       "quality",
                            "step",         "size_limit", "transform",   "levels",         "block_width",
                            "block_height", "tile_width", "tile_height", "precinct_width", "precinct_height",
                            "progression",  "flags",      "container",   "colour_space",   "icc_profile",
                            "dicom_rpcl",   NULL};
    const struct channel_row *rows;
    Py_ssize_t row_bytes;
    j2kcuda_encoding_init(model, 0, 0, 0, J2KCUDA_SAMPLE_U8);
    PyObject *none = PyTuple_New(0);
    const bool is_read =
        none && PyArg_ParseTupleAndKeywords(
                    none, settings, "Iy#|IIIfkIIIIIIIIIIIIz#p", names, &model->sample_type, &rows, &row_bytes,
                    &model->origin_x, &model->origin_y, &model->quality, &model->step, &model->size_limit,
                    &model->transform, &model->levels, &model->block_width, &model->block_height,
                    &model->tile_width, &model->tile_height, &model->precinct_width, &model->precinct_height,
                    &model->progression, &model->flags, &model->container, &model->colour_space,
                    &model->icc_profile, &model->icc_profile_length, meets_dicom_rpcl);
    Py_XDECREF(none);
    if (!is_read)
        return false;
    model->channel_count = (uint32_t)((size_t)row_bytes / sizeof *rows);
    model->channels = read_channels(rows, model->channel_count);
    return model->channels || PyErr_NoMemory();
}

/* Noise grows by a little, and nothing else is larger than its pixels. Untouched room costs nothing. */
static size_t guess_length(const j2kcuda_encoding *encoding)
{
    const bool has_bytes =
        encoding->sample_type == J2KCUDA_SAMPLE_U8 || encoding->sample_type == J2KCUDA_SAMPLE_I8;
    const double samples = (double)encoding->width * encoding->height * encoding->channel_count;
    const double guess =
        samples * (has_bytes ? 1.25 : 2.5) + (double)encoding->icc_profile_length + HEADER_GUESS_BYTES;
    if (encoding->size_limit > 0 && (double)encoding->size_limit < 2 * guess)
        return (size_t)encoding->size_limit;
    return guess < 0x1p60 ? (size_t)guess : 1U;
}

static j2kcuda_encoding encoding_of(j2kcuda_encoding encoding, const struct picture *picture,
                                    bool is_on_device, bool meets_dicom_rpcl)
{
    encoding.width = picture->width > UINT32_MAX ? UINT32_MAX : (uint32_t)picture->width;
    encoding.height = picture->height > UINT32_MAX ? UINT32_MAX : (uint32_t)picture->height;
    encoding.device_pixels = is_on_device ? picture->address : 0U;
    encoding.host_pixels = is_on_device ? NULL : (const void *)(uintptr_t)picture->address;
    encoding.layout = (j2kcuda_layout)picture->layout;
    encoding.row_pitch = (size_t)picture->row_pitch;
    encoding.plane_pitch = (size_t)picture->plane_pitch;
    if (meets_dicom_rpcl)
        j2kcuda_encoding_set_dicom_rpcl(&encoding);
    encoding.capacity = guess_length(&encoding);
    return encoding;
}

PyObject *encode_pictures(j2kcuda_encoder *encoder, const Py_buffer *pictures, PyObject *settings,
                          const j2kcuda_stream *stream)
{
    const size_t count = (size_t)pictures->len / sizeof(struct picture);
    j2kcuda_encoding model;
    int meets_dicom_rpcl = 0;
    if (!read_encoding(settings, &model, &meets_dicom_rpcl))
        return NULL;
    struct files files = {.encoder = encoder,
                          .stream = j2kcuda_stream_handle(stream),
                          .encodings = calloc(count + 1U, sizeof model)};
    for (size_t i = 0; files.encodings && i < count; i++)
        files.encodings[i] =
            encoding_of(model, (const struct picture *)pictures->buf + i, stream, meets_dicom_rpcl);
    PyObject *answer = files.encodings ? run_files(&files, count) : PyErr_NoMemory();
    free((void *)model.channels);
    return answer;
}

static bool read_transcoding(PyObject *settings, j2kcuda_transcoding *model)
{
    static char *names[] = {"boxes", "is_strict", "progression", "flags", NULL};
    int is_strict = 0, progression = -1;
    j2kcuda_transcoding_init(model, NULL, 0);
    PyObject *none = PyTuple_New(0);
    const bool is_read = none && PyArg_ParseTupleAndKeywords(none, settings, "|IpiI", names, &model->boxes,
                                                             &is_strict, &progression, &model->flags);
    Py_XDECREF(none);
    model->is_strict = is_strict;
    model->sets_progression = progression >= 0;
    model->progression = (j2kcuda_progression)(progression >= 0 ? progression : 0);
    return is_read;
}

static PyObject *transcode_views(j2kcuda_encoder *encoder, const Py_buffer *views, size_t count,
                                 const j2kcuda_transcoding *model)
{
    struct files files = {.encoder = encoder, .transcodings = calloc(count + 1U, sizeof *model)};
    for (size_t i = 0; files.transcodings && i < count; i++) {
        j2kcuda_transcoding *transcoding = &files.transcodings[i];
        *transcoding = *model;
        transcoding->bytes = views[i].buf;
        transcoding->length = (size_t)views[i].len;
        transcoding->capacity = transcoding->length + transcoding->length / 2U + HEADER_GUESS_BYTES;
    }
    return files.transcodings ? run_files(&files, count) : PyErr_NoMemory();
}

PyObject *transcode_items(j2kcuda_encoder *encoder, PyObject *items, PyObject *settings)
{
    j2kcuda_transcoding model;
    PyObject *tuple = read_transcoding(settings, &model) ? PySequence_Tuple(items) : NULL;
    if (!tuple)
        return NULL;
    const Py_ssize_t count = PyTuple_Size(tuple);
    Py_buffer *views = calloc((size_t)count + 1U, sizeof *views);
    Py_ssize_t taken = 0;
    while (views && taken < count &&
           PyObject_GetBuffer(PyTuple_GetItem(tuple, taken), &views[taken], PyBUF_SIMPLE) == 0)
        taken++;
    PyObject *answer = !views           ? PyErr_NoMemory()
                       : taken == count ? transcode_views(encoder, views, (size_t)count, &model)
                                        : NULL;
    while (taken > 0)
        PyBuffer_Release(&views[--taken]);
    free(views);
    Py_DECREF(tuple);
    return answer;
}
