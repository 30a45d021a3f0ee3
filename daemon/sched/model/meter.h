/* A rate, measured over the last few dozen milliseconds of work. */
#ifndef DGEMMD_SCHED_MODEL_METER_H
#define DGEMMD_SCHED_MODEL_METER_H

#include "daemon/sched/step.h"

struct meter {
    double amount, seconds;
    double best, measured_at;
};

struct meter meter_start(double rate);
void meter_add(struct meter *meter, double amount, struct interval took);
/* A rate that is not measured for a while drifts back to its best. */
double meter_rate(const struct meter *meter, double now);

#endif
