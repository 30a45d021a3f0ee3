/* The machine code that programs enter. It saves the arguments and asks a C function where to go.
 * Then it jumps there with the registers and the stack as the caller left them, so that function
 * cannot tell that anything came between. */
#ifndef DGEMMBLAS_STUBS_H
#define DGEMMBLAS_STUBS_H

/* One stub for each function in use and each import that is bound late. A process with every
 * scientific Python package loaded needs some hundreds. */
#define STUB_COUNT 4096
#define STUB_BYTES 16

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An argument that is no floating-point value. A 32-bit one has anything in its upper half. */
union word {
    int64_t integer;
    void *pointer;
};

#if defined(__x86_64__)
enum { WORD_REGISTERS = 6 };
#else
enum { WORD_REGISTERS = 8 };
#endif
enum { FLOAT_REGISTERS = 8 };

/* The arguments of a call, as stubs.S lays them out. */
struct frame {
    union word words[WORD_REGISTERS];
    double floats[FLOAT_REGISTERS]; /* a float is in the lower half of one */
    const union word *more_words;   /* on the caller's stack */
    const void *return_address;
};

static inline union word frame_word(const struct frame *frame, size_t index) {
    return index < WORD_REGISTERS ? frame->words[index] : frame->more_words[index - WORD_REGISTERS];
}

extern char stubs[STUB_COUNT][STUB_BYTES];

/* Each returns the function to jump to, or NULL to return frame->words[0] to the caller. */
void *stub_entered(size_t index, struct frame *frame);
void *export_entered(const char *name, struct frame *frame);

/* Whether this thread rounds to nearest and keeps subnormal numbers, as the daemon does. */
bool arithmetic_is_default(void);
/* The thread's floating-point flags, traps and modes. Holding them turns the traps off. */
uint64_t arithmetic_hold(void);
void arithmetic_restore(uint64_t state);
#endif

#endif
