/* Calls on random matrices, for the benchmark and for the daemon's test of a device. */
#ifndef DGEMMD_PROTO_SAMPLE_H
#define DGEMMD_PROTO_SAMPLE_H

#include "proto/call.h"

/* Column-major, with alpha = beta = 1. A triangle is lower, on the left and not unit. */
struct call sample_form(enum routine_id routine, enum element element);

/* The form with sizes, and with matrices that have no gaps and no memory yet. A square output has
 * the order n. */
struct call sample_call(struct call form, size_t m, size_t n, size_t k);

/* Fills an operand, if the call uses it. A triangle is one that a solve stays in range with. */
void sample_fill(const struct call *call, enum operand_name name, uint64_t seed);

#endif
