#include "daemon/sched/queue/offer.h"

#include <math.h>

/* All times here are of the whole node: a task's own, over the number of devices. */
struct question {
    const struct sched_client *asker;
    double devices, own;
};

void client_set_busy(struct sched_client *client, bool busy) {
    struct user *user = client->user;
    if (busy && !client->busy)
        TAILQ_INSERT_TAIL(&user->busy, client, busy_link);
    else if (!busy && client->busy)
        TAILQ_REMOVE(&user->busy, client, busy_link);
    user->busy_count += (size_t)busy - client->busy;
    client->busy = busy;
}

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

static double lane_seconds(const struct question *question, const struct sched_client *client,
                           enum lane lane) {
    const struct tree *jobs = &client->runnable[lane];
    double seconds = 0;
    size_t seen = 0;
    for (const struct sched_job *job = tree_first(jobs);
         job && seen < OFFER_SAMPLE_MAX && seconds < question->own;
         job = tree_after(jobs, job->runnable_node.key), seen++)
        seconds += place_estimate(client->sched->place, &job->task, lane) / question->devices *
                   (double)(job->ready - job->done) / (double)job->task.c.cols;
    return seen == OFFER_SAMPLE_MAX ? seconds * (double)client->share.runnable[lane] / (double)seen
                                    : seconds;
}

/* Its running jobs count no further than the task's own time. */
static double client_seconds(const struct question *question, const struct sched_client *client) {
    const double running =
        lane_seconds(question, client, LANE_SIDE) + lane_seconds(question, client, LANE_MAIN);
    return fmin(running, question->own) + booked_seconds(client);
}

/* With fair shares, each other client delays a task by its own work or the task's, if that is less.
 */
static double delay_by_others(const struct question *question, struct user *user) {
    double delay = 0;
    size_t seen = 0;
    for (struct sched_client *client = TAILQ_FIRST(&user->busy), *next;
         client && seen < OFFER_SAMPLE_MAX; client = next) {
        next = TAILQ_NEXT(client, busy_link);
        client_set_busy(client, client->share.running || booked_seconds(client) > 0);
        seen += client->busy;
        if (client != question->asker)
            delay += fmin(client_seconds(question, client), question->own);
    }
    return seen ? delay * (double)user->busy_count / (double)seen : 0;
}

/* The asker's bookings are those of its other threads, and come first. Another user, however many
 * its clients, gets no more time than the asker's user needs. */
static double delay_by_all(const struct question *question) {
    const struct sched_client *asker = question->asker;
    const double within_user =
        client_seconds(question, asker) + delay_by_others(question, asker->user);
    double delay = within_user;
    struct user *user = NULL;
    LIST_FOREACH (user, &asker->sched->users, link)
        if (user != asker->user)
            delay += fmin(delay_by_others(question, user), within_user + question->own);
    return delay;
}

static void book(struct sched_client *client, double flops, double seconds, double delay) {
    struct booking *booking = &client->booking;
    booking_keep(booking, booking->seconds > 0 ? booked_seconds(client) / booking->seconds : 0);
    booking->flops += flops;
    booking->seconds += seconds;
    booking->until = client->sched->now + fmin(delay + seconds, BOOKING_SECONDS_MAX);
    client_set_busy(client, true);
}

bool sched_offer(struct sched_client *client, const struct task *shape, double seconds) {
    struct sched *sched = client->sched;
    sched_lock(sched);
    const double devices = (double)place_device_count(sched->place, LANE_MAIN);
    const double alone = place_estimate(sched->place, shape, LANE_MAIN);
    const struct question question = {client, devices, alone / devices};
    const double delay = delay_by_all(&question);
    const bool taken = alone + delay <= seconds;
    if (taken)
        book(client, task_flops(shape), question.own, delay);
    sched_unlock(sched);
    return taken;
}
