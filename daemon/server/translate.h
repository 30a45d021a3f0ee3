/* From a BLAS call that has passed call_check() to the scheduler's terms. */
#ifndef DGEMMD_SERVER_TRANSLATE_H
#define DGEMMD_SERVER_TRANSLATE_H

#include "proto/call.h"
#include "proto/task.h"

/* The rectangle beneath an operand, with no memory yet; 0 x 0 if the call does not use it. */
struct matrix translate_operand(const struct call *call, enum operand_name name);
struct task translate_call(const struct call *call, const struct matrix operands[OPERAND_COUNT]);

/* Fails if the output is certain to share an element with the part of an input that is read. That
 * is known exactly where their leading dimensions agree. The spans must lie in their regions. */
enum error translate_check_overlap(const struct call *call, struct cause *cause);

#endif
