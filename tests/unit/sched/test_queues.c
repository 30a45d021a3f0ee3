/* Queues as long as the default limits allow, and offers, on a simulated node. They would not end
 * in any useful time if every change in a queue cost a pass over it. */
#include "tests/system/support/testing.h"
#include "tests/unit/sched/simulation.h"

#include <math.h>

enum { JOBS = UNLESS_SANITIZED(65536, 4096), HOLDS = 50, RANKS = 128 };

static const struct job_options plain = {.lane = LANE_BY_SIZE};
static const struct job_options gated = {.lane = LANE_BY_SIZE, .gated = true};

static struct sim *sim;
static struct sched_client *client;
static struct sim_job jobs[JOBS];

static int set_up(void **state) {
    (void)state;
    sim = sim_create(1);
    sim_add_device(sim, sim_gpu_flops, (size_t)39 << 30);
    client = sched_client_open(sim->sched, 0);
    return !client;
}

static int tear_down(void **state) {
    (void)state;
    sched_client_close(client);
    sim_destroy(sim);
    return 0;
}

static void expect(size_t first, size_t end, enum job_result result) {
    for (size_t i = first; i < end; i++) {
        sim_finish(sim, &jobs[i]);
        assert_int_equal(jobs[i].news.result, result);
    }
}

static void submit_chain(struct task task) {
    sim_submit(client, task, gated, &jobs[0]);
    for (size_t i = 1; i < JOBS; i++) {
        struct job_options options = {
            .lane = LANE_BY_SIZE, .after = &jobs[i - 1].job, .after_count = 1};
        sim_submit(client, task, options, &jobs[i]);
    }
    const struct client_report report = sched_client_report(client);
    assert_true(report.jobs_running == 1 && report.jobs_waiting == JOBS - 1);
}

static void fetch(struct sched_hold *hold, enum fetch how, struct sim_job *job) {
    *job = (struct sim_job){0};
    job->job = sched_fetch(hold, how, job);
    require(job->job);
}

static void discard(struct sched_hold *hold) {
    struct sim_job job;
    fetch(hold, FETCH_DISCARD, &job);
    sim_finish(sim, &job);
}

static void a_long_chain_runs_in_order(void **state) {
    (void)state;
    submit_chain(sim_gemm(8, 8, 8));
    sched_job_ready(jobs[0].job, 8);
    expect(0, JOBS, JOB_DONE);
    for (size_t i = 1; i < JOBS; i++)
        require(jobs[i].ended > jobs[i - 1].ended);
}

static void a_cancel_in_a_long_chain_fails_only_what_follows(void **state) {
    (void)state;
    submit_chain(sim_gemm(8, 8, 8));
    sched_job_cancel(jobs[9].job);
    expect(9, 10, JOB_CANCELLED);
    expect(10, JOBS, JOB_DEPENDENCY_FAILED);
    assert_int_equal(sched_client_report(client).jobs_waiting, 8);
    sched_client_cancel(client);
    expect(0, 9, JOB_CANCELLED);
}

static void jobs_at_their_gates_cost_the_workers_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < JOBS; i++) {
        sim_submit(client, sim_gemm(8, 8, 8), gated, &jobs[i]);
        sim_advance(sim, INFINITY);
    }
    for (size_t i = JOBS; i-- > JOBS / 2;) {
        sched_job_ready(jobs[i].job, 8);
        expect(i, i + 1, JOB_DONE);
    }
    sched_client_cancel(client);
    expect(0, JOBS / 2, JOB_CANCELLED);
}

static void gates_opened_backwards_still_run_oldest_first(void **state) {
    (void)state;
    for (size_t i = 0; i < JOBS; i++)
        sim_submit(client, sim_gemm(8, 8, 8), gated, &jobs[i]);
    for (size_t i = JOBS; i-- > 0;)
        sched_job_ready(jobs[i].job, 8);
    expect(0, JOBS, JOB_DONE);
    for (size_t i = 1024; i < JOBS; i++)
        require(jobs[i].ended > jobs[i - 1024].ended);
}

static void holds_order_a_long_queue(void **state) {
    (void)state;
    struct task tasks[HOLDS];
    struct sched_hold *holds[HOLDS];
    for (size_t h = 0; h < HOLDS; h++) {
        tasks[h] = sim_gemm(8, 8, 8);
        require((holds[h] = sched_hold(client, tasks[h].c)));
    }
    for (size_t i = 0; i < JOBS; i++)
        sim_submit(client, tasks[i % HOLDS], plain, &jobs[i]);
    assert_int_equal(sched_client_report(client).jobs_running, HOLDS);
    expect(0, JOBS / 4, JOB_DONE);
    for (size_t i = HOLDS; i < JOBS / 4; i++)
        require(jobs[i].ended > jobs[i - HOLDS].ended);
    sched_client_cancel(client);
    for (size_t h = 0; h < HOLDS; h++)
        discard(holds[h]);
    assert_int_equal(sched_client_report(client).jobs_waiting, 0);
}

