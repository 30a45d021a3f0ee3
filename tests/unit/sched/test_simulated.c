/* The scheduler's decisions, in simulation: every time here is simulated time. */
#include "tests/system/support/testing.h"
#include "tests/unit/sched/simulation.h"

#include <math.h>

static const size_t budget = (size_t)39 << 30;
enum { DEVICES_MOST = UNLESS_SANITIZED(8, 4) };

static const struct job_options by_size = {.lane = LANE_BY_SIZE};

static struct sim *node_of(size_t devices, unsigned cpu_threads) {
    struct sim *sim = sim_create(cpu_threads);
    for (size_t d = 0; d < devices; d++)
        sim_add_device(sim, sim_gpu_flops, budget);
    return sim;
}

static double time_on(size_t devices, unsigned cpu_threads, struct task task) {
    struct sim *sim = node_of(devices, cpu_threads);
    const double seconds = sim_time(sim, task);
    sim_destroy(sim);
    return seconds;
}

/* Large enough for eight GPUs on 200 GB/s of host memory to be bound by their arithmetic. */
static struct task compute_bound(size_t devices) {
    const size_t edge = devices == 8 ? 120000 : 80000;
    return sim_gemm(edge, edge, edge);
}

static void assert_near_bound(const char *what, size_t devices, double seconds, double bound) {
    print_message("simulation: %zu %s: %.1f%% over the lower bound\n", devices, what,
                  100 * (seconds / bound - 1));
    assert_true(seconds >= bound && seconds <= 1.05 * bound);
}

static void equal_devices_finish_near_the_lower_bound(void **state) {
    (void)state;
    for (size_t devices = 2; devices <= DEVICES_MOST; devices *= 2) {
        const struct task task = compute_bound(devices);
        assert_near_bound("equal GPUs", devices, time_on(devices, 0, task),
                          task_flops(&task) / ((double)devices * sim_gpu_flops));
    }
}

static void transposed_operands_finish_near_the_lower_bound(void **state) {
    (void)state;
    for (size_t devices = 4; devices <= DEVICES_MOST; devices *= 2) {
        const size_t edge = devices == 8 ? 90000 : 60000;
        struct task task = sim_gemm(edge, edge, edge);
        task.a = matrix_transpose(task.a);
        task.b = matrix_transpose(task.b);
        assert_near_bound("GPUs, transposed", devices, time_on(devices, 0, task),
                          task_flops(&task) / ((double)devices * sim_gpu_flops));
    }
}

static void unequal_devices_finish_near_the_lower_bound(void **state) {
    (void)state;
    static const double speeds[] = {1, 0.3, 0.7, 1, 0.5, 0.9, 0.2, 1};
    for (size_t devices = 2; devices <= DEVICES_MOST; devices *= 2) {
        /* They all claim full speed at first, so the split starts from a bad guess. */
        struct sim *sim = node_of(devices, 0);
        double rate = 0;
        for (size_t d = 0; d < devices; d++) {
            sim->devices[d].speed = speeds[d];
            rate += speeds[d] * sim_gpu_flops;
        }
        const struct task task = compute_bound(devices);
        assert_near_bound("unequal GPUs", devices, sim_time(sim, task), task_flops(&task) / rate);
        sim_destroy(sim);
    }
}

static void a_device_that_slows_down_halfway_is_made_up_for(void **state) {
    (void)state;
    for (size_t devices = 2; devices <= DEVICES_MOST; devices *= 2) {
        struct sim *sim = node_of(devices, 0);
        struct sched_client *client = sched_client_open(sim->sched, 0);
        const struct task task = compute_bound(devices);
        const double half = task_flops(&task) / 2 / sim_gpu_flops, slowed = 0.25;
        struct sim_job job;
        sim_submit(client, task, by_size, &job);
        sim_run_until(sim, sim_now() + half / (double)devices);
        sim->devices[0].speed = slowed;
        assert_near_bound("GPUs, one slowing to a quarter", devices, sim_finish(sim, &job),
                          half / (double)devices + half / ((double)devices - 1 + slowed));
        sched_client_close(client);
        sim_destroy(sim);
    }
}

