#include "daemon/device/shortage.h"

#include <math.h>
#include <time.h>

enum {
    RETRY_NANOSECONDS = 500000, /* steps under way end at about this pace */
    RETRIES_MAX = 200,          /* gives another process a tenth of a second to free memory */
    DISCARDS_MAX = 3,           /* a device that cannot even write its blocks back has failed */
    /* Plans suit the smallest budget of the node, so a device pauses rather than go below this. */
    BUDGET_DIVISOR_MAX = 8,
};

/* Each try of the whole budget may empty the device again, so the tries grow rarer. */
static const double seconds_min = 2, seconds_max = 256;

/* Runs the device until it has nothing left, and tries each refused step again when the others have
 * freed what they can. False, with the pipeline's error set, if that cannot be done. */
static bool run_until_empty(struct pipeline *pipeline) {
    for (unsigned retries = 0;;) {
        if (pipeline->status != CL_SUCCESS) {
            if (pipeline->status != CL_MEM_OBJECT_ALLOCATION_FAILURE)
                return false;
            worker_shed(pipeline->worker);
            if (retries >= RETRIES_MAX || !pipeline_stall(pipeline))
                return false;
        }
        if (pipeline_advance(pipeline))
            retries = 0;
        pipeline_fill_around(pipeline);
        if (pipeline->status == CL_SUCCESS && pipeline_is_idle(pipeline)) {
            const bool empty = !pipeline_is_stalled(pipeline) && worker_is_empty(pipeline->worker);
            pipeline_free_unused(pipeline);
            if (empty)
                return true;
            pipeline_retry(pipeline);
            retries++;
        }
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NANOSECONDS}, NULL);
    }
}

static bool empty_device(struct pipeline *pipeline) {
    for (unsigned discards = 0; !run_until_empty(pipeline); discards++) {
        if (pipeline->status != CL_MEM_OBJECT_ALLOCATION_FAILURE || discards == DISCARDS_MAX)
            return false;
        pipeline_abort(pipeline);
        worker_void(pipeline->worker);
        pipeline->status = CL_SUCCESS;
    }
    return true;
}

static void set_budget(struct pipeline *pipeline, size_t budget) {
    pipeline->cache.budget = budget;
    worker_resume(pipeline->worker, budget);
}

bool shortage_begin(struct shortage *shortage, struct engine *engine) {
    struct pipeline *pipeline = &engine->pipeline;
    if (!empty_device(pipeline))
        return false;
    const double now = worker_clock(pipeline->worker);
    if (!shortage->active) {
        const bool recurs = shortage->seconds > 0 && now < shortage->until + seconds_max;
        shortage->seconds = recurs ? fmin(2 * shortage->seconds, seconds_max) : seconds_min;
    }
    shortage->active = true;
    shortage->until = now + shortage->seconds;
    const size_t half = pipeline->cache.budget / 2;
    if (half >= engine->spec.budget / BUDGET_DIVISOR_MAX &&
        half >= engine_budget_min(&engine->card))
        set_budget(pipeline, half);
    return true;
}

double shortage_review(struct shortage *shortage, struct engine *engine) {
    if (!shortage->active)
        return INFINITY;
    const double left = shortage->until - worker_clock(engine->pipeline.worker);
    if (left > 0)
        return left;
    shortage->active = false;
    set_budget(&engine->pipeline, engine->spec.budget);
    return INFINITY;
}
