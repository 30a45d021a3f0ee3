/* What holds mean for a job: what it must wait for, and what it finds on the devices. */
#ifndef DGEMMD_SCHED_QUEUE_HOLD_H
#define DGEMMD_SCHED_QUEUE_HOLD_H

#include "daemon/sched/queue/private.h"

enum holds_state {
    HOLDS_READY,
    HOLDS_NOT_YET, /* the job will be due again, unless a hung device may yet write to one */
    HOLDS_LOST,
    HOLDS_WRITER_FAILED,
};

/* For a job that has its turn: brings host memory up to date wherever the job will use it. */
enum holds_state holds_prepare(struct sched_job *job);
/* Call when a write-back of the hold may have ended. Makes the jobs that waited for it due. */
void hold_check_write_back(struct sched_hold *hold);
/* As the job starts: outdates the panels that it overwrites, and names the holds that it uses. */
void holds_attach(struct sched_job *job, struct place_request *request);
/* As the job ends. If it is a hold's last fetch, this frees the hold. */
void holds_detach(struct sched_job *job);

#endif
