/* The least time that the hardware allows. Each rate is measured when it is first needed. */
#ifndef BENCH_FLOOR_H
#define BENCH_FLOOR_H

#include "tests/bench/bench.h"

/* The kernel's rate is its best in the section "kernel", or else that of a run at this size. */
enum { FLOOR_KERNEL_SIDE = 8192 };

struct floor {
    double seconds;
    const char *limit; /* "kernel", "upload", "download" or "two-way" */
};

/* Measured anew each time: a host that is shared has a link whose rate wanders. */
struct link floor_link(struct bench *bench);
double floor_memcpy_rate(struct bench *bench);
/* What is used of each operand goes up once, and of C comes down once, at the two-way rate. */
double floor_two_way(struct bench *bench, struct shape shape);
/* The longest of that, the upload, the download, and the arithmetic at the kernel's rate. */
struct floor floor_of(struct bench *bench, struct shape shape);

#endif
