/* How much of a factorisation one job should be. */
#include "daemon/sched/algorithm/script.h"
#include "daemon/sched/place/estimate.h"
#include "daemon/sched/store/whole.h"

/* A part of a triangle is a triangle, and a part of a general matrix has all its rows. */
static bool fits(const struct place_worker *device, const struct worker_spec *typical,
                 struct matrix c, size_t cols) {
    const enum method method = method_choose(typical, c.element);
    const struct profile planned = profile_of(typical, method, c.element),
                         own = profile_of(&device->spec, method, c.element);
    const size_t rows = c.structure == STRUCTURE_GENERAL ? c.rows : cols;
    /* A later part has fewer rows, and may get deeper panels for that, within its width. */
    const size_t depth = size_min(script_depth(&planned, rows, cols) * (cols < c.cols ? 2 : 1),
                                  script_depth(&planned, 1, cols));
    return device->spec.methods[method].factors &&
           whole_fits(device->store, &own, (struct whole_shape){rows, cols, depth, cols});
}

/* Parts are as few as can be, and alike. Returns 0 if not even the narrowest fits. */
static size_t widest_that_fits(const struct place_worker *device, const struct worker_spec *typical,
                               struct matrix c) {
    if (fits(device, typical, c, c.cols))
        return c.cols;
    const size_t unit = typical->methods[METHOD_FP64].padding.cols;
    for (size_t parts = 2;; parts += size_parts(parts, FACTOR_PARTS_RESOLUTION)) {
        const size_t cols = size_round_up(size_parts(c.cols, parts), unit);
        if (cols < c.cols && fits(device, typical, c, cols))
            return cols;
        if (cols == unit)
            return 0;
    }
}

/* Once it is cut into parts, most of its arithmetic is in updates that all devices share, but the
 * matrix crosses the link several more times. */
static bool sharing_pays(const struct place *place, const struct worker_spec *typical,
                         const struct task *task) {
    const double devices = (double)place_device_count(place, LANE_MAIN);
    const double saved = task_flops(task) / typical->rates.flops * FACTOR_SHARED_SHARE *
                         (1 - 1 / (devices * FACTOR_SHARED_EFFICIENCY));
    const double bytes = matrix_used_elements(task->c) * (double)element_bytes(task->c.element);
    return saved > SMALL_JOB_SECONDS + FACTOR_SHARED_TRIPS * bytes / typical->rates.up;
}

size_t place_factor_width(const struct place *place, const struct task *task,
                          const struct job_options *options) {
    const struct eligible eligible = eligible_for(place, options, LANE_MAIN);
    const struct worker_spec typical = typical_device(place, eligible);
    const bool may_share = options->max_devices != 1 && !options->reproducible;
    size_t width = 0;
    if (matrix_is_empty(task->c))
        return size_max(task->c.cols, 1);
    for (size_t i = 0; i < place->worker_count; i++)
        if (!place->workers[i]->spec.is_pool && worker_serves(place->workers[i], LANE_MAIN) &&
            eligible_includes(eligible, place->workers[i]))
            width = size_max(width, widest_that_fits(place->workers[i], &typical, task->c));
    if (!width) /* the pool takes any size */
        return task->c.cols;
    if (may_share && sharing_pays(place, &typical, task))
        width = size_min(width, size_round_up(size_parts(task->c.cols, FACTOR_SHARED_PARTS),
                                              typical.methods[METHOD_FP64].padding.cols));
    return width;
}
