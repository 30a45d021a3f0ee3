#include "proto/routine.h"
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"

enum { ELEMENTS = 256, TRIALS = 50000 };

static double memory[ELEMENTS];
static struct cause cause;

static struct call random_call(struct rng *rng) {
    struct call call = {
        .routine = rng_between(rng, ROUTINE_GEMM, ROUTINE_TRSM),
        .layout = rng_between(rng, CALL_ROW_MAJOR, CALL_COL_MAJOR),
        .transa = rng_between(rng, CALL_NO_TRANS, CALL_TRANS),
        .transb = rng_between(rng, CALL_NO_TRANS, CALL_TRANS),
        .side = rng_between(rng, CALL_LEFT, CALL_RIGHT),
        .uplo = rng_between(rng, CALL_UPPER, CALL_LOWER),
        .diag = rng_between(rng, CALL_NON_UNIT, CALL_UNIT),
        .m = rng_between(rng, 1, 4),
        .n = rng_between(rng, 1, 4),
        .k = rng_between(rng, 1, 4),
        .alpha = 1,
    };
    for (enum operand_name name = OPERAND_A; name < OPERAND_COUNT; name++) {
        call.operands[name].data = memory + rng_between(rng, 0, 40);
        call.operands[name].ld = rng_between(rng, 4, 8);
    }
    return call;
}

/* (i, j) is in the rectangle beneath the input. */
static bool is_read(const struct call *call, size_t i, size_t j) {
    if (call->routine == ROUTINE_GEMM)
        return true;
    const bool above = call->layout == CALL_COL_MAJOR ? i < j : j < i;
    return i == j ? call->diag == CALL_NON_UNIT : above == (call->uplo == CALL_UPPER);
}

static bool shares_an_element(const struct call *call) {
    bool read[ELEMENTS] = {0}, shared = false;
    for (enum operand_name name = OPERAND_A; name <= call_output(call); name++) {
        const struct matrix shape = matrix_stored(call_operand(call, name));
        bool *first = read + ((double *)shape.data - memory);
        for (size_t e = 0; e < shape.rows * shape.cols; e++) {
            const size_t i = e % shape.rows, j = e / shape.rows;
            if (name == call_output(call))
                shared |= first[i + j * shape.ld];
            else
                first[i + j * shape.ld] |= is_read(call, i, j);
        }
    }
    return shared;
}

static void overlap_is_exact_for_any_leading_dimensions(void **state) {
    (void)state;
    struct rng rng = rng_seeded(1);
    for (int i = 0; i < TRIALS; i++) {
        const struct call call = random_call(&rng);
        assert_int_equal(!!call_check_overlap(&call, &cause), shares_an_element(&call));
    }
}

static void assert_same_view(struct matrix a, struct matrix b) {
    assert_true(a.rows == b.rows && a.cols == b.cols);
    assert_true(a.structure == b.structure && a.unit_diagonal == b.unit_diagonal);
    for (size_t e = 0; e < a.rows * a.cols; e++)
        assert_ptr_equal(matrix_at(a, e % a.rows, e / a.rows),
                         matrix_at(b, e % a.rows, e / a.rows));
}

static void assert_reduces_to(const struct call *call, struct task expected) {
    assert_int_equal(call_check(call, &cause), ERROR_OK);
    const struct task task = call_task(call);
    assert_true(task.kind == expected.kind && task.alpha == expected.alpha &&
                task.beta == expected.beta);
    assert_same_view(task.a, expected.a);
    assert_same_view(task.b, expected.b);
    assert_same_view(task.c, expected.c);
}

static void a_task_turns_back_into_a_call(void **state) {
    (void)state;
    struct rng rng = rng_seeded(2);
    for (int i = 0; i < TRIALS; i++) {
        struct call call = random_call(&rng);
        call.alpha = (double)rng_between(&rng, 0, 3);
        call.beta = (double)rng_between(&rng, 0, 3);
        struct task task = call_task(&call);
        const struct call back = task_call(&task);
        /* Only a solve's right-hand sides can be scaled by rows, and they come back as stored. */
        if (task.kind == TASK_SCALE)
            task.c = matrix_stored(task.c);
        assert_reduces_to(&back, task);
    }
}

static void a_part_of_a_call_is_those_columns_of_its_task(void **state) {
    (void)state;
    struct rng rng = rng_seeded(3);
    for (int i = 0; i < TRIALS; i++) {
        struct call call = random_call(&rng);
        call.alpha = (double)rng_between(&rng, 0, 3);
        const int64_t end = rng_between(&rng, 1, call_columns(&call));
        const struct range columns =
            range_between((size_t)rng_between(&rng, 0, end - 1), (size_t)end);
        const struct call part = call_part(&call, columns);
        assert_true(part.routine == call.routine && part.layout == call.layout);
        assert_reduces_to(&part, task_columns(call_task(&call), columns));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlap_is_exact_for_any_leading_dimensions),
        cmocka_unit_test(a_task_turns_back_into_a_call),
        cmocka_unit_test(a_part_of_a_call_is_those_columns_of_its_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
