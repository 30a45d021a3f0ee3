/* Prints a digest of the steps of many simulated runs, so that code can move without changing them.
 */
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"
#include "tests/unit/sched/simulation.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 40, CLIENTS = 3 };

static struct sim *node(size_t devices, unsigned threads, size_t budget) {
    struct sim *sim = sim_create(threads);
    for (size_t d = 0; d < devices; d++)
        sim_add_device(sim, sim_gpu_flops, budget);
    return sim;
}

static void end(struct sim *sim, const char *name, size_t number) {
    printf("%s %zu: %016" PRIx64 " %.9f\n", name, number, sim_digest, sim_now());
    sim_digest = 0;
    sim_destroy(sim);
}

static void shapes(void) {
    static const size_t sizes[][3] = {
        {1024, 1024, 1024},    {2048, 2048, 2048},    {4096, 4096, 4096},   {8192, 8192, 8192},
        {16384, 16384, 16384}, {32768, 32768, 32768}, {4099, 4099, 4099},   {10007, 10007, 10007},
        {65536, 4096, 4096},   {4096, 65536, 4096},   {4096, 4096, 65536},  {32768, 32768, 1024},
        {32768, 32768, 128},   {1 << 20, 1, 1},       {60000, 60000, 60000}};
    for (size_t i = 0; i < COUNT_OF(sizes) * 32; i++) {
        const size_t *size = sizes[i / 32], form = i % 4;
        struct sim *sim = node(i & 16 ? 8 : 1, i & 4 ? 14 : 0, (size_t)(i & 8 ? 4 : 39) << 30);
        struct task task = sim_gemm(size[0], size[1], size[2]);
        if (form & 1)
            task.a = matrix_transpose(sim_gemm(size[2], size[0], 1).c);
        if (form & 2)
            task.b = matrix_transpose(sim_gemm(size[1], size[2], 1).c);
        sim_time(sim, task);
        task = sim_trsm(size_min(size[0], 16384), size[1]);
        if (form & 1)
            task = task_solve(1, matrix_transpose(task.a), task.c);
        if (form & 2)
            task.c = matrix_transpose(sim_gemm(task.c.cols, task.c.rows, 1).c);
        sim_time(sim, task);
        end(sim, "shape", i);
    }
}

static size_t pick(struct rng *rng, size_t least, size_t most) {
    return (size_t)rng_between(rng, (int64_t)least, (int64_t)most);
}

static void mix(size_t seed) {
    struct rng rng = rng_seeded((unsigned)seed);
    const size_t devices = pick(&rng, 1, 3);
    struct sim *sim =
        node(devices, (unsigned)pick(&rng, 0, 1) * 14, (size_t)pick(&rng, 1, 6) << 29);
    struct sched_client *clients[CLIENTS];
    struct task tasks[CLIENTS];
    struct sched_hold *holds[CLIENTS];
    struct sim_job jobs[JOBS + CLIENTS] = {0};
    for (size_t c = 0; c < CLIENTS; c++) {
        clients[c] = sched_client_open(sim->sched, c > 0);
        tasks[c] = sim_gemm(pick(&rng, 500, 14000), pick(&rng, 500, 14000), pick(&rng, 100, 4000));
        holds[c] = sched_hold(clients[c], c ? tasks[c].c : tasks[c].a);
    }
    for (size_t j = 0; j < JOBS; j++) {
        const size_t c = pick(&rng, 0, CLIENTS - 1), what = pick(&rng, 0, 11);
        struct task task = tasks[c];
        struct job_options options = {.lane = LANE_BY_SIZE,
                                      .gated = what == 0,
                                      .verify = what == 1,
                                      .lookahead = what == 2 ? 300 : 0,
                                      .max_devices = what == 3};
        if (pick(&rng, 0, 2) == 0)
            task = what % 3
                       ? sim_gemm(pick(&rng, 8, 3000), pick(&rng, 8, 3000), pick(&rng, 0, 2000))
                       : sim_trsm(pick(&rng, 8, 6000), pick(&rng, 8, 6000));
        task.beta = task.kind == TASK_PRODUCT ? (double)pick(&rng, 0, 2) : task.beta;
        if (what == 4)
            jobs[j].job = sched_fetch(holds[c], FETCH_KEEP, &jobs[j]);
        else
            sim_submit(clients[c], task, options, &jobs[j]);
        if (what == 0)
            sched_job_ready(jobs[j].job, task.c.cols / 3);
        sim_run_until(sim, sim_now() + 1e-3 * (double)pick(&rng, 0, 20));
        if (what == 0 && jobs[j].ended == 0)
            sched_job_ready(jobs[j].job, task.c.cols);
        if (what == 5 && jobs[j].ended == 0 && seed % 2)
            sched_job_cancel(jobs[j].job);
        if (what == 6 && seed % 3 == 0)
            sched_set_mode(sim->sched, pick(&rng, 0, devices - 1),
                           (enum device_mode)pick(&rng, 0, 2));
        if (what == 7)
            sim_digest += sched_offer(clients[c], &task, 0.05);
    }
    for (size_t c = 0; c < CLIENTS; c++)
        jobs[JOBS + c].job =
            sched_fetch(holds[c], c == 1 ? FETCH_DISCARD : FETCH_RELEASE, &jobs[JOBS + c]);
    for (size_t j = 0; j < JOBS + CLIENTS; j++) {
        sim_finish(sim, &jobs[j]);
        sim_digest =
            sim_digest * 31 + jobs[j].news.result + jobs[j].news.done + jobs[j].news.touched;
    }
    for (size_t c = 0; c < CLIENTS; c++)
        sched_client_close(clients[c]);
    end(sim, "mix", seed);
}

int main(void) {
    shapes();
    for (size_t seed = 0; seed < 300; seed++)
        mix(seed);
    return 0;
}
