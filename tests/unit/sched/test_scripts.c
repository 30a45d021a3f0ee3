/* Factorisations: their scripts, and their jobs on a simulated GPU, in simulated time. */
#include "daemon/sched/algorithm/script.h"
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"
#include "tests/unit/sched/simulation.h"

#include <math.h>

static const size_t budget = (size_t)39 << 30;
static const struct job_options by_size = {.lane = LANE_BY_SIZE};

static bool ranges_meet(struct range a, struct range b) {
    return a.first < range_end(b) && b.first < range_end(a);
}

static struct area written_by(const struct action *action, size_t rows) {
    if (action->kind == ACTION_SWAP)
        return (struct area){range_between(action->depth.first, rows), action->cols};
    if (action->kind == ACTION_SOLVE)
        return (struct area){action->depth, action->cols};
    const bool writes = action->kind == ACTION_MULTIPLY || action->kind == ACTION_LU ||
                        action->kind == ACTION_CHOLESKY || action->kind == ACTION_FINAL;
    return writes ? (struct area){action->rows, action->cols} : (struct area){{0, 0}, {0, 0}};
}

static void check_script(const struct plan *plan) {
    const struct script *script = &plan->script;
    double sent = 0, flops = 0;
    for (size_t i = 0; i < script->count; i++) {
        const struct action *action = &script->actions[i];
        flops += action_flops(action, ELEMENT_DOUBLE);
        if (action->kind == ACTION_MULTIPLY)
            assert_true(action->depth.count <= plan->depth &&
                        action->b_col + action->cols.count <= script_panel_cols(plan));
        if (action->kind != ACTION_FINAL)
            continue;
        sent += matrix_used_elements(matrix_block(plan->task->c, action->rows, action->cols));
        for (size_t later = i + 1; later < script->count; later++) {
            const struct area area = written_by(&script->actions[later], plan->rows);
            assert_false(area_elements(area) && ranges_meet(area.rows, action->rows) &&
                         ranges_meet(area.cols, action->cols));
        }
    }
    assert_true(sent == matrix_used_elements(plan->task->c));
    assert_true(flops > 0.999 * task_flops(plan->task) && flops < 2 * task_flops(plan->task));
}

static void every_element_goes_down_once_and_only_after_its_last_change(void **state) {
    (void)state;
    struct rng rng = {13};
    for (int turn = 0; turn < 300; turn++) {
        const size_t cols = (size_t)pow(9000, fabs(rng_real(&rng))),
                     tile = 16U << rng_between(&rng, 0, 3);
        const struct task task = turn % 2
                                     ? sim_cholesky(cols)
                                     : sim_lu(cols + (size_t)rng_between(&rng, 0, 1) * 777, cols);
        const struct worker_spec spec = {
            .rates = {pow(10, (double)rng_between(&rng, 11, 14)), sim_link, sim_link, 1e-4},
            .methods[METHOD_FP64] = {{tile, tile / 2, 8}, .speed = 1},
            .budget = (size_t)1 << rng_between(&rng, 28, 35),
            .buffer_max = budget,
            .compute_units = (size_t)rng_between(&rng, 1, 132)};
        struct plan plan;
        require(algorithm_plan(
            &plan, &task,
            &(struct plan_request){.device = profile_of(&spec, METHOD_FP64, ELEMENT_DOUBLE),
                                   .devices = 1}));
        check_script(&plan);
        plan_free(&plan);
    }
}

static struct sim *one_gpu(unsigned threads, size_t bytes) {
    struct sim *sim = sim_create(threads);
    sim_add_device(sim, sim_gpu_flops, bytes);
    return sim;
}

static void the_matrix_moves_once_each_way_behind_the_arithmetic(void **state) {
    (void)state;
    const struct task tasks[] = {sim_lu(32768, 32768), sim_cholesky(32768)};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        struct sim *sim = one_gpu(14, budget);
        const double seconds = sim_time(sim, tasks[i]);
        const struct worker_report report = sched_device_report(sim->sched, 0);
        const double bytes = matrix_used_elements(tasks[i].c) * sizeof(double);
        assert_true(report.bytes_up >= bytes && report.bytes_up < 1.05 * bytes);
        assert_true(report.bytes_down >= bytes && report.bytes_down < 1.05 * bytes);
        print_message("simulation: %.0f ms, %.0f of them idle\n", 1e3 * seconds,
                      1e3 * (seconds - report.busy_seconds));
        /* Of the two copies, less than a quarter shows. */
        assert_true(seconds - report.busy_seconds < bytes / sim_link / 2);
        sim_destroy(sim);
    }
}

