/* Seeded random sequences of submit, gate, hold, fetch, release, cancel and drain, from several
 * clients under a tight budget, against the same jobs run one by one on the CPU. Jobs and holds see
 * one matrix through views with different leading dimensions.
 *
 * All values are integers small enough to be exact. Where a cancelled job leaves the output
 * undefined the model holds NaN, which spreads to just what is computed from it. */
#include "tests/system/numerics/groups.h"

#include <math.h>
#include <stdio.h>

enum {
    CLIENTS = 3,
    MATRICES = 5,
    TRIANGLE = MATRICES, /* one more, which is never written */
    PENDING_MAX = 6,
    N = 72,
    PART = 35, /* more than a tile, and small enough for every kind of place */
};

static const double exact_limit = 0x1p50;

struct slot {
    struct grid real, model;
    double bound; /* on its elements, whichever pending jobs succeed */
    struct dgemmc_hold *hold;
    bool whole_held;
    bool may_be_spoilt; /* a job that may fail has written it since the last fetch */
};

struct place {
    int slot;
    int64_t row, col, rows, cols;
    int64_t skip, drop; /* each column is this many more to the right, and rows lower, than usual */
};

struct pending {
    struct dgemmc_job *job;
    struct place a, b, c; /* a solve has its triangle in `a` and `b` */
    bool is_solve, transa, transb, may_fail;
    double alpha, beta;
    int64_t gate; /* the columns that are open */
    bool held_since[MATRICES + 1];
};

struct actor {
    struct dgemmc_client *client;
    struct slot slots[MATRICES + 1];
    struct pending pending[PENDING_MAX];
    int pending_count;
};

static struct tally { long jobs, failed_jobs, compared, undefined, other_ld_holds; } tally;

static int64_t pick(int64_t count) {
    return rng_between(&rig.rng, 0, count - 1);
}

static struct grid view_of(struct grid whole, struct place place) {
    struct grid view = grid_view(whole, place.row, place.col, place.rows, place.cols);
    view.ld += place.skip * whole.ld + place.drop;
    return view;
}

static struct grid real_view(const struct actor *actor, struct place place) {
    return view_of(actor->slots[place.slot].real, place);
}

static struct grid model_view(const struct actor *actor, struct place place) {
    return view_of(actor->slots[place.slot].model, place);
}

static struct place place_in(int64_t slot, int64_t rows, int64_t cols) {
    struct place place = {.slot = (int)slot, .rows = rows, .cols = cols};
    place.skip = cols == PART && pick(2);
    place.drop = cols == PART && rows == PART && pick(2);
    place.row = pick(2) * (N - rows - place.drop * (cols - 1));
    place.col = pick(2) * (N - cols - place.skip * (cols - 1));
    return place;
}

static int64_t pick_size(void) {
    return pick(4) ? N : PART;
}

static enum dgemmc_transpose transpose(bool transposed) {
    return transposed ? DGEMMC_TRANS : DGEMMC_NO_TRANS;
}

static void slot_refill(struct slot *slot) {
    grid_fill_integers(slot->real, &rig.rng, 1);
    grid_copy(slot->model, slot->real);
    slot->bound = 1;
}

static void actor_open(struct actor *actor) {
    *actor = (struct actor){.client = dgemmd_connect(rig.dgemmd)};
    for (int i = 0; i <= TRIANGLE; i++) {
        actor->slots[i].real = grid_new(actor->client, DGEMMC_COL_MAJOR, N, N, i, i);
        actor->slots[i].model = grid_clone(actor->slots[i].real);
        slot_refill(&actor->slots[i]);
    }
    /* With one entry of size 1 below the unit diagonal in each row and column, a solve makes its
     * right-hand side at most N times as large. */
    struct slot *triangle = &actor->slots[TRIANGLE];
    grid_fill(triangle->real, 0);
    for (int64_t i = 1; i < N; i++)
        *grid_at(triangle->real, i, i - 1) = pick(2) ? 1 : -1;
    grid_copy(triangle->model, triangle->real);
}

