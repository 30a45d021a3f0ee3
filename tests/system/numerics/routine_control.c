/* Gates, progress, lookahead, order, the side lane and cancelling, for every level-3 routine. */
#include "tests/system/numerics/each.h"
#include "tests/system/numerics/groups.h"

enum { ROWS = 35, COLUMNS = 130, DEPTH = 33 }; /* just over whole tiles */

static void copy_columns(const struct factor *view, const struct array *to, int64_t from,
                         int64_t end) {
    const int64_t length = view->transposed ? to->cols : to->rows;
    for (int64_t j = from; j < end; j++)
        for (int64_t i = 0; i < length; i++)
            array_copy_element(to, view->array, view->transposed ? j : i, view->transposed ? i : j);
}

/* Puts back what a gate at `end` opens, beyond what one at `from` did. */
static void supply(const struct operation *operation, int64_t from, int64_t end) {
    const struct equation equation = operation_equation(operation);
    const struct factor *right = &equation.terms[0].right;
    copy_columns(&equation.old, &operation->matrices[MATRIX_C], from, end);
    for (int i = MATRIX_A; i <= MATRIX_B; i++) {
        const struct factor whole = {.array = &operation->before[i]};
        if (right->array == whole.array && operation->blas->family <= HEMM)
            copy_columns(right, &operation->matrices[i], from, end);
        else if (from == 0)
            copy_columns(&whole, &operation->matrices[i], 0, whole.array->cols);
    }
}

static bool columns_arrive(const struct operation *operation, struct dgemmc_job *job,
                           int64_t columns) {
    return operation_succeeded(operation, dgemmc_job_wait_columns(job, columns, TEST_PATIENCE));
}

static bool ends_right(struct operation *operation, struct dgemmc_job *job, bool so_far) {
    const bool right = so_far &&
                       operation_succeeded(operation, dgemmc_job_wait(job, TEST_PATIENCE)) &&
                       operation_is_right(operation);
    dgemmc_job_free(job);
    operation_free(operation);
    return right;
}

/* Everything past the gate is NaN until the gate moves, so an early read spoils the result. */
static bool check_gate(const struct blas *blas) {
    static const int64_t gates[] = {1, 32, 45, COLUMNS};
    struct operation operation = rig_operation(shape_of(blas, ROWS, COLUMNS, DEPTH));
    for (int i = 0; i < MATRIX_COUNT; i++)
        array_erase(&operation.matrices[i]);
    const unsigned flags = rng_one_in(&rig.rng, 3) ? DGEMMC_VERIFIED : 0;
    struct dgemmc_job *job =
        operation_submit(&operation, OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS | flags));
    catch_up();
    bool right = true;
    for (size_t i = 0; right && i < COUNT_OF(gates); i++) {
        supply(&operation, i ? gates[i - 1] : 0, gates[i]);
        assert_ok(dgemmc_job_ready(job, gates[i]));
        right = columns_arrive(&operation, job, gates[i]);
        assert_true(!right || outcome_of(job).done == gates[i]);
    }
    return ends_right(&operation, job, right);
}

static void routines_read_nothing_past_a_gate(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_gate);
}

/* Nothing past the gate is written, and what is reported is final. */
static bool check_progress(const struct blas *blas) {
    enum { GATE = 45 };
    struct operation_shape shape = shape_of(blas, ROWS, COLUMNS, DEPTH);
    if (rng_one_in(&rig.rng, 4))
        shape.alpha = (struct number){0, 0};
    struct operation operation = rig_operation(shape);
    struct dgemmc_job *job =
        operation_submit(&operation, OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS));
    assert_ok(dgemmc_job_ready(job, GATE));
    const bool right =
        columns_arrive(&operation, job, GATE) && operation_matches(&operation, GATE, GATE);
    assert_ok(dgemmc_job_ready(job, COLUMNS));
    return ends_right(&operation, job, right);
}

static void routines_report_columns_that_are_final(void **state) {
    (void)state;
    each_routine(check_progress);
}

/* A gate shows how many downloads the leading columns take, and the valve then allows no more. */
static long downloads_up_to(struct operation_shape shape, int64_t columns) {
    enum { PLENTY = 1000000 };
    struct operation operation = rig_operation(shape);
    valve_shut_after(COMMAND_DOWNLOAD, PLENTY);
    struct dgemmc_job *job =
        operation_submit(&operation, OPTIONS(.flags = DGEMMC_GATED, .lookahead = columns));
    assert_ok(dgemmc_job_ready(job, columns));
    require(columns_arrive(&operation, job, columns));
    const long count = PLENTY - injection->valves[COMMAND_DOWNLOAD].passes;
    dgemmc_job_free(job);
    operation_free(&operation);
    return count;
}

