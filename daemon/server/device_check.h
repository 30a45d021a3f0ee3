/* Finding out whether a device is to blame for a job that failed verification. The job proves
 * nothing, since its client can write to its matrices. So the daemon runs verified jobs of its own,
 * on its own memory, on each device that took part, and takes out one that keeps failing them.
 *
 * The failed job's result waits for the outcome, so that a second try avoids a bad device. */
#ifndef DGEMMD_SERVER_DEVICE_CHECK_H
#define DGEMMD_SERVER_DEVICE_CHECK_H

#include "daemon/device/device.h"
#include "proto/call.h"

#include <sys/queue.h>

struct server;

/* Failed jobs, and a bit for each of their devices that has yet to be checked. */
struct check_round {
    STAILQ_HEAD(, delayed_result) results;
    uint64_t devices;
};

/* Belongs to the loop's thread. It is the owner in the news of its jobs. */
struct device_check {
    struct check_round current, next;
    struct call call; /* of the latest job */
    char *matrices;   /* that call's, one after another */

    struct sched_client *client; /* these two are set while a job runs */
    struct sched_job *job;
    size_t device;
    unsigned passes; /* of that device, in a row */
    unsigned failures[DEVICES_MAX];
};

void device_check_init(struct device_check *check);
void device_check_destroy(struct device_check *check);

/* Takes the end of a client's job, and passes it to job_finish() in due course. False if there is
 * nothing to wait for. */
bool device_check_delay(struct server *server, const struct job_news *news);
/* Takes the end of one of its own jobs. */
void device_check_collect(struct server *server, const struct job_news *news);
/* Call when a device may have failed, or a drain may have begun. */
void device_check_advance(struct server *server);

#endif
