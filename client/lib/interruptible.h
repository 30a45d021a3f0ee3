/* Calls that the program may leave at any moment, by a jump out of a signal handler or by
 * cancellation, as it may leave its own BLAS. The drop-in makes its calls this way.
 *
 * The work runs on the calling thread, but on a private stack, with signals and cancellation held
 * off. Whatever takes time, a wait or a copy, is an open step: it runs back on the thread's own
 * stack, under the program's mask, with no lock held. If the program leaves during one, glibc tells
 * us before the jump lands. The work is then resumed as abandoned: every wait fails at once, so it
 * frees what it has on its ordinary error paths, and only after that does the jump go on.
 *
 * Keep the stretches between open steps short: a signal for the whole process that comes during one
 * goes to another of the program's threads, if any accepts it. glibc reports only longjmp() and
 * cancellation, so a handler must not leave by setcontext() or by throwing. */
#ifndef DGEMMC_INTERRUPTIBLE_H
#define DGEMMC_INTERRUPTIBLE_H

#include <stdbool.h>
#include <stdint.h>

/* Once the call is abandoned, `context` may be gone. Returns false without calling `work` if there
 * is no memory for a stack, or if this is a signal handler that has interrupted such a call. */
bool run_interruptibly(void (*work)(void *context), void *context);

/* `step` must be safe to leave at any instruction, and need little stack. It is skipped if the call
 * is abandoned, and is an ordinary function call outside run_interruptibly(). */
void run_open_step(void (*step)(void *context), void *context);

bool call_is_abandoned(void);

/* Counts, from 1, the times that the program has had its turn: before each call of the library, and
 * during each open step. What was checked at the present count need not be checked again. */
uint64_t program_turns(void);
void note_program_turn(void);

#endif
