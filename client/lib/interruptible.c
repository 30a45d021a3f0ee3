#include "client/lib/interruptible.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

/* glibc runs these handlers for the frames that longjmp() or cancellation leaves. It exports the
 * functions, and declares only their struct. Those of pthread_cleanup_push() miss a longjmp(). */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

enum {
    STACK_BYTES = 512 << 10, /* we need a tenth; the rest is for the modules behind getpwnam_r() */
    GUARD_BYTES = 64 << 10,  /* the largest page */
    SPARE_STACKS_MAX = 16,   /* beyond as many calls at once, each maps a stack of its own */
};

/* Where a stack was left. */
struct resume_point {
    ucontext_t context;
    void *registers[5]; /* for __builtin_longjmp(), if `has_registers` */
    bool has_registers;
};

/* One mapping, which belongs to the thread whose call runs on it. */
struct private_stack {
    char guard[GUARD_BYTES], bytes[STACK_BYTES];
    struct resume_point on_private, on_thread;
    void (*work)(void *context);
    void (*step)(void *context); /* that the work asks for, or NULL when it has returned */
    void *work_context, *step_context;
    bool abandoned, in_step;
    const struct _pthread_cleanup_buffer *cleanup;
};

/* The program's own settings of a thread. */
struct interruptions {
    sigset_t mask;
    int cancel_state, cancel_type;
};

static _Atomic(struct private_stack *) spare_stacks[SPARE_STACKS_MAX];
static _Thread_local struct private_stack *current;

static atomic_uint_fast64_t turns = 1;

/* A switch by getcontext() and setcontext() is two system calls, which would add half to a tiny
 * call. The builtins need none, but they cannot switch a shadow stack, and not every compiler has
 * them on other processors. swapcontext() would make AddressSanitizer print a warning. */
__attribute__((noinline, no_sanitize("address", "thread"))) static void
resume_at(struct resume_point *point) {
#ifdef __x86_64__
    if (point->has_registers)
        __builtin_longjmp(point->registers, 1);
#endif
    setcontext(&point->context);
}

__attribute__((noinline)) static void switch_stacks(struct resume_point *from,
                                                    struct resume_point *to) {
#ifdef __x86_64__
    uintptr_t shadow_stack = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow_stack)); /* does nothing if there is none */
    from->has_registers = shadow_stack == 0;
    if (from->has_registers) {
        if (__builtin_setjmp(from->registers) == 0)
            resume_at(to);
        return;
    }
#endif
    volatile bool left = false;
    getcontext(&from->context);
    if (!left) {
        left = true;
        resume_at(to);
    }
}

/* The outermost frame of a private stack. Each round may be on another thread. */
static void run_works(void) {
    for (struct private_stack *stack = current;;) {
        stack->work(stack->work_context);
        stack->step = NULL;
        switch_stacks(&stack->on_private, &stack->on_thread);
    }
}

static void stack_prepare(struct private_stack *stack) {
    mprotect(stack->guard, sizeof stack->guard, PROT_NONE);
    ucontext_t *context = &stack->on_private.context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack->bytes, .ss_size = sizeof stack->bytes};
    makecontext(context, run_works, 0);
}

static struct private_stack *stack_take(void) {
    struct private_stack *stack = NULL;
    for (size_t i = 0; i < SPARE_STACKS_MAX; i++)
        if ((stack = atomic_exchange(&spare_stacks[i], NULL)))
            return stack;
    stack = mmap(NULL, sizeof *stack, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    stack_prepare(stack);
    return stack;
}

static void stack_return(struct private_stack *stack) {
    for (size_t i = 0; stack && i < SPARE_STACKS_MAX; i++)
        stack = atomic_exchange(&spare_stacks[i], stack);
    if (stack)
        munmap(stack, sizeof *stack);
}

/* Signals are blocked first and allowed last, so that no jump leaves cancellation disabled. */
static void hold_interruptions(struct interruptions *saved) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &saved->mask);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &saved->cancel_type);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancel_state);
    /* glibc's signal for an asynchronous cancellation may be on its way already, and would act in
     * any later system call, disabled or not. A cancellation point waits until it has arrived. */
    if (saved->cancel_type == PTHREAD_CANCEL_ASYNCHRONOUS)
        poll(NULL, 0, 0);
}

static void allow_interruptions(const struct interruptions *saved) {
    pthread_setcancelstate(saved->cancel_state, NULL);
    pthread_setcanceltype(saved->cancel_type, NULL);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

/* Until the work asks for an open step, or returns. */
static void resume_work(struct private_stack *stack) {
    stack->in_step = false;
    switch_stacks(&stack->on_thread, &stack->on_private);
    stack->in_step = true;
    if (!stack->step) {
        current = NULL;
        stack_return(stack);
    }
}

/* A second jump out of this handler has glibc run it again, so there may be nothing left to do. */
static void abandon(void *unused) {
    (void)unused;
    struct interruptions saved;
    hold_interruptions(&saved);
    if (current) {
        current->abandoned = true;
        resume_work(current);
    }
    allow_interruptions(&saved);
}

/* glibc drops a thread's handlers unrun if the jump comes from an alternate signal stack that lies
 * in an outer frame. Such a call is still `current`, but its handler is no longer listed. */
static bool was_left_unnoticed(const struct private_stack *stack) {
    struct _pthread_cleanup_buffer probe;
    _pthread_cleanup_push(&probe, abandon, NULL);
    _pthread_cleanup_pop(&probe, 0);
    const struct _pthread_cleanup_buffer *listed = probe.__prev;
    while (listed && listed != stack->cleanup)
        listed = listed->__prev;
    return !listed;
}

/* glibc compares the address of `cleanup` with stack frames, so no sanitizer may move it. */
__attribute__((no_sanitize_address)) static void run_steps(struct private_stack *stack,
                                                           struct interruptions *saved) {
    struct _pthread_cleanup_buffer cleanup;
    _pthread_cleanup_push(&cleanup, abandon, NULL);
    stack->cleanup = &cleanup;
    current = stack;
    for (resume_work(stack); current; resume_work(stack)) {
        allow_interruptions(saved);
        stack->step(stack->step_context);
        hold_interruptions(saved);
    }
    _pthread_cleanup_pop(&cleanup, 0);
}

bool run_interruptibly(void (*work)(void *context), void *context) {
    struct interruptions saved;
    hold_interruptions(&saved);
    if (current && was_left_unnoticed(current))
        abandon(NULL);
    struct private_stack *stack = current ? NULL : stack_take();
    if (stack) {
        stack->work = work;
        stack->work_context = context;
        stack->abandoned = false;
        run_steps(stack, &saved);
    }
    allow_interruptions(&saved);
    return stack != NULL;
}

void run_open_step(void (*step)(void *context), void *context) {
    struct private_stack *stack = current;
    if (!stack || stack->in_step) {
        step(context);
    } else if (!stack->abandoned) {
        stack->step = step;
        stack->step_context = context;
        switch_stacks(&stack->on_private, &stack->on_thread);
    }
    note_program_turn();
}

void note_program_turn(void) {
    turns++;
}

uint64_t program_turns(void) {
    return turns;
}

bool call_is_abandoned(void) {
    return current && current->abandoned;
}
