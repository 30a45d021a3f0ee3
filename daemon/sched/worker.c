/* Workers joining, changing and failing. */
#include "daemon/sched/claim.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/job.h"
#include "daemon/sched/memory.h"
#include "daemon/sched/merge.h"
#include "daemon/sched/resident.h"

#include <stdio.h>
#include <stdlib.h>

struct worker *worker_join(struct sched *sched, const struct worker_spec *spec) {
    struct worker *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    *worker = (struct worker){
        .sched = sched,
        .spec = *spec,
        .spare = spec->is_pool && spec->threads ? spec->threads : 1,
        .width = spec->is_pool && spec->threads ? spec->threads : 1,
        .meters = {[QUEUE_UPLOAD] = meter_start(spec->rates.up),
                   [QUEUE_COMPUTE] = meter_start(spec->rates.flops),
                   [QUEUE_DOWNLOAD] = meter_start(spec->rates.down)},
        .merging = meter_start(spec->rates.down / 2),
        .side_credit = 1e-3,
    };
    TAILQ_INIT(&worker->in_flight);
    TAILQ_INIT(&worker->memory.idle_panels);
    TAILQ_INIT(&worker->residents);
    TAILQ_INIT(&worker->storing);
    sched_lock(sched);
    worker->device = spec->is_pool ? -1 : (int)sched->device_count++;
    if (spec->is_pool)
        sched->pool = worker;
    worker->index = sched->worker_count++;
    sched->workers[worker->index] = worker;
    sched_unlock(sched);
    return worker;
}

double worker_clock(const struct worker *worker) {
    return worker->sched->settings.clock();
}

void worker_set_width(struct worker *worker, unsigned threads) {
    sched_lock(worker->sched);
    const unsigned before = worker->spare;
    worker->spare = (unsigned)size_max(size_min(threads, worker->spec.threads), 1);
    merge_fit_pool(worker->sched);
    if (worker->spare != before && !TAILQ_EMPTY(&worker->sched->user_shares.order))
        sched_wake_all(worker->sched);
    sched_unlock(worker->sched);
}

bool worker_retire(struct worker *worker, struct buffer *retired) {
    sched_lock(worker->sched);
    /* A device that wakes from a hang still has steps that point to its retired buffers. */
    const bool orphans = worker->mode == DEVICE_FAILED && worker->in_flight_count;
    struct buffer *buffer = orphans ? NULL : worker->memory.retired;
    if (buffer) {
        worker->memory.retired = buffer->next_retired;
        *retired = *buffer;
    }
    sched_unlock(worker->sched);
    const bool found = buffer != NULL;
    free(buffer);
    return found;
}

static void lose_claims(struct worker *device) {
    for (struct run *run = LIST_FIRST(&device->runs), *next_run; run; run = next_run) {
        next_run = LIST_NEXT(run, worker_link);
        struct sched_job *job = run->job;
        for (struct claim *claim = TAILQ_FIRST(&run->claims), *next; claim; claim = next) {
            next = TAILQ_NEXT(claim, link);
            /* A block that only this device had changed can start again from host memory. */
            if (claim->resident && !claim->resident->dirty)
                claim->touched = false;
            if (claim->touched)
                job_stop(job, JOB_DEVICE_FAILED);
            claim->in_flight = 0;
            claim_abandon(claim);
        }
    }
}

static void lose_residents(struct worker *device) {
    for (struct resident *resident = TAILQ_FIRST(&device->residents), *next; resident;
         resident = next) {
        next = TAILQ_NEXT(resident, link);
        struct sched_hold *hold = resident->hold;
        hold->lost |= resident->dirty;
        if (hold->lost && hold->writer)
            job_stop(hold->writer, JOB_DEVICE_FAILED);
        resident_destroy(resident);
    }
}

/* Everything on the device is gone. */
static void lose_device(struct worker *device, const char *reason) {
    struct sched *sched = device->sched;
    device->mode = DEVICE_FAILED;
    (void)snprintf(device->fault, sizeof device->fault, "%s", reason);
    lose_claims(device);
    lose_residents(device);
    panels_drop(device, EVERY_OWNER);
    sched_wake_all(sched);
    sched->settings.notify(sched->settings.context);
}

static void forget_ops(struct worker *device) {
    for (struct op *op = TAILQ_FIRST(&device->in_flight), *next; op; op = next) {
        next = TAILQ_NEXT(op, link);
        free(op);
    }
    TAILQ_INIT(&device->in_flight);
    device->in_flight_count = 0;
}

void worker_failed(struct worker *worker, const char *reason) {
    sched_lock(worker->sched);
    if (worker->mode != DEVICE_FAILED)
        lose_device(worker, reason);
    forget_ops(worker);
    sched_unlock(worker->sched);
}

static void enter_mode(struct worker *device) {
    device->mode = device->shedding ? DEVICE_DRAINED : device->asked_mode;
    if (device->mode != DEVICE_ENABLED) {
        residents_evict(device, SIZE_MAX);
        panels_drop(device, EVERY_OWNER);
    }
    sched_wake_all(device->sched);
}

static void abandon_untouched(struct worker *device) {
    for (struct run *run = LIST_FIRST(&device->runs), *next_run; run; run = next_run) {
        next_run = LIST_NEXT(run, worker_link);
        for (struct claim *claim = TAILQ_FIRST(&run->claims), *next; claim; claim = next) {
            next = TAILQ_NEXT(claim, link);
            if (!claim->touched)
                claim_abandon(claim);
        }
    }
}

void worker_shed(struct worker *worker) {
    sched_lock(worker->sched);
    if (worker->mode != DEVICE_FAILED) {
        worker->shedding = true;
        worker->side_starved = true; /* a side job that waits for memory must not bar the rest */
        enter_mode(worker);
        abandon_untouched(worker);
    }
    sched_unlock(worker->sched);
}

