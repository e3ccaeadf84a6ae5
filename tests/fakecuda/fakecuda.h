/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/*
 * Controls libfakecuda.so, a stand-in for the CUDA driver. It exports the functions of api.h and one table,
 * `fakecuda_control`; support/drivers.h loads it. Everything here may be called from any thread.
 *
 * How it behaves:
 *  - A device address is a host pointer to a heap block of exactly the size asked for, full of junk.
 *  - Work runs only when it is waited for or polled enough, and then only what the wait depends on, the
 * newest first where streams leave a choice. Ending a context drops its unfinished work and frees its
 * objects.
 *  - A copy from pageable memory reads it at once; a copy to pageable memory waits.
 *  - A module is a cubin, a fatbin or text that contains ".entry"; other text is refused with code 218. A
 *    function is an emulated kernel or a twin of that name, which a text image must also contain. A
 *    variable is one that a text image declares as ".b8 name[size]".
 *  - A violation is a use of the driver that hardware might punish only now and then. It is recorded and
 * printed, and the call fails: freeing memory in flight, changing a pinned upload's source before it has run,
 * a dead or unknown handle or address, a missing or wrong current context, a pop or release too many, a copy
 * or fill out of range, a kernel whose lanes disagree. Memory is in flight while an unfinished copy or fill
 * covers it, or an unfinished launch has an address inside it among its arguments.
 *  - In a child forked after cuInit, every call gives code 3.
 */
#ifndef J2KCUDA_TESTS_FAKECUDA_H
#define J2KCUDA_TESTS_FAKECUDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FAKECUDA_MAX_DEVICES = 8,
    FAKECUDA_MAX_FAULTS = 8,
    FAKECUDA_MAX_PARAMETERS = 12
};

struct fakecuda_settings {
    int device_count;     /* 1 */
    int driver_version;   /* 13000 */
    size_t device_memory; /* 16 GiB a device; allocations beyond it give code 2 */
    size_t pinned_memory; /* 16 GiB in all, likewise */
    unsigned polls;       /* 2: queries answered "not ready" before the work runs; UINT_MAX for all of them */
    float elapsed_ms;     /* 0.25: the time between any two events */
    const char *jit_log;  /* the error log of a refused module; not copied */
    bool quiet;           /* false: whether violations go unprinted */
};

/*
 * A failed call has no effect, except for those after which a caller can do no more: cuCtxPopCurrent_v2,
 * cuCtxDestroy_v2, cuDevicePrimaryCtxRelease_v2, and cuThreadExchangeStreamCaptureMode when it leaves relaxed
 * mode. They do their work and then report the failure.
 */
struct fakecuda_fault {
    const char *call; /* an exact symbol name, or null for any call but cuGetErrorName */
    uint64_t nth;     /* which matching call from now, counted from 1; 0 means 1 */
    int code;         /* 0: success with a null handle, if that call returns a handle or an address */
    bool repeat;      /* every later matching call fails too, as after a sticky error */
};

enum fakecuda_object {
    FAKECUDA_CONTEXT,        /* made by cuCtxCreate_v2 */
    FAKECUDA_PRIMARY_RETAIN, /* each retain counts as one */
    FAKECUDA_DEVICE_MEMORY,
    FAKECUDA_PINNED_MEMORY,
    FAKECUDA_MODULE,
    FAKECUDA_STREAM,
    FAKECUDA_EVENT,
    FAKECUDA_OBJECT_KINDS
};

/* created = released + reclaimed + live */
struct fakecuda_tally {
    uint64_t created;
    uint64_t released;  /* by a call of its own */
    uint64_t reclaimed; /* by the end of its context */
    uint64_t live;
    uint64_t live_bytes;
    uint64_t peak_bytes;
};

struct fakecuda_books {
    struct fakecuda_tally objects[FAKECUDA_OBJECT_KINDS];
    uint64_t submissions; /* copies, fills and launches accepted */
    uint64_t unfinished;  /* those of them that have neither run nor been dropped */
    uint64_t uploaded_bytes;
    uint64_t downloaded_bytes;
    uint64_t pageable_copies;
    uint64_t faults_fired;          /* calls that an injected fault changed */
    const char *first_faulted_call; /* null until then */
};

struct fakecuda_launch {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    void *const *parameters; /* copies taken by cuLaunchKernel */
};

/* A host function that stands in for a whole launch. It may not call the driver. */
struct fakecuda_twin {
    const char *name;
    /* Returns 0, or a code such as 700 that every later use of the context then gives. */
    int (*run)(const struct fakecuda_launch *launch);
    size_t parameter_sizes[FAKECUDA_MAX_PARAMETERS]; /* up to the first 0 */
};

typedef void fakecuda_watcher(const char *kernel, const void *argument);

struct fakecuda {
    /*
     * Frees everything and restores the defaults, the calling thread's context stack included. Violations are
     * forgotten too. The driver stays initialised.
     */
    void (*reset)(void);
    struct fakecuda_settings (*settings)(void);
    void (*configure)(const struct fakecuda_settings *settings);
    void (*set_device_attribute)(int attribute, int value);
    /* Not copied; lasts until reset. Those that programs need without a control call are in twins.c. */
    void (*add_twin)(const struct fakecuda_twin *twin);

    struct fakecuda_books (*books)(void);
    /* Calls of that exact name since reset, failed ones included; for null, of all but cuGetErrorName. */
    uint64_t (*calls)(const char *name);
    /* The name of a call, counted as calls(NULL) does but from 0. Null unless it is among the last 4,096. */
    const char *(*call_name)(uint64_t index);
    /* Whether unfinished work may touch this device or pinned address. */
    bool (*in_flight)(uint64_t address);
    /* The calling thread's context stack and capture mode. */
    unsigned (*context_depth)(void);
    int (*capture_mode)(void);

    unsigned (*violations)(void);
    const char *(*first_violation)(void); /* "" if there is none */
    void (*forget_violations)(void);
    /*
     * Records a violation for each kind of object still live, and for a context left on this thread's stack.
     * Returns whether there are no violations at all.
     */
    bool (*check_all_released)(void);

    /* Adds a fault to those armed. clear_faults() disarms all, and zeroes the books' record of them. */
    void (*inject)(struct fakecuda_fault fault);
    void (*clear_faults)(void);

    /* The next call of that name stops on entry, holding no lock, until unblock(). One at a time. */
    void (*block)(const char *name);
    /* Waits until a thread has stopped there; false if none has within 30 seconds. */
    bool (*wait_until_blocked)(void);
    void (*unblock)(void);

    /* Runs all unfinished work, as time passing would. */
    void (*finish_work)(void);

    /*
     * Device memory of no context, as cuMemMap makes: a reserved range of `count` (at most 64) mappings, of
     * which those whose bit is set in `holes` are unmapped. Returns its address. Not on the books.
     */
    uint64_t (*map_memory)(int device, size_t mapping_size, unsigned count, uint64_t holes);
    void (*unmap_memory)(uint64_t address);

    /*
     * Makes a green context current, giving a stream of it, and ends it, with no call that is counted or can
     * fail.
     */
    void *(*enter_other_context)(void);
    void (*leave_other_context)(void);

    /* Flips the lowest bit of the first byte of a download: the nth from now, counted from 1. */
    void (*corrupt_download)(uint64_t nth);
    /* The emulated kernels' names. Null past the last. */
    const char *(*kernel_name)(size_t index);
    /* Shows `watcher` the argument of each launch of an emulated kernel. It may not call the driver. */
    void (*watch_launches)(fakecuda_watcher *watcher);
};

#endif
