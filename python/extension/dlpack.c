/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* DLPack capsules, of version 1 and of the form before it. */
#include "module.h"

#define OLD_NAME "dltensor"
#define VERSIONED_NAME "dltensor_versioned"
#define DLPACK_MAJOR 1U
#define DLPACK_CUDA 2
#define DLPACK_READ_ONLY 1U
#define MOST_DIMENSIONS 8

struct tensor {
    uint64_t data;
    int32_t device_type, ordinal;
    int32_t dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* the strides count elements, and NULL stands for no gaps */
    uint64_t byte_offset;
};

struct old_form {
    struct tensor tensor;
    struct export *context;
    void (*deleter)(struct old_form *self);
};

struct versioned_form {
    uint32_t major, minor;
    struct export *context;
    void (*deleter)(struct versioned_form *self);
    uint64_t flags;
    struct tensor tensor;
};

struct export
{
    struct old_form old;
    struct versioned_form versioned;
    struct loan loan;
    int64_t shape[MOST_DIMENSIONS], strides[MOST_DIMENSIONS];
};

static void end_export(struct export *export)
{
    export->loan.give_back(export->loan.owner);
    free(export);
}

static void delete_old(struct old_form *self)
{
    end_export(self->context);
}

static void delete_versioned(struct versioned_form *self)
{
    end_export(self->context);
}

/* A consumer renames the capsule when it takes the tensor over. */
static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, OLD_NAME))
        delete_old(PyCapsule_GetPointer(capsule, OLD_NAME));
    else if (PyCapsule_IsValid(capsule, VERSIONED_NAME))
        delete_versioned(PyCapsule_GetPointer(capsule, VERSIONED_NAME));
}

static PyObject *wrap_export(struct export *export, PyObject *layout)
{
    struct tensor tensor = {.data = export->loan.address,
                            .device_type = DLPACK_CUDA,
                            .ordinal = (int32_t) export->loan.ordinal,
                            .lanes = 1,
                            .shape = export->shape,
                            .strides = export->strides};
    const char *shape;
    Py_ssize_t shape_bytes;
    int is_versioned;
    if (!PyArg_ParseTuple(layout, "y#bbp", &shape, &shape_bytes, &tensor.code, &tensor.bits, &is_versioned))
        return NULL;
    if ((size_t)shape_bytes > sizeof export->shape)
        return PyErr_Format(PyExc_BufferError, "an array can have up to %d dimensions", MOST_DIMENSIONS);
    memcpy(export->shape, shape, (size_t)shape_bytes);
    tensor.dimensions = (int32_t)((size_t)shape_bytes / sizeof *export->shape);
    for (int32_t i = tensor.dimensions; i-- > 0;)
        export->strides[i] = i + 1 == tensor.dimensions ? 1 : export->strides[i + 1] * export->shape[i + 1];
    export->old = (struct old_form){tensor, export, delete_old};
    export->versioned = (struct versioned_form){DLPACK_MAJOR, 0, export, delete_versioned, 0, tensor};
    return is_versioned ? PyCapsule_New(&export->versioned, VERSIONED_NAME, destroy_capsule)
                        : PyCapsule_New(&export->old, OLD_NAME, destroy_capsule);
}

PyObject *make_capsule(struct loan loan, PyObject *layout)
{
    struct export *export = malloc(sizeof *export);
    if (!export) {
        loan.give_back(loan.owner);
        return PyErr_NoMemory();
    }
    export->loan = loan;
    PyObject *capsule = wrap_export(export, layout);
    if (!capsule)
        end_export(export);
    return capsule;
}

/* The capsule keeps the tensor, and so is only borrowed from. */
PyObject *read_capsule(PyObject *module, PyObject *capsule)
{
    const struct tensor *tensor;
    bool is_read_only = false;
    (void)module;
    if (PyCapsule_IsValid(capsule, VERSIONED_NAME)) {
        const struct versioned_form *form = PyCapsule_GetPointer(capsule, VERSIONED_NAME);
        if (form->major != DLPACK_MAJOR)
            return PyErr_Format(PyExc_BufferError, "version %u of DLPack is not supported", form->major);
        tensor = &form->tensor;
        is_read_only = form->flags & DLPACK_READ_ONLY;
    } else {
        tensor = PyCapsule_GetPointer(capsule, OLD_NAME);
        if (!tensor)
            return NULL;
    }
    const Py_ssize_t bytes = (Py_ssize_t)tensor->dimensions * (Py_ssize_t)sizeof *tensor->shape;
    return Py_BuildValue("Ky#y#III", (unsigned long long)tensor->data + tensor->byte_offset,
                         bytes > 0 ? (const char *)tensor->shape : "", bytes, tensor->strides, bytes,
                         (uint32_t)tensor->code, (uint32_t)tensor->bits * tensor->lanes,
                         (uint32_t)is_read_only);
}
