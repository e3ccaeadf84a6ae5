/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the fake driver's files share. One lock, taken by CALL() or a control function, guards all of it. */
#ifndef J2KCUDA_TESTS_FAKECUDA_INTERNAL_H
#define J2KCUDA_TESTS_FAKECUDA_INTERNAL_H

#include "emulator/emulator.h"
#include "fakecuda/api.h"
#include "fakecuda/fakecuda.h"

#pragma GCC visibility push(hidden)

#define TRY(expression)                                                                                      \
    do {                                                                                                     \
        const int tried = (expression);                                                                      \
        if (tried != CU_OK)                                                                                  \
            return tried;                                                                                    \
    } while (0)

static inline void *as_pointer(uint64_t handle)
{
    return (void *)(uintptr_t)handle;
}

static inline uint64_t as_handle(const void *pointer)
{
    return (uintptr_t)pointer;
}

/* control.c */

extern struct fakecuda_settings settings;
extern struct fakecuda_books books;

/* Zeroed memory for the fake's own records. Ends the process if there is none. */
void *new_record(size_t size) __attribute__((returns_nonnull));

/* call.c: the frame around every driver function */

enum call_traits {
    CALL_PLAIN = 0,
    CALL_BEFORE_INIT = 1,
    CALL_ONLY_BY_NAME = 2, /* left out when any call is counted or failed */
    CALL_DESPITE_ERROR = 4,
    CALL_DESPITE_NULL = 8
};

/* Locks, counts and applies faults. Returns whether the call's work is to be done. */
bool call_begin(const char *name, unsigned traits, void *handle, size_t handle_size);
int call_end(int code);
bool call_is_nulled(void);

#define CALL_WITH(traits, work) call_end(call_begin(__func__, traits, NULL, 0) ? (work) : CU_OK)
#define CALL(work) CALL_WITH(CALL_PLAIN, work)
#define CALL_MAKING_WITH(traits, handle, work)                                                               \
    call_end(call_begin(__func__, traits, (void *)(handle), sizeof *(handle)) ? (work) : CU_OK)
#define CALL_MAKING(handle, work) CALL_MAKING_WITH(CALL_PLAIN, handle, work)

void lock_driver(void);
void unlock_driver(void);
void calls_reset(void);
uint64_t this_thread(void);

