/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The libraries' records as dicts, whose keys are their fields' names. */
#include "module.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FIELD(record, name)                                                                                  \
    {                                                                                                        \
#name, (record)->name                                                                                \
    }

struct field {
    const char *name;
    uint64_t value;
};

/* Takes `value` over, and after a failure clears the dict. */
static void set_item(PyObject **dict, const char *name, PyObject *value)
{
    if (*dict && (!value || PyDict_SetItemString(*dict, name, value) != 0))
        Py_CLEAR(*dict);
    Py_XDECREF(value);
}

/* The same for a list. */
static void append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) != 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *describe(const struct field *fields, size_t count)
{
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < count; i++)
        set_item(&dict, fields[i].name, PyLong_FromUnsignedLongLong(fields[i].value));
    return dict;
}

PyObject *describe_channels(const j2kcuda_channel *channels, size_t count)
{
    PyObject *list = PyList_New(0);
    for (const j2kcuda_channel *c = channels; list && c < channels + count; c++) {
        const struct field fields[] = {FIELD(c, width),  FIELD(c, height),    FIELD(c, depth),
                                       FIELD(c, step_x), FIELD(c, step_y),    FIELD(c, role),
                                       FIELD(c, colour), FIELD(c, is_signed), FIELD(c, is_float)};
        append(&list, describe(fields, COUNT_OF(fields)));
    }
    return list;
}

static PyObject *describe_info(const j2kcuda_info *i, const j2kcuda_channel *components)
{
    const struct field fields[] = {FIELD(i, width),
                                   FIELD(i, height),
                                   FIELD(i, tile_width),
                                   FIELD(i, tile_height),
                                   FIELD(i, tiles_across),
                                   FIELD(i, tiles_down),
                                   FIELD(i, levels),
                                   FIELD(i, layers),
                                   FIELD(i, block_width),
                                   FIELD(i, block_height),
                                   FIELD(i, container),
                                   FIELD(i, coder),
                                   FIELD(i, progression),
                                   FIELD(i, reversible),
                                   FIELD(i, component_transform),
                                   FIELD(i, colour_space),
                                   FIELD(i, colour_space_code),
                                   FIELD(i, palette_entries),
                                   FIELD(i, profile),
                                   FIELD(i, colour_model),
                                   FIELD(i, lab_illuminant),
                                   FIELD(i, has_more_codestreams),
                                   FIELD(i, has_part2_filter),
                                   FIELD(i, has_part2_decomposition)};
    PyObject *dict = describe(fields, COUNT_OF(fields));
    if (dict)
        set_item(&dict, "components", describe_channels(components, i->component_count));
    if (dict)
        set_item(&dict, "icc_profile",
                 Py_BuildValue("y#", i->icc_profile, (Py_ssize_t)i->icc_profile_length));
    if (dict)
        set_item(&dict, "lab_ranges",
                 Py_BuildValue("III", i->lab_ranges[0], i->lab_ranges[1], i->lab_ranges[2]));
    if (dict)
        set_item(&dict, "lab_offsets",
                 Py_BuildValue("III", i->lab_offsets[0], i->lab_offsets[1], i->lab_offsets[2]));
    return dict;
}

PyObject *describe_image(const j2kcuda_image *image)
{
    j2kcuda_info info;
    j2kcuda_error error;
    j2kcuda_info_init(&info);
    if (j2kcuda_image_probe(image, &info, NULL, 0, &error) != J2KCUDA_OK)
        return raise_error(&error);
    j2kcuda_channel *components = calloc(info.component_count, sizeof *components);
    if (!components)
        return PyErr_NoMemory();
    PyObject *dict = j2kcuda_image_probe(image, &info, components, info.component_count, &error) == J2KCUDA_OK
                         ? describe_info(&info, components)
                         : raise_error(&error);
    free(components);
    return dict;
}