static void model_apply(struct actor *actor, const struct pending *job, struct dgemmc_outcome end) {
    struct grid c = model_view(actor, job->c);
    struct grid a = grid_op(model_view(actor, job->a), transpose(job->transa));
    struct grid b = grid_op(model_view(actor, job->b), transpose(job->transb));
    struct grid done = grid_view(c, 0, 0, c.rows, end.done);
    if (job->is_solve)
        reference_substitute(a, !job->transa, true, job->alpha, done);
    else
        reference_multiply(job->alpha, a, grid_view(b, 0, 0, b.rows, end.done), job->beta, done);
    grid_fill(grid_view(c, 0, end.done, c.rows, end.touched - end.done), NAN);
}

static void open_gate(struct pending *job, int64_t columns) {
    if (columns > job->gate && !dgemmc_job_test(job->job))
        assert_ok(dgemmc_job_ready(job->job, job->gate = columns));
}

static void open_gates(struct actor *actor) {
    for (int i = 0; i < actor->pending_count; i++)
        open_gate(&actor->pending[i], actor->pending[i].c.cols);
}

static void settle(struct actor *actor) {
    open_gates(actor);
    for (int i = 0; i < actor->pending_count; i++) {
        struct pending *job = &actor->pending[i];
        enum dgemmc_error error = dgemmc_job_wait(job->job, TEST_PATIENCE);
        if (!job->may_fail || (error != DGEMMC_CANCELLED && error != DGEMMC_DEPENDENCY))
            assert_ok(error);
        struct dgemmc_outcome outcome = outcome_of(job->job);
        assert_true(error || outcome.done == job->c.cols);
        model_apply(actor, job, outcome);
        dgemmc_job_free(job->job);
        tally.jobs++;
        tally.failed_jobs += error != DGEMMC_OK;
    }
    actor->pending_count = 0;
}

static bool uses(const struct pending *job, int slot) {
    return job->a.slot == slot || job->b.slot == slot || job->c.slot == slot;
}

/* Whether `later` must name `earlier`: they clash on a matrix that no hold keeps in order. */
static bool must_follow(const struct pending *earlier, const struct pending *later) {
    for (int slot = 0; slot < MATRICES; slot++) {
        bool clash = uses(earlier, slot) && uses(later, slot) &&
                     (earlier->c.slot == slot || later->c.slot == slot);
        if (clash && !earlier->held_since[slot])
            return true;
    }
    return false;
}

static struct pending random_job(void) {
    struct pending job = {.is_solve = !pick(5), .transa = pick(2), .transb = pick(2)};
    int64_t m = pick_size(), n = pick_size(), k = pick_size(), c = pick(MATRICES);
    job.alpha = pick(8) ? (double)(2 * pick(2) - 1) : 0;
    job.beta = pick(2) ? 1 : (double)(pick(4) - 1);
    job.c = place_in(c, m, n);
    job.a =
        place_in((c + 1 + pick(MATRICES - 1)) % MATRICES, job.transa ? k : m, job.transa ? m : k);
    job.b =
        place_in((c + 1 + pick(MATRICES - 1)) % MATRICES, job.transb ? n : k, job.transb ? k : n);
    if (job.is_solve)
        job.a = job.b = (struct place){.slot = TRIANGLE, .rows = m, .cols = m};
    job.gate = job.is_solve || pick(4) ? n : 0;
    return job;
}

static enum dgemmc_error send_job(struct actor *actor, struct pending *job,
                                  const struct dgemmc_options *options) {
    struct grid a = real_view(actor, job->a), b = real_view(actor, job->b);
    struct grid c = real_view(actor, job->c);
    struct solve solve = {
        DGEMMC_LEFT, DGEMMC_LOWER, transpose(job->transa), DGEMMC_UNIT, job->alpha, a, .b = c};
    struct product product = {
        transpose(job->transa), transpose(job->transb), job->alpha, job->beta, a, b, .c = c};
    return job->is_solve ? solve_submit(actor->client, &solve, options, &job->job)
                         : product_submit(actor->client, &product, options, &job->job);
}