static void blocks_are_stolen_from_a_device_that_has_almost_stopped(void **state) {
    (void)state;
    const double alone = time_on(1, 0, sim_gemm(16384, 16384, 16384));
    struct sim *sim = node_of(2, 0);
    sim->devices[1].speed = 0.02;
    assert_true(sim_time(sim, sim_gemm(16384, 16384, 16384)) < 2 * alone);
    sim_destroy(sim);
}

static void a_device_that_was_slow_is_tried_again(void **state) {
    (void)state;
    struct sim *sim = node_of(2, 0);
    sim->devices[1].speed = 0.002;
    sim_time(sim, sim_gemm(8192, 8192, 8192));
    sim_run_until(sim, sim_now() + 3);
    sim->devices[1].speed = 1;
    sim_run_until(sim, sim_now() + 10);
    const uint64_t before = sched_device_report(sim->sched, 1).tiles;
    sim_time(sim, sim_gemm(8192, 8192, 8192));
    assert_true(sched_device_report(sim->sched, 1).tiles > before);
    sim_destroy(sim);
}

static void the_pool_never_delays_a_job_and_speeds_up_a_link_bound_one(void **state) {
    (void)state;
    for (size_t edge = 1000; edge < 20000; edge += edge / 2) {
        const struct task task = sim_gemm(edge, edge, edge);
        assert_true(time_on(1, 14, task) <= 1.02 * time_on(1, 0, task));
    }
    const struct task shallow = sim_gemm(32768, 32768, 128);
    assert_true(1.2 * time_on(1, 14, shallow) <= time_on(1, 0, shallow));
}

static void assert_loss_within(const char *what, double seconds, double base, double most) {
    print_message("simulation: %s: %.1f%% longer\n", what, 100 * (seconds / base - 1));
    assert_true(seconds <= (1 + most) * base);
}

static void the_worst_known_cases_get_no_worse(void **state) {
    (void)state;
    struct task task = sim_gemm(1024, 1024, 128);
    assert_loss_within("1024 x 1024 x 128 with the pool", time_on(1, 14, task), time_on(1, 0, task),
                       0.2);
    task = sim_gemm(2048, 4096, 4096);
    task.b = matrix_transpose(task.b);
    assert_loss_within("2048 x 4096 x 4096 NT with the pool", time_on(1, 14, task),
                       time_on(1, 0, task), 0.1);
    task = sim_gemm(100000, 100000, 100000);
    assert_loss_within("100000^3 on the most GPUs", time_on(DEVICES_MOST, 0, task),
                       task_flops(&task) / (DEVICES_MOST * sim_gpu_flops), 0.1);
}

static void each_panel_is_uploaded_once_when_memory_allows(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    const struct task task = sim_gemm(30011, 20021, 10007);
    sim_time(sim, task);
    const struct worker_report report = sched_device_report(sim->sched, 0);
    assert_true(report.bytes_up ==
                (double)(matrix_bytes(task.a) + matrix_bytes(task.b) + matrix_bytes(task.c)));
    assert_true(report.bytes_down == (double)matrix_bytes(task.c));
    sim_destroy(sim);
}

static void a_tall_product_keeps_no_panel_of_a_finished_band(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    const struct task task = sim_gemm(1 << 24, 1, 64);
    sim_time(sim, task);
    assert_in_range(sim->devices[0].memory_peak, 1, matrix_bytes(task.a) / 8);
    sim_destroy(sim);
}

static void spare_cores_take_c_off_the_link_only_when_that_is_the_limit(void **state) {
    (void)state;
    const struct task link_bound = sim_gemm(8192, 8192, 4096), deep = sim_gemm(8192, 8192, 8192);
    struct sim *sim = node_of(1, 14);
    assert_true(1.1 * sim_time(sim, link_bound) < time_on(1, 0, link_bound));
    const double merged = sched_device_report(sim->sched, 0).bytes_merged;
    assert_true(merged > 0.5 * (double)matrix_bytes(link_bound.c));
    sim_destroy(sim);

    sim = sim_create(14);
    sim_add_device(sim, sim_gpu_flops / 8, budget);
    sim_time(sim, deep);
    assert_true(sched_device_report(sim->sched, 0).bytes_merged == 0);
    sim_destroy(sim);
}

