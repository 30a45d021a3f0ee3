/* A random call of any routine, which can be run and checked again and again. */
#ifndef DGEMMCTL_PROBLEM_H
#define DGEMMCTL_PROBLEM_H

#include "proto/routine.h"

struct shape {
    struct call call;     /* from sample_call() */
    bool ordinary_memory; /* from malloc(), so that the library has to stage it */
};

double shape_bytes(struct shape shape);
struct routine_name shape_routine(struct shape shape);

struct problem;

/* Each of these prints the cause when it fails. */

/* Connects to the daemon. */
struct problem *problem_create(struct shape shape, uint64_t seed);
bool problem_run(struct problem *problem);
/* Judges the run against a rounding bound, and restores C for the next. */
bool problem_check(struct problem *problem);
void problem_destroy(struct problem *problem);

#endif
