/* The scheduler among real threads, with a tight budget, against the same work done plainly.
 * All numbers are small integers, so every order of summation gives the same result. */
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"
#include "tests/unit/sched/stand_in.h"

#include <stdlib.h>

enum { EDGE = 40, CLIENTS = 6, CHAIN = 3, DEVICES = 2, BUDGET = 24 << 10 };

/* One client's chain of jobs on one output. */
struct chain {
    struct sched_client *client;
    double a[EDGE * EDGE], b[EDGE * EDGE], c[EDGE * EDGE], expected[EDGE * EDGE];
    struct sched_job *jobs[CHAIN + 2];
    size_t submitted, ended, columns, ready;
};

struct node {
    struct sched *sched;
    struct stand_in pool, devices[DEVICES];
    sem_t news;
    struct rng rng;
    struct chain chains[CLIENTS];
};

static size_t pick(struct node *node, size_t low, size_t high) {
    return (size_t)rng_between(&node->rng, (int64_t)low, (int64_t)high);
}

static struct matrix view_of(double *data, size_t rows, size_t cols, bool transposed) {
    return (struct matrix){
        .data = data, .rows = rows, .cols = cols, .ld = EDGE, .transposed = transposed};
}

/* A's only entries off the diagonal join neighbours, so that a solve stays exact. */
static void fill(struct node *node, struct chain *chain, bool solve) {
    for (size_t i = 0; i < (size_t)EDGE * EDGE; i++) {
        const size_t row = i % EDGE, col = i / EDGE;
        const bool near = row + 1 >= col && col + 1 >= row;
        chain->a[i] = solve ? near * (pick(node, 0, 1) ? 1 : -1) : (double)pick(node, 0, 6) - 3;
        chain->b[i] = (double)pick(node, 0, 6) - 3;
        chain->c[i] = chain->expected[i] = (double)pick(node, 0, 6) - 3;
    }
}

static struct task random_task(struct node *node, struct chain *chain, struct matrix c,
                               bool solve) {
    const double factor = (double)pick(node, 0, 3) - 1;
    if (solve) {
        const struct matrix sides = pick(node, 0, 1) ? matrix_transpose(c) : c;
        struct matrix triangle = view_of(chain->a, sides.rows, sides.rows, pick(node, 0, 1));
        triangle.structure = pick(node, 0, 1) ? STRUCTURE_UPPER : STRUCTURE_LOWER;
        triangle.unit_diagonal = pick(node, 0, 1);
        return task_solve(factor, triangle, sides);
    }
    const size_t k = pick(node, 0, 1) ? EDGE : pick(node, 0, EDGE);
    return task_product(2, view_of(chain->a, c.rows, k, false),
                        view_of(chain->b, k, c.cols, pick(node, 0, 1)), factor, c);
}

static void start_chain(struct node *node, struct chain *chain) {
    const bool solve = !pick(node, 0, 2);
    const struct matrix c = view_of(chain->c, pick(node, 1, EDGE), pick(node, 1, EDGE), false);
    struct sched_hold *held[2] = {NULL, NULL};
    fill(node, chain, solve);
    if (pick(node, 0, 1)) {
        held[0] = sched_hold(chain->client, c);
        held[1] = sched_hold(chain->client, view_of(chain->a, c.rows, EDGE, false));
    }
    chain->ended = chain->ready = 0;
    for (chain->submitted = 0; chain->submitted < CHAIN; chain->submitted++) {
        const size_t n = chain->submitted;
        struct task task = random_task(node, chain, c, solve);
        const struct job_options options = {.owner = chain,
                                            .lane = (enum lane)pick(node, 0, LANE_BY_SIZE),
                                            .gated = !n && pick(node, 0, 1),
                                            .lookahead = pick(node, 0, 3) ? 0 : 5,
                                            .max_devices = (unsigned)pick(node, 0, 5),
                                            .after = &chain->jobs[n ? n - 1 : 0],
                                            .after_count = n && !held[0]};
        chain->jobs[n] = sched_submit(chain->client, &task, &options);
        if (!n)
            chain->columns = options.gated ? task.c.cols : 0;
        task.c.data = chain->expected;
        task_run_plainly(&task);
    }
    for (size_t i = 0; i < 2 && held[0]; i++)
        chain->jobs[chain->submitted++] = sched_fetch(held[i], FETCH_RELEASE, chain);
}

/* Opens gates a little, and returns whether any was still closed. */
static bool open_gates(struct node *node) {
    bool any = false;
    for (struct chain *chain = node->chains; chain < node->chains + CLIENTS; chain++) {
        if (chain->ready >= chain->columns)
            continue;
        chain->ready += pick(node, 1, 12);
        sched_job_ready(chain->jobs[0], chain->ready);
        any = true;
    }
    return any;
}

static void await_news(struct node *node) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += TEST_PATIENCE;
    require(sem_timedwait(&node->news, &deadline) == 0);
}

static void end_chain(struct chain *chain) {
    for (size_t i = 0; i < chain->submitted; i++)
        sched_job_free(chain->jobs[i]);
    for (size_t i = 0; i < (size_t)EDGE * EDGE; i++)
        require(chain->c[i] == chain->expected[i]);
}

