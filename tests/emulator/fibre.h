/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Stacks that take turns on one thread. The switch is inline because a decode makes hundreds of millions. */
#ifndef J2KCUDA_TESTS_EMULATOR_FIBRE_H
#define J2KCUDA_TESTS_EMULATOR_FIBRE_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__has_feature)
#define FIBRE_HAS_FEATURE(name) __has_feature(name)
#else
#define FIBRE_HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || FIBRE_HAS_FEATURE(address_sanitizer)
#define FIBRE_ASAN 1
#include <sanitizer/asan_interface.h>
#endif
#if defined(__SANITIZE_THREAD__) || FIBRE_HAS_FEATURE(thread_sanitizer)
#define FIBRE_TSAN 1
#include <sanitizer/tsan_interface.h>
#endif
#if !defined(FIBRE_UCONTEXT) && !(defined(__x86_64__) && defined(__LP64__))
#define FIBRE_UCONTEXT 1
#endif
#if defined(FIBRE_UCONTEXT)
#include <ucontext.h>
#endif

struct fibre {
#if defined(FIBRE_UCONTEXT)
    ucontext_t context;
#else
    void *stack_pointer;
#endif
    const void *stack;
    size_t stack_size;
    void *mapping;
    void *race_detector_state;
    void (*body)(void);
};

#pragma GCC visibility push(hidden)
/* `body` starts at the first switch to the fibre, and never returns. */
bool fibre_create(struct fibre *fibre, void (*body)(void));
void fibre_destroy(struct fibre *fibre);

/* Leaves the calling thread's own stack for `first`, until some fibre switches back to `home`. */
void fibre_enter(struct fibre *home, struct fibre *first);

#if defined(FIBRE_UCONTEXT) || defined(FIBRE_ASAN) || defined(FIBRE_TSAN)
#define FIBRE_SLOW_SWITCH 1
void fibre_switch(struct fibre *from, struct fibre *to);
#endif
void fibre_swap_stacks(void **save, void *load, struct fibre *to);
#pragma GCC visibility pop

#if !defined(FIBRE_SLOW_SWITCH)
static inline void fibre_switch(struct fibre *from, struct fibre *to)
{
    fibre_swap_stacks(&from->stack_pointer, to->stack_pointer, to);
}
#endif

#endif