/* Records a violation and returns `code`. */
int violation(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

uint64_t control_calls(const char *name);
const char *control_call_name(uint64_t index);
unsigned control_violations(void);
const char *control_first_violation(void);
void control_forget_violations(void);
void control_inject(struct fakecuda_fault fault);
void control_clear_faults(void);
void control_block(const char *name);
bool control_wait_until_blocked(void);
void control_unblock(void);

/* object.c: everything that has a handle or an address */

enum kind {
    OWNED_CONTEXT = FAKECUDA_CONTEXT,
    PRIMARY_CONTEXT = FAKECUDA_PRIMARY_RETAIN,
    DEVICE_MEMORY = FAKECUDA_DEVICE_MEMORY,
    PINNED_MEMORY = FAKECUDA_PINNED_MEMORY,
    MODULE = FAKECUDA_MODULE,
    STREAM = FAKECUDA_STREAM,
    EVENT = FAKECUDA_EVENT,
    DEFAULT_STREAM,
    FUNCTION,
    MAPPED_MEMORY,
    VARIABLE
};

/* A place in a stream: the work up to and including the operation of that number. */
struct marker {
    uint64_t stream;
    uint64_t number;
};

enum capture {
    NOT_CAPTURING,
    CAPTURING,
    CAPTURE_INVALIDATED
};

struct object {
    enum kind kind;
    uint64_t handle; /* the address, for memory; other handles are never used twice */
    size_t size;     /* of memory */
    struct object *owner;
    int device;
    union {
        struct {
            int sticky_error;
            unsigned retains;
            bool green;
        } context;
        struct {
            bool registered; /* the program's own memory, which is not ours to free */
            bool read_only;  /* for kernels; it is reported, and not enforced */
        } pinned;
        struct {
            uint64_t module;
            const char *declaration; /* in the module's text */
        } variable;
        struct {
            size_t size;
            uint64_t holes;
        } mappings;
        struct {
            char *text; /* null for a binary image */
            size_t length;
        } module;
        struct {
            uint64_t module;
            const struct emulator_kernel *kernel; /* one of these two */
            const struct fakecuda_twin *twin;
        } function;
        struct {
            bool blocking;
            bool legacy;
            int priority;
            uint64_t thread; /* of a per-thread stream */
            unsigned polls;
            enum capture capture;
            int capture_mode;
            uint64_t capture_thread;
        } stream;
        struct {
            bool timed;
            bool captured;
            unsigned polls;
            struct marker marker; /* zero until recorded */
        } event;
    };
};

uint64_t new_handle(void);
struct object *object_create(enum kind kind, uint64_t handle, size_t size, struct object *owner);
void object_release(struct object *object);
void objects_reclaim(const struct object *owner);
void objects_reset(void);

/* The object whose handle this is, or whose memory holds this address; else null. */
struct object *object_at(uint64_t address);

/* In order of handle; null past the last. */
struct object *object_by_index(size_t index);

/* Finds a live object of the current context, which must be healthy. */
int object_find_own(enum kind kind, uint64_t handle, struct object **object);

const char *kind_name(enum kind kind);

/* device.c */

bool is_device(int device);
void devices_reset(void);
void control_set_device_attribute(int attribute, int value);

/* context.c */

int current_context(struct object **context);
void contexts_reset(void);
unsigned control_context_depth(void);
void *control_enter_other_context(void);
void control_leave_other_context(void);

/* launch.c */

void launches_reset(void);
void control_watch_launches(fakecuda_watcher *watcher);

/* memory.c */

/* Full of junk. Null if the host has no room. */
struct object *memory_create(enum kind kind, size_t size, struct object *owner);

/* Whether all of the range is allocated or mapped in `memory`. */
bool memory_covers(const struct object *memory, uint64_t address, size_t size);
struct object *memory_at(uint64_t address);
uint64_t control_map_memory(int device, size_t mapping_size, unsigned count, uint64_t holes);
void control_unmap_memory(uint64_t address);

/* copy.c */

void copies_reset(void);
void control_corrupt_download(uint64_t nth);

/* work.c: the streams' queues */

struct range {
    uint64_t address;
    size_t size;
    bool written;
};

enum {
    MAX_RANGES = 32
};

/* The head of a record from new_record(), which the queue frees. */
struct work {
    /* Returns a code that becomes the context's sticky error. Null for work that only orders. */
    int (*run)(const struct work *work);
    struct range ranges[MAX_RANGES];
    unsigned range_count;
    uint64_t module;
    struct marker awaited; /* zero for none */
};

struct marker work_submit(const struct object *stream, struct work *work);
struct marker work_last(const struct object *stream);
bool work_is_done(struct marker marker);
void work_finish(struct marker marker);

/* Answers a query, counting it in `polls`. */
bool work_poll(struct marker marker, unsigned *polls);

/* For a null context, that of all contexts. */
void work_finish_all(const struct object *context);
void work_drop_all(const struct object *context);

bool work_touches(uint64_t address, size_t size, bool writes_only);
bool work_uses_module(uint64_t module);

/* stream.c */

/* Resolves a stream of the current context, default handles included. */
int stream_find(const void *handle, struct object **stream);
int stream_wait(struct object *stream);

/* capture.c */

/* Refuses a call that is unsafe while a graph is captured, and spoils that capture. */
int capture_check_unsafe_call(void);
int capture_check_stream(struct object *stream, bool waits);
int capture_check_context(const struct object *context);
void captures_reset(void);
int control_capture_mode(void);

/* module.c and twins.c */

void twins_reset(void);
const char *control_kernel_name(size_t index);
void control_add_twin(const struct fakecuda_twin *twin);

/* Ends with a null name. */
extern const struct fakecuda_twin built_in_twins[];

#pragma GCC visibility pop

#endif