static bool check_lookahead(const struct blas *blas) {
    enum { AHEAD = 45 };
    const struct operation_shape shape = shape_of(blas, ROWS, COLUMNS, DEPTH);
    valve_shut_after(COMMAND_DOWNLOAD, downloads_up_to(shape, AHEAD));
    struct operation operation = rig_operation(shape);
    /* A later block may be seen to be ready first, and must still wait its turn. */
    injection->recurs = true;
    inject("clGetEventInfo", MISCHIEF_LATE, 1);
    struct dgemmc_job *job = operation_submit(&operation, OPTIONS(.lookahead = AHEAD));
    const bool right =
        columns_arrive(&operation, job, AHEAD) && operation_matches(&operation, AHEAD, AHEAD);
    injection_lift();
    return ends_right(&operation, job, right);
}

static void routines_finish_their_lookahead_first(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_lookahead);
}

/* The second job overwrites what the first reads and writes, and the first waits at its gate. */
static bool check_order(const struct blas *blas) {
    struct operation first = rig_operation(exact_shape_of(blas, ROWS, ROWS, DEPTH)), second = first;
    if (blas->family == TRSM) /* then the second undoes the first, in small integers */
        first.blas = blas_of(TRMM, blas->name[0]);
    second.alpha = (struct number){1, 0};
    struct dgemmc_job *earlier = operation_submit(&first, OPTIONS(.flags = DGEMMC_GATED));
    struct dgemmc_job *later = operation_submit(
        &second, OPTIONS(.flags = DGEMMC_SIDE_LANE, .after = &earlier, .after_count = 1));
    catch_up();
    const bool waited = !dgemmc_job_test(later) && operation_matches(&first, 0, 0);
    operation_compute_before(&first);
    assert_ok(dgemmc_job_ready(earlier, ROWS));
    job_finish(earlier);
    return ends_right(&second, later, waited);
}

static void routines_wait_for_the_jobs_that_they_follow(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_order);
}

static bool check_cancelling(const struct blas *blas) {
    struct operation operation = rig_operation(shape_of(blas, 2 * ROWS, COLUMNS, DEPTH));
    valve_shut_after(COMMAND_DOWNLOAD, 1);
    struct dgemmc_job *job = operation_submit(&operation, OPTIONS(.lookahead = 5));
    assert_eventually(valve_holds_one(COMMAND_DOWNLOAD));
    assert_ok(dgemmc_job_cancel(job));
    catch_up();
    injection_lift();
    const enum dgemmc_error error = dgemmc_job_wait(job, TEST_PATIENCE);
    const struct dgemmc_outcome outcome = outcome_of(job);
    const bool honest = (error == DGEMMC_CANCELLED || operation_succeeded(&operation, error)) &&
                        operation_matches(&operation, outcome.done, outcome.touched);
    dgemmc_job_free(job);
    operation_free(&operation);
    return honest;
}

static void cancelled_routines_say_what_they_wrote(void **state) {
    (void)state;
    each_routine(check_cancelling);
}

static bool check_side_lane(const struct blas *blas) {
    struct operation operation = rig_operation(shape_of(blas, 30, 29, 31));
    return operation_check(&operation, OPTIONS(.flags = DGEMMC_SIDE_LANE));
}

/* The large job has far more tiles than all the small ones let pass. */
static void routines_in_the_side_lane_overtake_a_large_job(void **state) {
    (void)state;
    struct operation large = rig_operation(exact_shape_of(blas_named("dsyrk"), 0, 3000, 2));
    valve_slow(COMMAND_DOWNLOAD, 1e-3);
    struct dgemmc_job *job = operation_submit(&large, OPTIONS(.flags = DGEMMC_MAIN_LANE));
    assert_eventually(valve_holds_one(COMMAND_DOWNLOAD));
    each_routine_on_intended_workers(check_side_lane);
    assert_false(dgemmc_job_test(job));
    injection_lift();
    dgemmc_job_free(job);
    operation_free(&large);
}

static const struct CMUnitTest tests[] = {
    RIG_TEST(routines_read_nothing_past_a_gate),
    RIG_TEST(routines_report_columns_that_are_final),
    RIG_TEST(routines_wait_for_the_jobs_that_they_follow),
    /* These need a device's valves. */
    RIG_TEST(routines_finish_their_lookahead_first),
    RIG_TEST(cancelled_routines_say_what_they_wrote),
    RIG_TEST(routines_in_the_side_lane_overtake_a_large_job),
};

const struct test_list routine_control_tests = {tests, COUNT_OF(tests)};
const struct test_list routine_control_tests_on_cpu = {tests, 3};