PyObject *describe_comments(const j2kcuda_image *image)
{
    size_t count;
    const j2kcuda_comment *comments = j2kcuda_image_comments(image, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append(&list, Py_BuildValue("y#i", comments[i].length > 0 ? (const char *)comments[i].bytes : "",
                                    (Py_ssize_t)comments[i].length, comments[i].is_text));
    return list;
}

PyObject *describe_boxes(const j2kcuda_image *image)
{
    size_t count;
    const j2kcuda_box *boxes = j2kcuda_image_boxes(image, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append(&list,
               Py_BuildValue("y#IKK", boxes[i].type, (Py_ssize_t)4, boxes[i].depth,
                             (unsigned long long)boxes[i].offset, (unsigned long long)boxes[i].length));
    return list;
}

PyObject *describe_image_stats(const j2kcuda_image_stats *stats)
{
    const struct field fields[] = {
        FIELD(stats, memory_bytes), FIELD(stats, peak_memory_bytes), FIELD(stats, memory_bytes_limit),
        FIELD(stats, reads),        FIELD(stats, bytes_read),        FIELD(stats, tiles_indexed),
        FIELD(stats, packets)};
    return describe(fields, COUNT_OF(fields));
}

PyObject *describe_codec_stats(const j2kcuda_decoder_stats *stats)
{
    const struct field fields[] = {FIELD(stats, images),
                                   FIELD(stats, blocks),
                                   FIELD(stats, staged_bytes),
                                   FIELD(stats, launches),
                                   FIELD(stats, working_bytes),
                                   FIELD(stats, peak_working_bytes),
                                   FIELD(stats, working_bytes_limit),
                                   FIELD(stats, staging_bytes),
                                   FIELD(stats, peak_staging_bytes),
                                   FIELD(stats, staging_bytes_limit),
                                   FIELD(stats, parse_ns),
                                   FIELD(stats, stage_ns),
                                   FIELD(stats, launch_ns),
                                   FIELD(stats, wait_ns),
                                   FIELD(stats, upload_ns),
                                   FIELD(stats, blocks_ns),
                                   FIELD(stats, wavelet_ns),
                                   FIELD(stats, download_ns),
                                   FIELD(stats, planning_bytes),
                                   FIELD(stats, peak_planning_bytes),
                                   FIELD(stats, planning_bytes_limit),
                                   FIELD(stats, packets),
                                   FIELD(stats, resident_bytes),
                                   FIELD(stats, allocated_resident_bytes),
                                   FIELD(stats, resident_bytes_limit),
                                   FIELD(stats, fetched_bytes),
                                   FIELD(stats, delivered_bytes)};
    return describe(fields, COUNT_OF(fields));
}

static PyObject *describe_device(uint32_t ordinal)
{
    j2kcuda_device_info info;
    j2kcuda_error error;
    if (j2kcuda_device_describe(NULL, ordinal, &info, &error) != J2KCUDA_OK)
        return raise_error(&error);
    const struct field fields[] = {FIELD(&info, ordinal),         FIELD(&info, memory_bytes),
                                   FIELD(&info, compute_major),   FIELD(&info, compute_minor),
                                   FIELD(&info, multiprocessors), FIELD(&info, driver_version)};
    PyObject *dict = describe(fields, COUNT_OF(fields));
    if (dict)
        set_item(&dict, "name", PyUnicode_FromString(info.name));
    return dict;
}

PyObject *list_devices(PyObject *module, PyObject *unused)
{
    uint32_t count = 0;
    j2kcuda_error error;
    (void)module, (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    const j2kcuda_status status = j2kcuda_device_count(NULL, &count, &error);
    PyEval_RestoreThread(thread);
    if (status != J2KCUDA_OK && status != J2KCUDA_ERROR_UNAVAILABLE)
        return raise_error(&error);
    PyObject *list = PyList_New(0);
    for (uint32_t ordinal = 0; list && ordinal < count; ordinal++)
        append(&list, describe_device(ordinal));
    return list;
}
