#include "daemon/sched/offer.h"

#include "daemon/sched/estimate.h"

#include <math.h>

/* Work that is never sent is forgotten after this long. */
static const double booking_seconds_max = 1;

/* All times here are of the whole node: a task's own, over the number of devices. */
struct question {
    const struct sched_client *asker;
    double devices, own;
};

static void booking_keep(struct booking *booking, double share) {
    booking->flops *= share;
    booking->seconds *= share;
}

void booking_redeem(struct booking *booking, double flops) {
    booking_keep(booking, flops < booking->flops ? 1 - flops / booking->flops : 0);
}

/* A booking runs out as the node would have worked it off. */
static double booked_seconds(const struct sched_client *client) {
    return fmax(0, fmin(client->booking.seconds, client->booking.until - client->sched->now));
}

/* Counts no further than the task's own time. */
static double running_seconds(const struct question *question, const struct sched_client *client) {
    double seconds = 0;
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        const struct order *jobs = &client->runnable[lane];
        for (const struct sched_job *job = order_after(jobs, 0); job && seconds < question->own;
             job = order_after(jobs, job->serial))
            seconds += estimate_task_alone(client->sched, &job->task, lane) / question->devices *
                       (double)(job->ready - job->done) / (double)job->task.c.cols;
    }
    return fmin(seconds, question->own);
}

/* With fair shares, each other client delays a task by its own work or the task's, if that is less.
 * The asker's bookings are those of its other threads, and come first. */
static double delay_by_user(const struct question *question, const struct user *user) {
    double delay = 0;
    const struct sched_client *client = NULL;
    LIST_FOREACH (client, &user->members, link) {
        const double theirs = running_seconds(question, client) + booked_seconds(client);
        delay += client == question->asker ? theirs : fmin(theirs, question->own);
    }
    return delay;
}

/* Likewise another user, however many its clients, gets no more time than the asker's user needs.
 */
static double delay_by_all(const struct question *question) {
    const double within_user = delay_by_user(question, question->asker->user);
    double delay = within_user;
    const struct user *user = NULL;
    LIST_FOREACH (user, &question->asker->sched->users, link)
        if (user != question->asker->user)
            delay += fmin(delay_by_user(question, user), within_user + question->own);
    return delay;
}

static void book(struct sched_client *client, double flops, double seconds, double delay) {
    struct booking *booking = &client->booking;
    booking_keep(booking, booking->seconds > 0 ? booked_seconds(client) / booking->seconds : 0);
    booking->flops += flops;
    booking->seconds += seconds;
    booking->until = client->sched->now + fmin(delay + seconds, booking_seconds_max);
}

bool sched_offer(struct sched_client *client, const struct task *shape, double seconds) {
    struct sched *sched = client->sched;
    struct worker_spec typical;
    sched_lock(sched);
    const double devices = (double)estimate_typical_device(sched, LANE_MAIN, &typical);
    const double alone = estimate_task_alone(sched, shape, LANE_MAIN);
    const struct question question = {client, devices, alone / devices};
    const double delay = delay_by_all(&question);
    const bool taken = alone + delay <= seconds;
    if (taken)
        book(client, task_flops(shape), question.own, delay);
    sched_unlock(sched);
    return taken;
}
