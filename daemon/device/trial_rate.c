/* The speed of a program's multiply kernel. */
#include "daemon/device/trial_data.h"
#include "daemon/sched/model/cost.h"

#include <math.h>

enum {
    FIRST_EDGE = 64,    /* quick even on an emulated device */
    ESTIMATE_TURNS = 3, /* one unlucky product should not decide between two methods */
};

/* A timed product is doubled until it lasts this long, so that the launch is a small part of it.
 * Tuning compares rates that lie closer together than the first estimate needs to. */
static const double estimate_seconds_min = 1e-3, tuning_seconds_min = 5e-3;

static double best_seconds(struct trial_data *data) {
    double best = INFINITY;
    for (int turn = 0; turn < ESTIMATE_TURNS; turn++)
        best = fmin(best, data_compute(data, STEP_MULTIPLY, 1, false));
    return best;
}

/* Only the second half counts: by then the clock rate has settled under the load. */
static double settled_seconds(struct trial_data *data, double seconds) {
    double spent = 0, timed = 0, count = 0;
    while (spent < seconds && data->status == CL_SUCCESS) {
        const double took = data_compute(data, STEP_MULTIPLY, 1, false);
        spent += took;
        timed += spent >= seconds / 2 ? took : 0;
        count += spent >= seconds / 2;
    }
    return timed / count;
}

struct timing {
    double seconds, rate; /* of one product; a rate of 0 for failure */
};

static struct timing time_product(const struct trial *trial, size_t edge, double seconds,
                                  char error[DEVICE_TEXT_MAX]) {
    const struct profile device = {.padding =
                                       program_padding(trial->program, trial->program->element),
                                   .product_flops = 2,
                                   .compute_units = trial->program->compute_units};
    const size_t depth = size_min(edge / 2, TRIAL_DEPTH_MAX);
    struct timing timing = {0, 0};
    struct trial_data data;
    bool right = data_open(&data, trial, trial->program->element, edge, edge, depth, 0);
    if (right) {
        data_load_operands(&data, 1);
        timing.seconds = seconds > 0 ? settled_seconds(&data, seconds) : best_seconds(&data);
        timing.rate = (seconds > 0 ? 2 * (double)(edge * edge * depth)
                                   : cost_product(&device, edge, edge, depth)) /
                      timing.seconds;
        right = data_is_product(&data, 1);
    }
    if (!data_close(&data, right, "a large product", error))
        timing.rate = 0;
    return timing;
}

double trial_rate(const struct trial *trial, size_t edge, double seconds,
                  char error[DEVICE_TEXT_MAX]) {
    const double long_enough = seconds > 0 ? tuning_seconds_min : estimate_seconds_min;
    size_t tried = FIRST_EDGE;
    struct timing timing = time_product(trial, tried, 0, error);
    /* The four buffers of the next size take three squares of twice the edge. */
    while (timing.rate > 0 && timing.seconds < long_enough && 2 * tried <= edge &&
           12 * tried * tried * element_bytes(trial->program->element) <= trial->memory) {
        tried *= 2;
        timing = time_product(trial, tried, 0, error);
    }
    return timing.rate > 0 && seconds > 0 ? time_product(trial, tried, seconds, error).rate
                                          : timing.rate;
}