static void do_submit(struct actor *actor) {
    static const unsigned flags[] = {
        0, 0, 0, 0, DGEMMC_MAIN_LANE, DGEMMC_SIDE_LANE, DGEMMC_VERIFIED, DGEMMC_PROGRESS};
    if (actor->pending_count == PENDING_MAX)
        settle(actor);
    struct pending job = random_job();
    struct slot *slots = actor->slots, *output = &slots[job.c.slot];
    double bound = job.is_solve
                       ? N * output->bound
                       : N * slots[job.a.slot].bound * slots[job.b.slot].bound + 2 * output->bound;
    if (bound > exact_limit)
        return;
    output->bound = bound;
    struct dgemmc_job *after[PENDING_MAX];
    struct dgemmc_options *options = OPTIONS(.after = after, .max_devices = (unsigned)!pick(8));
    options->flags = flags[pick(COUNT_OF(flags) - job.is_solve)] | (job.gate ? 0 : DGEMMC_GATED);
    for (int i = 0; i < actor->pending_count; i++) {
        if (must_follow(&actor->pending[i], &job)) {
            after[options->after_count++] = actor->pending[i].job;
            job.may_fail |= actor->pending[i].may_fail;
        }
    }
    for (int i = 0; i < MATRICES; i++) {
        job.held_since[i] = slots[i].whole_held;
        job.may_fail |= uses(&job, i) && slots[i].may_be_spoilt;
    }
    output->may_be_spoilt |= job.may_fail;
    assert_ok(send_job(actor, &job, options));
    actor->pending[actor->pending_count++] = job;
}

static void do_gate(struct actor *actor) {
    for (int i = 0; i < actor->pending_count; i++)
        open_gate(&actor->pending[i], pick(actor->pending[i].c.cols + 1));
}

static void do_cancel(struct actor *actor) {
    if (!actor->pending_count)
        return;
    int victim = (int)pick(actor->pending_count);
    assert_ok(dgemmc_job_cancel(actor->pending[victim].job));
    for (int i = victim; i < actor->pending_count; i++) {
        actor->pending[i].may_fail = true;
        actor->slots[actor->pending[i].c.slot].may_be_spoilt = true;
    }
}

static void do_hold(struct actor *actor) {
    int64_t index = pick(MATRICES + 1);
    struct slot *slot = &actor->slots[index];
    if (slot->hold)
        return;
    struct place place = place_in(index, pick_size(), pick_size());
    slot->hold = rig_hold(actor->client, view_of(slot->real, place));
    tally.other_ld_holds += place.skip || place.drop;
    slot->whole_held = place.rows == N && place.cols == N;
}

/* Returns whether `got` has elements that are undefined. */
static bool compare(struct grid got, struct grid model) {
    long undefined = 0;
    for (int64_t j = 0; j < N; j++) {
        for (int64_t i = 0; i < N; i++) {
            double wanted = *grid_at(model, i, j);
            undefined += isnan(wanted) != 0;
            if (!isnan(wanted) && *grid_at(got, i, j) != wanted)
                test_fail("after %ld jobs, (%d, %d) is %.17g, not %.17g", tally.jobs, (int)i,
                          (int)j, *grid_at(got, i, j), wanted);
        }
    }
    tally.undefined += undefined;
    tally.compared += (long)N * N - undefined;
    return undefined > 0;
}

/* A hold on the whole matrix must wait for the jobs by itself, so the copy is taken before they
 * are waited for. */
