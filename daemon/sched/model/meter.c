#include "daemon/sched/model/meter.h"

#include "daemon/sched/model/constants.h"

#include <math.h>

struct meter meter_start(double rate) {
    return (struct meter){
        .amount = rate * METER_GUESS_SECONDS, .seconds = METER_GUESS_SECONDS, .best = rate};
}

void meter_add(struct meter *meter, double amount, struct interval took) {
    const double seconds = took.end - took.start;
    if (!(seconds > 0) || !(amount > 0))
        return;
    const double kept = exp(-seconds / METER_WINDOW_SECONDS);
    meter->amount = meter_rate(meter, took.start) * meter->seconds * kept + amount;
    meter->seconds = meter->seconds * kept + seconds;
    meter->best = fmax(meter->best, meter->amount / meter->seconds);
    meter->measured_at = took.end;
}

double meter_rate(const struct meter *meter, double now) {
    const double latest = meter->amount / meter->seconds;
    const double age = fmax(0, now - meter->measured_at);
    return latest + (meter->best - latest) * fmin(1, age / METER_FORGET_SECONDS);
}