static void a_small_budget_costs_few_extra_uploads(void **state) {
    (void)state;
    struct sim *sim = sim_create(14);
    sim_add_device(sim, sim_gpu_flops, (size_t)4 << 30);
    const struct task task = sim_gemm(32768, 32768, 32768);
    sim_time(sim, task);
    /* A three times, B twice and C once. */
    assert_true(sched_device_report(sim->sched, 0).bytes_up <= 6 * (double)matrix_bytes(task.c));
    sim_destroy(sim);
}

static void jobs_far_larger_than_the_budget_stay_within_it(void **state) {
    (void)state;
    const size_t small = (size_t)1 << 30;
    const struct task tasks[] = {sim_gemm(24000, 24000, 24000), sim_trsm(30000, 24000)};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        struct sim *sim = sim_create(0);
        sim_add_device(sim, sim_gpu_flops, small);
        sim_time(sim, tasks[i]);
        assert_in_range(sim->devices[0].memory_peak, small / 2, small);
        assert_int_equal(sched_cpu_report(sim->sched).tiles, 0);
        sim_destroy(sim);
    }
}

static void small_jobs_go_whole_to_different_devices(void **state) {
    (void)state;
    struct sim *sim = node_of(4, 0);
    struct sched_client *client = sched_client_open(sim->sched, 0);
    struct sim_job jobs[40];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        sim_submit(client, sim_gemm(1024, 1024, 1024), by_size, &jobs[i]);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        sim_finish(sim, &jobs[i]);
    double uploaded = 0;
    for (size_t d = 0; d < 4; d++) {
        assert_in_range(sched_device_report(sim->sched, d).tiles, 8, 12);
        uploaded += sched_device_report(sim->sched, d).bytes_up;
    }
    assert_true(uploaded == 40.0 * 3 * 1024 * 1024 * sizeof(double));
    sched_client_close(client);
    sim_destroy(sim);
}

/* A client that submits its next job as soon as the last has ended. */
struct stream {
    struct sched_client *client;
    size_t edge;
    struct sim_job job;
    double jobs, longest;
};

static void run_streams(struct sim *sim, struct stream *streams, size_t count, double seconds) {
    for (const double until = sim_now() + seconds; sim_now() < until; sim_advance(sim, until)) {
        for (struct stream *s = streams; s < streams + count; s++) {
            if (s->job.job && s->job.ended == 0)
                continue;
            s->jobs += s->job.job != NULL;
            s->longest = fmax(s->longest, s->job.ended - s->job.submitted);
            sim_submit(s->client, sim_gemm(s->edge, s->edge, s->edge), by_size, &s->job);
        }
    }
    for (struct stream *s = streams; s < streams + count; s++) {
        sim_finish(sim, &s->job);
        sched_client_close(s->client);
    }
}

static void users_share_equally_and_then_their_clients_do(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    struct stream streams[4];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = (struct stream){.client = sched_client_open(sim->sched, i > 0), .edge = 8192};
    run_streams(sim, streams, COUNT_OF(streams), 6);
    for (size_t i = 1; i < COUNT_OF(streams); i++)
        assert_true(fabs(3 * streams[i].jobs / streams[0].jobs - 1) < 0.1);
    sim_destroy(sim);
}

static void a_client_does_not_pay_for_the_slowness_of_the_pool(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 16);
    struct stream streams[8];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = (struct stream){.client = sched_client_open(sim->sched, 0), .edge = 12288};
    run_streams(sim, streams, COUNT_OF(streams), 3);
    assert_true(sched_cpu_report(sim->sched).tiles > 0);
    for (size_t i = 1; i < COUNT_OF(streams); i++)
        assert_true(fabs(streams[i].longest / streams[0].longest - 1) < 0.1);
    sim_destroy(sim);
}

static void a_side_job_overtakes_a_large_one(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    struct sched_client *client = sched_client_open(sim->sched, 0);
    struct sim_job large, side;
    sim_submit(client, sim_gemm(32768, 32768, 32768), by_size, &large);
    size_t count = 0;
    for (; large.ended == 0; count++) {
        sim_submit(client, sim_gemm(1024, 1024, 1024), by_size, &side);
        assert_true(sim_finish(sim, &side) < 0.01);
        sim_run_until(sim, sim_now() + 0.007);
    }
    assert_true(count > 50);
    sched_client_close(client);
    sim_destroy(sim);
}

