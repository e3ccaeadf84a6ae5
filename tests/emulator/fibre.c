/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "emulator/fibre.h"

#include <stdint.h>
#include <sys/mman.h>

enum {
    GUARD_SIZE = 64 << 10,
    STACK_SIZE = 512 << 10,
    MAPPING_SIZE = GUARD_SIZE + STACK_SIZE
};

/* Stack tops at one offset in their pages would all compete for the same few cache sets. */
enum {
    STAGGER_BYTES = 448,
    STAGGER_STEPS = 64
};

#if defined(FIBRE_ASAN)
static struct fibre *departed;
#endif

static void note_arrival(void *fake_stack)
{
#if defined(FIBRE_ASAN)
    /* This is also how the bounds of the thread's own stack are learnt. */
    __sanitizer_finish_switch_fiber(fake_stack, &departed->stack, &departed->stack_size);
#else
    (void)fake_stack;
#endif
}

#if defined(FIBRE_UCONTEXT)

static struct fibre *arriving;

static void start(void)
{
    note_arrival(NULL);
    arriving->body();
}

static void prepare_stack(struct fibre *fibre, char *stack)
{
    (void)getcontext(&fibre->context);
    fibre->context.uc_stack.ss_sp = stack;
    fibre->context.uc_stack.ss_size = fibre->stack_size;
    makecontext(&fibre->context, start, 0);
}

#else

/*
 * Saves the callee-saved registers on one stack and takes them from another. The third argument is passed on
 * as the first, for a fibre that "returns" into start().
 */
__asm__(".pushsection .text\n"
        ".globl fibre_swap_stacks\n"
        ".hidden fibre_swap_stacks\n"
        ".type fibre_swap_stacks, @function\n"
        ".p2align 4\n"
        "fibre_swap_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp; mov %rdx, %rdi\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        ".size fibre_swap_stacks, .-fibre_swap_stacks\n"
        ".popsection\n");

static void start(struct fibre *fibre)
{
    note_arrival(NULL);
    fibre->body();
}

static void prepare_stack(struct fibre *fibre, char *stack)
{
    /* From the top: start()'s null return address, its own address, and six registers of zeros. */
    uintptr_t *top = (void *)(stack + fibre->stack_size);
    top[-2] = (uintptr_t)start;
    fibre->stack_pointer = top - 8;
}

#endif

#if defined(FIBRE_SLOW_SWITCH)
void fibre_switch(struct fibre *from, struct fibre *to)
{
    void *fake_stack = NULL;
#if defined(FIBRE_ASAN)
    departed = from;
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
#endif
#if defined(FIBRE_UCONTEXT)
    arriving = to;
    ucontext_t *const target = &to->context;
#else
    void *const target = to->stack_pointer;
#endif
#if defined(FIBRE_TSAN)
    __tsan_switch_to_fiber(to->race_detector_state, 0);
#endif
#if defined(FIBRE_UCONTEXT)
    (void)swapcontext(&from->context, target);
#else
    fibre_swap_stacks(&from->stack_pointer, target, to);
#endif
    note_arrival(fake_stack);
}
#endif

void fibre_enter(struct fibre *home, struct fibre *first)
{
#if defined(FIBRE_TSAN)
    home->race_detector_state = __tsan_get_current_fiber();
#endif
    fibre_switch(home, first);
}

bool fibre_create(struct fibre *fibre, void (*body)(void))
{
    static size_t created;
    char *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    (void)mprotect(mapping, GUARD_SIZE, PROT_NONE);
    *fibre = (struct fibre){.stack = mapping + GUARD_SIZE,
                            .stack_size = STACK_SIZE - created++ % STAGGER_STEPS * STAGGER_BYTES,
                            .mapping = mapping,
                            .body = body};
#if defined(FIBRE_TSAN)
    fibre->race_detector_state = __tsan_create_fiber(0);
#endif
    prepare_stack(fibre, mapping + GUARD_SIZE);
    return true;
}

void fibre_destroy(struct fibre *fibre)
{
#if defined(FIBRE_ASAN)
    __asan_unpoison_memory_region(fibre->mapping, MAPPING_SIZE);
#endif
#if defined(FIBRE_TSAN)
    __tsan_destroy_fiber(fibre->race_detector_state);
#endif
    (void)munmap(fibre->mapping, MAPPING_SIZE);
}
