/* What became of the calls, for DGEMMD_REPORT. Any thread may count. */
#ifndef DGEMMBLAS_REPORT_H
#define DGEMMBLAS_REPORT_H

#include "client/blas/spelling.h"

enum fate {
    FATE_SERVED,
    FATE_EMPTY,
    FATE_SMALL,
    FATE_NOT_ASKED,
    FATE_DECLINED,
    FATE_NO_DAEMON,
    FATE_FAILED,
    FATE_LACKING,
    FATE_NEVER,
    FATE_INVALID,
    FATE_ROUNDING,
    FATE_OVERLAP,
    FATE_WIDTH,
    FATE_COUNT,
};

/* A batch counts once, and so does a call that was split. */
void report_call(struct spelled_routine name, enum fate fate);
void report_flops(struct spelled_routine name, enum fate fate, double flops);
/* Prints nothing if nothing was counted. */
void report_print(void);
void report_reset(void);

#endif