static void check_slot(struct actor *actor, struct slot *slot, bool release) {
    open_gates(actor);
    if (!slot->whole_held)
        settle(actor);
    if (slot->hold) {
        enum dgemmc_error error = (release ? dgemmc_hold_release : dgemmc_hold_fetch)(slot->hold);
        if (!slot->may_be_spoilt || error != DGEMMC_DEPENDENCY)
            assert_ok(error);
    }
    slot->may_be_spoilt = false;
    if (release) {
        slot->hold = NULL;
        slot->whole_held = false;
    }
    struct grid got = grid_clone(slot->real);
    settle(actor);
    bool spoilt = compare(got, slot->model);
    grid_free(&got);
    assert_true(grid_guards_intact(slot->real));
    if (!slot->hold && slot != &actor->slots[TRIANGLE] && (spoilt || slot->bound > N))
        slot_refill(slot);
}

static void do_fetch(struct actor *actor) {
    check_slot(actor, &actor->slots[pick(MATRICES)], false);
}

static void do_release(struct actor *actor) {
    check_slot(actor, &actor->slots[pick(MATRICES + 1)], true);
}

static void do_drain(struct actor *actor) {
    (void)actor;
    static const char *const modes[] = {"drain", "side", "enable", "enable", "enable", "enable"};
    int device = (int)pick((int64_t)status_number(rig.dgemmd, "devices"));
    device_set_mode(rig.dgemmd, device, modes[pick(COUNT_OF(modes))]);
}

static void actor_close(struct actor *actor) {
    for (int i = 0; i <= TRIANGLE; i++)
        check_slot(actor, &actor->slots[i], true);
    for (int i = 0; i <= TRIANGLE; i++) {
        grid_free(&actor->slots[i].real);
        grid_free(&actor->slots[i].model);
    }
    dgemmc_disconnect(actor->client);
}

static void run_sequence(uint32_t seed) {
    static void (*const moves[])(struct actor *) = {
        do_submit, do_submit, do_submit,  do_submit,  do_submit, do_submit,
        do_submit, do_submit, do_gate,    do_gate,    do_hold,   do_hold,
        do_hold,   do_fetch,  do_release, do_release, do_cancel, do_drain};
    struct actor actors[CLIENTS];
    rig.rng = rng_seeded(seed);
    for (int i = 0; i < CLIENTS; i++)
        actor_open(&actors[i]);
    for (int i = 0; i < 200; i++) {
        struct actor *actor = &actors[pick(CLIENTS)];
        moves[pick(COUNT_OF(moves))](actor);
    }
    for (int i = 0; i < CLIENTS; i++)
        actor_close(&actors[i]);
}

static void random_sequences_agree_with_the_cpu(void **state) {
    (void)state;
    static uint32_t seed;
    tally = (struct tally){0};
    for (int i = 0; i < (test_long() ? 200 : 4); i++) {
        printf("seed %u\n", ++seed);
        run_sequence(seed);
        assert_eventually(status_devices_total(rig.dgemmd, "memory.used") == 0);
    }
    struct tiles tiles = tiles_now(rig.dgemmd);
    printf("%ld jobs, %ld of them failed; %ld elements compared, %ld undefined; %g tiles on "
           "devices, %g on the CPU\n",
           tally.jobs, tally.failed_jobs, tally.compared, tally.undefined, tiles.devices,
           tiles.cpu);
    assert_in_range(tally.failed_jobs, 1, tally.jobs / 2);
    assert_true(tally.other_ld_holds > 0);
    assert_true(tally.compared > 2 * tally.undefined && tiles.devices > 0);
}

int test_sequences(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(random_sequences_agree_with_the_cpu)};
    int failed =
        rig_run("sequences", ON_DEVICE("--tile", "32", "--device-memory", tight_budget()), tests);
    if (test_on_gpu())
        return failed;
    struct rig_settings shared =
        ON_DEVICE("--tile", "32", "--device-memory", "256K", "--transfers", "staged");
    shared.two_devices = true;
    return failed + rig_run("sequences on two devices", shared, tests);
}