/* A panel with a piece missing must go with the claim, before another can find it. */
static bool is_needless(const struct op *op) {
    const struct claim *claim = op->claim;
    return claim && claim->abandoned && !claim->touched &&
           (!op->panel || (op->panel->users == 1 && claim->in_flight == 1));
}

bool worker_skip(struct worker *worker, struct step *step) {
    struct op *op = (struct op *)step;
    sched_lock(worker->sched);
    const bool skipped = worker->mode != DEVICE_FAILED && is_needless(op);
    if (skipped) {
        TAILQ_REMOVE(&worker->in_flight, op, link);
        worker->in_flight_count--;
        if (--op->claim->in_flight == 0)
            claim_close(op->claim, false);
        free(op);
    }
    sched_unlock(worker->sched);
    return skipped;
}

static void void_steps(struct worker *device) {
    struct resident *resident = NULL;
    TAILQ_FOREACH (resident, &device->storing, store_link)
        resident->store = transfer_start(device, resident->store.host);
    const struct run *run = NULL;
    const struct claim *claim = NULL;
    LIST_FOREACH (run, &device->runs, worker_link)
        TAILQ_FOREACH (claim, &run->claims, link)
            if (claim->touched && claim->resident && claim->resident->dirty)
                claim->resident->hold->lost = true;
    lose_claims(device);
    sched_wake_all(device->sched);
}

void worker_void(struct worker *worker) {
    sched_lock(worker->sched);
    if (worker->mode != DEVICE_FAILED)
        void_steps(worker);
    forget_ops(worker);
    sched_unlock(worker->sched);
}

bool worker_is_empty(struct worker *worker) {
    sched_lock(worker->sched);
    const bool empty = LIST_EMPTY(&worker->runs) && TAILQ_EMPTY(&worker->residents);
    sched_unlock(worker->sched);
    return empty;
}

void worker_resume(struct worker *worker, size_t budget) {
    sched_lock(worker->sched);
    worker->spec.budget = budget;
    worker->shedding = false;
    if (worker->mode != DEVICE_FAILED)
        enter_mode(worker);
    sched_unlock(worker->sched);
}

/* Its transfers may still happen, at any time until the process ends. */
static void give_up_on(struct worker *device, double patience) {
    const struct op *op = NULL;
    TAILQ_FOREACH (op, &device->in_flight, link) {
        bool *stuck = op->job ? &op->job->stuck : &op->resident->hold->stuck;
        if (op->job)
            op->job->keep_mapped = true;
        if (op->step.kind == STEP_STORE && !*stuck) {
            *stuck = true;
            device->sched->stuck++;
        }
    }
    char reason[FAULT_TEXT_MAX];
    (void)snprintf(reason, sizeof reason, "hung: no step has finished in %g s", patience);
    lose_device(device, reason);
}

bool sched_watch(struct sched *sched, double patience) {
    bool busy = false;
    sched_lock(sched);
    for (size_t i = 0; i < sched->worker_count; i++) {
        struct worker *device = sched->workers[i];
        if (device->spec.is_pool || device->mode == DEVICE_FAILED || !device->in_flight_count)
            continue;
        /* A gap in the watch means that the whole process was stopped, the device's feeder too. */
        if (sched->now - sched->watched_at > patience)
            device->heard_at = sched->now;
        if (sched->now - device->heard_at > patience)
            give_up_on(device, patience);
        else
            busy = true;
    }
    sched->watched_at = sched->now;
    sched_unlock(sched);
    return busy;
}

static struct worker *device_at(const struct sched *sched, size_t device) {
    for (size_t i = 0; i < sched->worker_count; i++)
        if (!sched->workers[i]->spec.is_pool && (size_t)sched->workers[i]->device == device)
            return sched->workers[i];
    return NULL;
}

bool sched_set_mode(struct sched *sched, size_t device, enum device_mode mode) {
    sched_lock(sched);
    struct worker *worker = device_at(sched, device);
    const bool possible = worker && worker->mode != DEVICE_FAILED && mode != DEVICE_FAILED;
    if (possible) {
        worker->asked_mode = mode;
        enter_mode(worker);
    }
    sched_unlock(sched);
    return possible;
}

static struct worker_report report_of(const struct worker *worker) {
    const struct rates rates = estimate_rates(worker);
    struct worker_report report = {
        .mode = worker->mode == DEVICE_FAILED ? DEVICE_FAILED : worker->asked_mode,
        .tiles = worker->tiles,
        .flops = worker->work.flops,
        .bytes_up = worker->work.up,
        .bytes_down = worker->work.down,
        .bytes_merged = worker->bytes_merged,
        .flop_rate = rates.flops / worker->width,
        .up_rate = rates.up,
        .down_rate = rates.down,
        .busy_seconds = worker->busy_seconds / (double)size_max(worker->spec.threads, 1),
        .memory_budget = worker->shedding ? 0 : worker->spec.budget,
        .memory_used = worker->memory.used,
        .memory_held = worker->memory.residents,
        .jobs = {worker->run_count[0], worker->run_count[1]},
        .steps = worker->in_flight_count,
    };
    (void)snprintf(report.fault, sizeof report.fault, "%s", worker->fault);
    return report;
}

struct worker_report sched_device_report(struct sched *sched, size_t device) {
    sched_lock(sched);
    const struct worker *worker = device_at(sched, device);
    const struct worker_report report = worker ? report_of(worker) : (struct worker_report){0};
    sched_unlock(sched);
    return report;
}

struct worker_report sched_cpu_report(struct sched *sched) {
    sched_lock(sched);
    const struct worker_report report = report_of(sched->pool);
    sched_unlock(sched);
    return report;
}