static void a_flood_of_side_jobs_does_not_starve_the_main_lane(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    struct stream streams[9];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] =
            (struct stream){.client = sched_client_open(sim->sched, 0), .edge = i ? 1024 : 8192};
    run_streams(sim, streams, COUNT_OF(streams), 2);
    assert_true(streams[0].jobs >= 5);
    assert_true(streams[1].jobs >= 100);
    sim_destroy(sim);
}

static void a_burst_from_many_clients_does_not_hold_up_a_smaller_job(void **state) {
    (void)state;
    enum { CLIENTS = 500 };
    static struct sched_client *clients[CLIENTS];
    static struct sim_job burst[CLIENTS];
    struct sim *sim = node_of(1, 0);
    struct sched_client *neighbour = sched_client_open(sim->sched, 0);
    for (size_t i = 0; i < CLIENTS; i++) {
        clients[i] = sched_client_open(sim->sched, 0);
        sim_submit(clients[i], sim_gemm(1024, 1024, 1024), by_size, &burst[i]);
    }
    for (int i = 0; i < 3; i++) {
        struct sim_job tiny;
        sim_submit(neighbour, sim_gemm(8, 8, 8), by_size, &tiny);
        assert_true(sim_finish(sim, &tiny) < 0.05);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        sim_finish(sim, &burst[i]);
        sched_client_close(clients[i]);
    }
    sched_client_close(neighbour);
    sim_destroy(sim);
}

static void cancelling_takes_effect_between_steps(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    struct sched_client *client = sched_client_open(sim->sched, 0);
    struct sim_job job;
    sim_submit(client, sim_gemm(32768, 32768, 32768), by_size, &job);
    sim_run_until(sim, sim_now() + 0.05);
    sched_job_cancel(job.job);
    assert_true(sim_finish(sim, &job) < 0.06);
    assert_int_equal(job.news.result, JOB_CANCELLED);
    assert_int_equal(job.news.touched, 0);
    sched_client_close(client);
    sim_destroy(sim);
}

static void offers_are_declined_once_the_node_is_booked(void **state) {
    (void)state;
    struct sim *sim = node_of(1, 0);
    struct sched_client *client = sched_client_open(sim->sched, 0);
    const struct task task = sim_gemm(4096, 4096, 4096);
    size_t taken = 0;
    for (size_t rank = 0; rank < 128; rank++)
        taken += sched_offer(client, &task, 0.1);
    assert_in_range(taken, 8, 14);
    sim_run_until(sim, sim_now() + 0.1);
    assert_true(sched_offer(client, &task, 0.1));
    sched_client_close(client);
    sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_devices_finish_near_the_lower_bound),
        cmocka_unit_test(transposed_operands_finish_near_the_lower_bound),
        cmocka_unit_test(unequal_devices_finish_near_the_lower_bound),
        cmocka_unit_test(a_device_that_slows_down_halfway_is_made_up_for),
        cmocka_unit_test(blocks_are_stolen_from_a_device_that_has_almost_stopped),
        cmocka_unit_test(a_device_that_was_slow_is_tried_again),
        cmocka_unit_test(the_pool_never_delays_a_job_and_speeds_up_a_link_bound_one),
        cmocka_unit_test(the_worst_known_cases_get_no_worse),
        cmocka_unit_test(each_panel_is_uploaded_once_when_memory_allows),
        cmocka_unit_test(a_tall_product_keeps_no_panel_of_a_finished_band),
        cmocka_unit_test(spare_cores_take_c_off_the_link_only_when_that_is_the_limit),
        cmocka_unit_test(a_small_budget_costs_few_extra_uploads),
        cmocka_unit_test(jobs_far_larger_than_the_budget_stay_within_it),
        cmocka_unit_test(small_jobs_go_whole_to_different_devices),
        cmocka_unit_test(users_share_equally_and_then_their_clients_do),
        cmocka_unit_test(a_client_does_not_pay_for_the_slowness_of_the_pool),
        cmocka_unit_test(a_side_job_overtakes_a_large_one),
        cmocka_unit_test(a_flood_of_side_jobs_does_not_starve_the_main_lane),
        cmocka_unit_test(a_burst_from_many_clients_does_not_hold_up_a_smaller_job),
        cmocka_unit_test(cancelling_takes_effect_between_steps),
        cmocka_unit_test(offers_are_declined_once_the_node_is_booked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
