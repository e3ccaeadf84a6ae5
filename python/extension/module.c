/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* The module, and its types. */
#include "module.h"

struct types types;

void free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *version(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyLong_FromUnsignedLong(j2kcuda_htj2k_version());
}

static PyMethodDef functions[] = {{"current_ordinal", current_ordinal, METH_NOARGS, NULL},
                                  {"devices", list_devices, METH_NOARGS, NULL},
                                  {"measure", measure, METH_VARARGS, NULL},
                                  {"measure_channels", measure_channels, METH_VARARGS, NULL},
                                  {"open_image", open_image, METH_VARARGS, NULL},
                                  {"read_capsule", read_capsule, METH_O, NULL},
                                  {"version", version, METH_NOARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

PyMODINIT_FUNC PyInit__core(void); /* NOLINT: Python fixes the name */

PyMODINIT_FUNC PyInit__core(void) /* NOLINT */
{
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT, .m_name = "j2kcuda._core", .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && add_type(module, &decoder_spec, &types.decoder) &&
        add_type(module, &encoder_spec, &types.encoder) && add_type(module, &image_spec, &types.image) &&
        add_type(module, &device_spec, &types.device) && add_type(module, &stream_spec, &types.stream) &&
        add_type(module, &memory_spec, &types.memory))
        return module;
    Py_XDECREF(module);
    return NULL;
}
