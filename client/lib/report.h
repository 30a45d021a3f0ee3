/* The cause of each thread's latest error. */
#ifndef DGEMMC_REPORT_H
#define DGEMMC_REPORT_H

#include "client/lib/dgemmclient.h"
#include "proto/error.h"

struct cause *thread_cause(void);

/* Words this thread's cause, and is `error`. */
#define REPORT(error, ...) FAIL(thread_cause(), error, __VA_ARGS__)

/* The numbers are the same. */
static inline enum dgemmc_error published(enum error error) {
    return (enum dgemmc_error)error;
}

#endif