static void a_factorisation_leaves_others_their_share(void **state) {
    (void)state;
    struct sim *sim = one_gpu(0, budget);
    const double alone = sim_time(sim, sim_gemm(12288, 12288, 12288));
    struct sched_client *client = sched_client_open(sim->sched, 1);
    struct sim_job lu;
    sim_submit(client, sim_lu(49152, 49152), by_size, &lu);
    for (int turn = 0; turn < 40; turn++) {
        sim_run_until(sim, sim_now() + 0.02);
        assert_true(sim_time(sim, sim_gemm(512, 512, 512)) < 0.01);
    }
    assert_true(sim_time(sim, sim_gemm(12288, 12288, 12288)) < 2.5 * alone);
    assert_true(lu.ended == 0);
    sim_finish(sim, &lu);
    assert_int_equal(lu.news.result, JOB_DONE);
    sched_client_close(client);
    sim_destroy(sim);
}

static void a_cancel_ends_it_at_once_and_says_whether_it_has_written(void **state) {
    (void)state;
    for (unsigned turn = 0; turn < 3; turn++) {
        struct sim *sim = turn < 2 ? one_gpu(0, budget) : sim_create(8);
        struct sched_client *client = sched_client_open(sim->sched, 0);
        struct sim_job job;
        sim_submit(client, sim_lu(32768, 32768), by_size, &job);
        sim_run_until(sim, sim_now() + (turn ? 0.45 : 0.1));
        const double cancelled = sim_now();
        sched_job_cancel(job.job);
        sim_finish(sim, &job);
        assert_int_equal(job.news.result, JOB_CANCELLED);
        assert_true(job.ended - cancelled < 0.01);
        assert_int_equal(job.news.touched, turn ? 32768 : 0);
        sched_client_close(client);
        sim_destroy(sim);
    }
}

/* The bytes that go up for a solve with one column, after the factorisation. */
static double solve_upload(struct task factor, bool held, bool transposed) {
    struct sim *sim = one_gpu(0, budget);
    struct sched_client *client = sched_client_open(sim->sched, 0);
    struct sched_hold *hold = held ? sched_hold(client, matrix_stored(factor.c)) : NULL;
    struct sim_job job;
    sim_submit(client, factor, by_size, &job);
    sim_finish(sim, &job);
    const double before = sched_device_report(sim->sched, 0).bytes_up;
    struct matrix lower = factor.c;
    lower.structure = STRUCTURE_LOWER;
    sim_submit(
        client,
        task_solve(1, transposed ? matrix_transpose(lower) : lower, sim_gemm(lower.rows, 1, 1).c),
        by_size, &job);
    sim_finish(sim, &job);
    const double bytes = sched_device_report(sim->sched, 0).bytes_up - before;
    if (hold) {
        job = (struct sim_job){0};
        sched_fetch(hold, FETCH_RELEASE, &job);
        sim_finish(sim, &job);
    }
    sched_client_close(client);
    sim_destroy(sim);
    return bytes;
}

/* Held factors in single precision are rounded last, which may end before or after the download. */
static void a_job_ends_whichever_step_ends_last(void **state) {
    (void)state;
    struct task factors[] = {sim_lu(100, 100), sim_cholesky(100)};
    for (size_t i = 0; i < 2 * COUNT_OF(factors); i++) {
        struct sim *sim = one_gpu(0, budget);
        sim->devices[0].speed = i % 2 ? 1e-5 : 1;
        factors[i / 2].c.element = ELEMENT_FLOAT;
        struct sched_client *client = sched_client_open(sim->sched, 0);
        struct sched_hold *hold = sched_hold(client, matrix_stored(factors[i / 2].c));
        assert_non_null(hold);
        struct sim_job job;
        sim_submit(client, factors[i / 2], by_size, &job);
        sim_finish(sim, &job);
        assert_int_equal(job.news.result, JOB_DONE);
        job = (struct sim_job){0};
        sched_fetch(hold, FETCH_RELEASE, &job);
        sim_finish(sim, &job);
        sched_client_close(client);
        sim_destroy(sim);
    }
}

