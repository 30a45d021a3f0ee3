/* What a daemon that dies in mid-call leaves of each routine, for the library and the drop-in. */
#include "client/lib/routines.h"
#include "tests/system/client/groups.h"
#include "tests/system/client/trap.h"
#include "tests/system/support/definition.h"

#include <signal.h>
#include <stdlib.h>

enum { ORDER = 120 };

static struct call call_of(const struct operation *o) {
    static const enum routine_id ids[] = {
        [GEMM] = ROUTINE_GEMM,   [GEMMT] = ROUTINE_GEMMT, [SYMM] = ROUTINE_SYMM,
        [HEMM] = ROUTINE_HEMM,   [SYRK] = ROUTINE_SYRK,   [HERK] = ROUTINE_HERK,
        [SYR2K] = ROUTINE_SYR2K, [HER2K] = ROUTINE_HER2K, [TRMM] = ROUTINE_TRMM,
        [TRSM] = ROUTINE_TRSM};
    struct call call = {ids[o->blas->family],
                        o->layout,
                        o->transa,
                        o->transb,
                        o->side,
                        o->uplo,
                        o->diag,
                        o->m,
                        o->n,
                        o->k,
                        scalar_of(o->alpha.re, o->alpha.im),
                        scalar_of(o->beta.re, o->beta.im),
                        .element = ELEMENT_DOUBLE_COMPLEX};
    for (int i = 0; i < MATRIX_COUNT; i++)
        call.operands[i == MATRIX_C ? (int)call_output(&call) : i] =
            (struct operand){.ld = o->matrices[i].ld, .data = o->matrices[i].data};
    return call;
}

/* The daemon dies when the stager reaches the middle of the output. Without a `call`, the library's
 * own function runs. Returns the columns done. */
static int64_t fail_midway(const struct operation *operation, const struct call *call) {
    struct dgemmd *dgemmd = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    const struct dgemmc_options *options = OPTIONS(.patience = TEST_PATIENCE, .outcome = &outcome);
    set_trap(array_at(&operation->matrices[MATRIX_C], ORDER / 2, ORDER / 2), dgemmd->pid, SIGKILL);
    assert_int_not_equal(call ? routine_run(client, call, options)
                              : operation_call(client, operation, options, NULL),
                         DGEMMC_OK);
    assert_in_range(outcome.done, 1, ORDER - 1);
    assert_int_equal(outcome.touched, outcome.done);
    dgemmc_disconnect(client);
    dgemmd_kill(dgemmd);
    return outcome.done;
}

/* One whose columns lie along its memory, so that the trap's page holds none of the first. */
static struct operation operation_of(enum family family, enum dgemmc_uplo uplo, struct rng *rng) {
    struct operation_shape shape = {blas_of(family, 'z'), 0, ORDER, ORDER, .alpha = {2, 1},
                                    .beta = {3, -1}};
    shape.depth = rng_one_in(rng, 2) ? 3 : 40;
    for (;;) {
        shape.variant = (unsigned)rng_between(rng, 0, blas_variants(shape.blas) - 1);
        const struct operation outline = operation_outline(shape);
        if ((family == GEMM || outline.uplo == uplo) &&
            operation_counts_rows(&outline) == (outline.layout == DGEMMC_ROW_MAJOR))
            return operation_new(NULL, shape, rng);
    }
}

static void leading_columns_are_final_and_the_rest_untouched(void **state) {
    (void)state;
    struct rng rng = rng_seeded(41);
    for (enum family family = GEMM; family <= TRSM; family++) {
        struct operation operation =
            operation_of(family, family % 2 ? DGEMMC_UPPER : DGEMMC_LOWER, &rng);
        const int64_t done = fail_midway(&operation, NULL);
        assert_true(operation_matches(&operation, done, done));
        operation_free(&operation);
    }
}

static void the_same_routine_finishes_what_the_drop_ins_entry_leaves(void **state) {
    (void)state;
    struct dgemmd *second = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = dgemmd_connect(second);
    struct rng rng = rng_seeded(42);
    for (unsigned i = 0; i < 4 * (TRSM + 1); i++) {
        struct operation operation = operation_of(i / 4, i % 2 ? DGEMMC_UPPER : DGEMMC_LOWER, &rng);
        const struct call call = call_of(&operation);
        const struct call rest = call_rest(&call, (size_t)fail_midway(&operation, &call));
        assert_true(rest.routine == call.routine && rest.layout == call.layout);
        assert_ok(routine_run(client, &rest, NULL));
        assert_true(operation_is_right(&operation));
        operation_free(&operation);
    }
    dgemmc_disconnect(client);
    dgemmd_stop(second);
}

int main(void) {
    setenv("DGEMMD_STAGING", "48K", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leading_columns_are_final_and_the_rest_untouched),
        cmocka_unit_test(the_same_routine_finishes_what_the_drop_ins_entry_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