static void disturb(struct node *node) {
    const size_t device = pick(node, 0, DEVICES - 1);
    const enum device_mode mode =
        (enum device_mode)(pick(node, 0, 1) * pick(node, 0, DEVICE_DRAINED));
    if (!pick(node, 0, 20))
        sched_set_mode(node->sched, device, mode);
}

static void notify(void *context) {
    sem_post(context);
}

static void run_chains(size_t tile, enum merging merge, size_t total) {
    struct node *node = calloc(1, sizeof *node);
    require(node);
    node->rng = rng_seeded((uint32_t)tile);
    sem_init(&node->news, 0, 0);
    node->sched =
        sched_create(&(struct sched_settings){tile, test_clock, notify, &node->news, merge});
    stand_in_start(&node->pool, node->sched, 0, 1e7);
    for (size_t d = 0; d < DEVICES; d++)
        stand_in_start(&node->devices[d], node->sched, (size_t)BUDGET << d, 2e7);
    for (size_t i = 0; i < CLIENTS; i++) {
        node->chains[i].client = sched_client_open(node->sched, (uint32_t)i % 2);
        start_chain(node, &node->chains[i]);
    }
    for (size_t started = CLIENTS, ended = 0; ended < total;) {
        struct job_news news;
        if (!sched_collect(node->sched, &news)) {
            if (!open_gates(node))
                await_news(node);
            continue;
        }
        disturb(node);
        struct chain *chain = news.owner;
        if (news.result == JOB_RUNNING)
            continue;
        assert_int_equal(news.result, JOB_DONE);
        if (++chain->ended < chain->submitted)
            continue;
        end_chain(chain);
        ended++;
        if (started++ < total)
            start_chain(node, chain);
    }
    for (size_t i = 0; i < CLIENTS; i++)
        sched_client_close(node->chains[i].client);
    for (size_t d = 0; d < DEVICES; d++) {
        stand_in_stop(&node->devices[d]);
        assert_true(sched_device_report(node->sched, d).tiles > 0);
        assert_int_equal(sched_device_report(node->sched, d).memory_used, 0);
    }
    stand_in_stop(&node->pool);
    sched_destroy(node->sched);
    free(node);
}

static void chains_with_gates_holds_and_drains_agree_with_plain_loops(void **state) {
    (void)state;
    const size_t total = test_long() ? 20000 : 150;
    run_chains(0, MERGING_ON_DEVICE, total);
    run_chains(7, MERGING_AUTO, total);
    run_chains(14, MERGING_ON_HOST, total);
}

static struct matrix random_matrix(struct node *node, size_t rows, size_t cols, bool transposed) {
    double *data = malloc(rows * cols * sizeof *data);
    require(data);
    for (size_t i = 0; i < rows * cols; i++)
        data[i] = (double)pick(node, 0, 6) - 3;
    return (struct matrix){.data = data,
                           .rows = rows,
                           .cols = cols,
                           .ld = transposed ? cols : rows,
                           .transposed = transposed};
}

static void check_shared_panels(size_t m, size_t n, size_t k, bool transposed) {
    static struct node node;
    node.rng = rng_seeded(1);
    sem_init(&node.news, 0, 0);
    node.sched =
        sched_create(&(struct sched_settings){0, test_clock, notify, &node.news, MERGING_AUTO});
    stand_in_start(&node.pool, node.sched, 0, 1e7);
    stand_in_start(&node.devices[0], node.sched, 64 << 20, 2e10);
    const struct task task =
        task_product(1, random_matrix(&node, m, k, false), random_matrix(&node, k, n, transposed),
                     0, random_matrix(&node, m, n, false));
    struct sched_client *client = sched_client_open(node.sched, 0);
    struct sched_job *job = sched_submit(client, &task, &(struct job_options){.lane = LANE_MAIN});
    struct job_news news;
    while (!sched_collect(node.sched, &news))
        await_news(&node);
    assert_int_equal(news.result, JOB_DONE);
    assert_true(node.devices[0].inset_products > 0);

    /* Rows far apart, since a wrong part of B spoils whole columns. */
    for (size_t i = 0; i < m; i += m / 4) {
        const struct range row = {i, 1};
        const struct matrix left = matrix_block(task.c, row, range_all(n));
        const struct task undo =
            task_product(-1, matrix_block(task.a, row, range_all(k)), task.b, 1, left);
        task_run_plainly(&undo);
        for (size_t j = 0; j < n; j++)
            require(*view_at(left, 0, j) == 0);
    }
    sched_job_free(job);
    sched_client_close(client);
    stand_in_stop(&node.devices[0]);
    stand_in_stop(&node.pool);
    sched_destroy(node.sched);
    free(task.a.data);
    free(task.b.data);
    free(task.c.data);
}

static void a_panel_of_b_serves_several_slabs_or_blocks(void **state) {
    (void)state;
    check_shared_panels(128, 131, 777, false);
    check_shared_panels(256, 501, 9, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_with_gates_holds_and_drains_agree_with_plain_loops),
        cmocka_unit_test(a_panel_of_b_serves_several_slabs_or_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
