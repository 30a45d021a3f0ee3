/* Runs a check on every level-3 routine. DGEMMD_TEST_ROUTINE='?herk' limits which. */
#ifndef DGEMMD_TESTS_EACH_H
#define DGEMMD_TESTS_EACH_H

#include "tests/system/numerics/rig.h"
#include "tests/system/support/definition.h"

/* Says why, where it returns false. */
typedef bool routine_check(const struct blas *blas);

bool routine_is_chosen(const struct blas *blas);
/* Each routine has its own seed, and a failure in one does not stop the rest. */
void each_routine(routine_check *check);
/* Also fails unless the intended kind of worker, alone, did each routine's work. */
void each_routine_on_intended_workers(routine_check *check);

/* Random flags, and scalars that are complex where the routine takes such. */
struct operation_shape shape_of(const struct blas *blas, int64_t rows, int64_t columns,
                                int64_t depth);
/* The same in integers. */
struct operation_shape exact_shape_of(const struct blas *blas, int64_t rows, int64_t columns,
                                      int64_t depth);
struct operation rig_operation(struct operation_shape shape);

/* Prints the error and the operation, unless there is no error. */
bool operation_succeeded(const struct operation *operation, enum dgemmc_error error);
/* Runs it, judges it and frees it. */
bool operation_check(struct operation *operation, const struct dgemmc_options *options);
bool shape_check(struct operation_shape shape);
struct dgemmc_job *operation_submit(const struct operation *operation,
                                    const struct dgemmc_options *options);

#endif
