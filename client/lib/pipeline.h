/* Runs a cut: copies each step's pieces in, submits its jobs, and copies finished panels out.
 *
 * The caller's staged output is written only here, a whole finished panel at a time and in order.
 * So whatever fails, its first columns are final and the rest untouched. */
#ifndef DGEMMC_PIPELINE_H
#define DGEMMC_PIPELINE_H

#include "client/lib/client.h"
#include "client/lib/cut.h"

/* A task, its cut, and what running it needs. */
struct staged_run {
    struct dgemmc_client *client;
    struct connection *connection;
    struct wait_limit limit;
    struct task task;
    struct cut cut;
    void *memory;    /* cut_bytes() of it */
    size_t threads;  /* that may copy */
    int64_t routine; /* the caller's, which the daemon counts the jobs for */
    unsigned flags, max_devices;
};

struct pipeline_result {
    struct dgemmc_outcome outcome;
    bool abandoned; /* the daemon may yet write the memory */
    double copy_seconds;
};

enum error pipeline_run(const struct staged_run *run, struct pipeline_result *result);

#endif