static void held_factors_are_not_uploaded_again(void **state) {
    (void)state;
    enum { N = 10000 };
    struct task upper = sim_cholesky(N);
    upper.c.transposed = true;
    const struct task factors[] = {sim_lu(N, N), sim_cholesky(N), upper};
    for (size_t i = 0; i < 2 * COUNT_OF(factors); i++) {
        assert_true(solve_upload(factors[i / 2], true, i % 2) == N * sizeof(double));
        assert_true(solve_upload(factors[i / 2], false, i % 2) > 0.5 * N * N * sizeof(double));
    }
}

static void every_part_of_a_matrix_past_the_budget_runs_on_the_device(void **state) {
    (void)state;
    enum { N = 20000 };
    for (size_t bytes = (size_t)256 << 20; bytes < (size_t)4 << 30; bytes += bytes / 3) {
        struct sim *sim = one_gpu(0, bytes);
        const struct task lu = sim_lu(N, N), cholesky = sim_cholesky(N);
        const size_t width = sched_factor_width(sim->sched, &lu, &by_size);
        assert_true(width < N && 4 * width * N * sizeof(double) > bytes);
        for (size_t rows = N; rows >= width; rows -= size_max(width, rows / 4))
            sim_time(sim, sim_lu(rows, width));
        sim_time(sim, sim_cholesky(sched_factor_width(sim->sched, &cholesky, &by_size)));
        assert_int_equal(sched_cpu_report(sim->sched).tiles, 0);
        assert_true(sim->devices[0].memory_peak <= bytes);
        sim_destroy(sim);
    }
}

static void the_narrowest_parts_need_room_only_for_panels_as_deep(void **state) {
    (void)state;
    enum { N = 10000 };
    struct sim *sim = one_gpu(0, (size_t)44 << 20);
    const struct task lu = sim_lu(N, N);
    const size_t width = sched_factor_width(sim->sched, &lu, &by_size);
    assert_true(width < N);
    sim_time(sim, sim_lu(N, width));
    assert_int_equal(sched_cpu_report(sim->sched).tiles, 0);
    sim_destroy(sim);
}

static size_t width_with(size_t devices, double flops, const struct task *task) {
    struct sim *sim = sim_create(8);
    for (size_t d = 0; d < devices; d++)
        sim_add_device(sim, flops, budget);
    const size_t width = sched_factor_width(sim->sched, task, &by_size);
    sim_destroy(sim);
    return width;
}

static void it_is_cut_for_several_devices_only_if_they_gain_more_than_the_link_loses(void **state) {
    (void)state;
    const struct task lu = sim_lu(32768, 32768);
    assert_int_equal(width_with(0, 0, &lu), 32768);
    assert_int_equal(width_with(1, 1e12, &lu), 32768);
    assert_int_equal(width_with(2, sim_gpu_flops, &lu), 32768);
    assert_int_equal(width_with(2, 1e12, &lu), 4096);
}

static void the_pool_factors_on_all_its_threads(void **state) {
    (void)state;
    const struct task tasks[] = {sim_lu(10000, 10000), sim_cholesky(10000)};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        struct sim *sim = sim_create(8);
        assert_true(sim_time(sim, tasks[i]) < task_flops(&tasks[i]) / (5 * sim_core_flops));
        sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_element_goes_down_once_and_only_after_its_last_change),
        cmocka_unit_test(the_matrix_moves_once_each_way_behind_the_arithmetic),
        cmocka_unit_test(a_factorisation_leaves_others_their_share),
        cmocka_unit_test(a_cancel_ends_it_at_once_and_says_whether_it_has_written),
        cmocka_unit_test(a_job_ends_whichever_step_ends_last),
        cmocka_unit_test(held_factors_are_not_uploaded_again),
        cmocka_unit_test(every_part_of_a_matrix_past_the_budget_runs_on_the_device),
        cmocka_unit_test(the_narrowest_parts_need_room_only_for_panels_as_deep),
        cmocka_unit_test(it_is_cut_for_several_devices_only_if_they_gain_more_than_the_link_loses),
        cmocka_unit_test(the_pool_factors_on_all_its_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