static void readers_of_a_late_hold_run_together_between_its_writers(void **state) {
    (void)state;
    const struct task writer = sim_gemm(64, 64, 64);
    sim_submit(client, writer, gated, &jobs[0]);
    struct sched_hold *hold = sched_hold(client, writer.c);
    require(hold);
    for (size_t i = 1; i <= 2; i++) {
        struct task reader = sim_gemm(64, 64, 64);
        reader.a = writer.c;
        sim_submit(client, reader, gated, &jobs[i]);
    }
    sim_submit(client, writer, plain, &jobs[3]);
    fetch(hold, FETCH_RELEASE, &jobs[4]);
    static const size_t running[] = {1, 2, 1};
    for (size_t i = 0; i < COUNT_OF(running); i++) {
        assert_int_equal(sched_client_report(client).jobs_running, running[i]);
        sched_job_ready(jobs[i].job, 64);
        expect(i, i + 1, JOB_DONE);
    }
    expect(3, 5, JOB_DONE);
}

static void a_user_with_too_many_overlaps_is_crowded_until_they_go(void **state) {
    (void)state;
    enum { SIDE = 1024 };
    _Static_assert(SIDE * SIDE == OVERLAPS_MAX, "each hold's release touches every hold");
    static struct sched_hold *holds[SIDE];
    const struct matrix matrix = sim_gemm(8, 8, 8).c;
    for (size_t h = 0; h < SIDE; h++) {
        assert_false(sched_client_is_crowded(client));
        require((holds[h] = sched_hold(client, matrix)));
    }
    for (size_t h = 0; h < SIDE; h++) {
        assert_int_equal(sched_client_is_crowded(client), h == 0);
        discard(holds[h]);
    }
}

static void open_ranks(struct sched_client *ranks[RANKS], uint32_t user, uint32_t user_step) {
    for (uint32_t i = 0; i < RANKS; i++)
        require((ranks[i] = sched_client_open(sim->sched, user + i * user_step)));
}

static void close_ranks(struct sched_client *ranks[RANKS]) {
    for (size_t i = 0; i < RANKS; i++)
        sched_client_close(ranks[i]);
}

static void ranks_that_ask_together_do_not_all_hear_yes(void **state) {
    (void)state;
    const struct task task = sim_gemm(4096, 4096, 4096);
    struct sched_client *ranks[RANKS];
    for (uint32_t user_step = 0; user_step <= 1; user_step++) {
        open_ranks(ranks, 1, user_step);
        size_t taken = 0;
        for (size_t i = 0; i < RANKS; i++)
            taken += sched_offer(ranks[i], &task, 0.1);
        assert_in_range(taken, 8, 14);
        close_ranks(ranks);
    }
}

static void bookings_take_no_more_from_others_than_a_fair_share(void **state) {
    (void)state;
    const struct task huge = sim_gemm(30000, 30000, 30000), task = sim_gemm(4096, 4096, 4096);
    struct sched_client *ranks[RANKS];
    open_ranks(ranks, 1, 0);
    assert_true(sched_offer(ranks[0], &huge, 1e9));
    assert_true(sched_offer(ranks[1], &task, 0.025));
    for (size_t i = 0; i < RANKS; i++)
        assert_true(sched_offer(ranks[i], &huge, 1e9));
    assert_true(sched_offer(client, &task, 0.025));
    close_ranks(ranks);
}

static void a_booking_ends_with_its_submission_or_its_client(void **state) {
    (void)state;
    const struct task huge = sim_gemm(30000, 30000, 30000), task = sim_gemm(4096, 4096, 4096);
    struct task half = huge;
    half.b.cols = half.c.cols = 15000;
    assert_true(sched_offer(client, &huge, 1e9));
    for (size_t i = 0; i < 2; i++) {
        assert_false(sched_offer(client, &task, 0.1));
        sim_submit(client, half, gated, &jobs[i]);
    }
    assert_true(sched_offer(client, &task, 0.1));
    assert_true(sched_offer(client, &huge, 1e9));
    sched_client_cancel(client);
    assert_true(sched_offer(client, &task, 0.1));
    expect(0, 2, JOB_CANCELLED);
}

#define NODE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        NODE_TEST(a_long_chain_runs_in_order),
        NODE_TEST(a_cancel_in_a_long_chain_fails_only_what_follows),
        NODE_TEST(jobs_at_their_gates_cost_the_workers_nothing),
        NODE_TEST(gates_opened_backwards_still_run_oldest_first),
        NODE_TEST(holds_order_a_long_queue),
        NODE_TEST(readers_of_a_late_hold_run_together_between_its_writers),
        NODE_TEST(a_user_with_too_many_overlaps_is_crowded_until_they_go),

        NODE_TEST(ranks_that_ask_together_do_not_all_hear_yes),
        NODE_TEST(bookings_take_no_more_from_others_than_a_fair_share),
        NODE_TEST(a_booking_ends_with_its_submission_or_its_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
