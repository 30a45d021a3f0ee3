/* The process's one connection to the daemon, made when needed and again after it is lost. */
#ifndef DGEMMBLAS_REMOTE_H
#define DGEMMBLAS_REMOTE_H

#include "client/blas/report.h"
#include "client/blas/settings.h"

struct answer {
    enum fate fate;
    int64_t done;          /* columns that are final; the others are untouched */
    char cause[CAUSE_MAX]; /* empty unless something has just gone wrong */
};

/* Any thread may call, on a small stack, and may be cancelled or jump out at any moment.
 * With `worthwhile` 0 the daemon may not decline. */
void remote_run(const struct call *call, double worthwhile, const struct settings *settings,
                struct answer *answer);
/* For a forked child, which must not use its parent's connection. */
void remote_forget(void);

#endif
