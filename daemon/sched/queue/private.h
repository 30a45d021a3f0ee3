/* The data of clients, their jobs and holds, for this folder alone. sched.lock guards it all. */
#ifndef DGEMMD_SCHED_QUEUE_PRIVATE_H
#define DGEMMD_SCHED_QUEUE_PRIVATE_H

#include "daemon/sched/model/constants.h"
#include "daemon/sched/place/place.h"
#include "daemon/sched/queue/share.h"
#include "daemon/sched/worker.h"
#include "proto/matrix_index.h"

#include <pthread.h>
#include <sys/queue.h>

enum { TASK_OPERANDS = 3 };

/* A job's wait for one that it named in `after`. */
struct dependency {
    struct sched_job *follower;
    struct sched_job *earlier; /* NULL once either has ended */
    TAILQ_ENTRY(dependency) link;
};

enum use_state {
    USE_EXPECTED, /* its job has yet to be submitted */
    USE_WAITING,
    USE_HAS_TURN,
};

/* A job touches a held matrix. */
struct use {
    struct sched_job *job;
    struct sched_hold *hold;
    bool reads, writes;
    bool follows_failure; /* a writer ahead of it in the line has failed, with no fetch between */
    enum use_state state;
    LIST_ENTRY(use) job_link;
    TAILQ_ENTRY(use) hold_link;
};

TAILQ_HEAD(use_list, use);

enum job_state { JOB_WAITING, JOB_ACTIVE, JOB_ENDED };

struct sched_job {
    struct sched_client *client;
    uint64_t serial; /* 0 until it is submitted */
    struct task task;
    struct job_options options;
    struct sched_hold *fetches; /* or NULL, for a job that computes */
    enum fetch fetch;

    struct dependency *after;
    TAILQ_HEAD(, dependency) followers;
    LIST_HEAD(, use) uses;
    size_t obstacles;              /* dependencies and uses that still wait */
    struct matrix_entry *operands; /* in its client's index; NULL until a later hold needs that */
    struct tree_node found_node;   /* while a search of that index collects it */

    enum job_state state;
    enum job_result result; /* once it is not JOB_RUNNING, the job winds down */
    enum lane lane;
    size_t ready, done, touched; /* columns */
    uint64_t devices;
    enum verdict verdict;
    bool keep_mapped, stuck;

    /* While it is active: */
    struct place_job *placed;
    struct verification *verification;
    struct tree_node runnable_node, claimed_node;

    bool in_news, due;
    TAILQ_ENTRY(sched_job) client_link, news_link, due_link;
};

struct sched_hold {
    struct sched_client *client;
    struct matrix matrix;
    uint64_t serial;
    uint64_t panel_owner; /* changes whenever its contents do */
    struct held_output *output;
    struct sched_job *release; /* allocated with the hold, so that releasing cannot fail */
    bool stuck;                /* a hung device may yet write to it */
    bool writer_failed;        /* for the next use that lines up */
    struct use_list line;      /* oldest first */
    struct use_list expected;
    struct matrix_entry entry;
    struct tree_node found_node;
    bool awaited; /* a job waits for its write-back */
    LIST_ENTRY(sched_hold) awaited_link;
};

struct user {
    uint32_t id;
    size_t client_count, use_count;
    size_t small_jobs; /* active, and of a size for the side lane */
    double small_flops;
    struct share share;
    struct share_group clients;
    TAILQ_HEAD(, sched_client) busy; /* that may have work running or booked */
    size_t busy_count;
    LIST_ENTRY(user) link;
};

/* Work that a client was told to send, and has not yet. */
struct booking {
    double flops, seconds; /* of the whole node */
    double until;
};

struct sched_client {
    struct sched *sched;
    struct user *user;
    struct share share;
    TAILQ_HEAD(job_list, sched_job) jobs; /* that have not ended, oldest first */
    /* Workers look only at these, so a long queue costs them nothing. Both are by serial. */
    struct tree runnable[LANE_COUNT]; /* active jobs, but for those idle at their gates */
    struct tree claimed[LANE_COUNT];  /* those of them that have claims */
    struct matrix_index holds, operands;
    size_t hold_count;
    struct booking booking;
    bool busy;
    TAILQ_ENTRY(sched_client) busy_link;
    size_t jobs_waiting; /* without fetches */
};

struct worker {
    struct sched *sched;
    struct place_worker *placed;
    struct worker_spec spec;
    int device;                  /* -1 for the pool */
    enum device_mode asked_mode; /* by the administrator, or DEVICE_FAILED */
    bool shedding;               /* it is short of memory, and so counts as drained */
    char fault[FAULT_TEXT_MAX];
    double heard_at; /* when it last finished a step, or took one while idle */

    double side_credit; /* seconds for which the side lane may still go first */
    bool side_starved;  /* the side lane waits for memory that the main lane must free */

    uint64_t tiles;
    struct cost work;
    double busy_seconds, bytes_merged;
};

struct sched {
    pthread_mutex_t lock;
    struct sched_settings settings;
    double now; /* read as the lock is taken */
    uint64_t serial;
    struct place *place;

    struct worker *devices[WORKERS_MAX - 1], *pool;
    size_t device_count;
    double watched_at;
    size_t stuck;

    LIST_HEAD(, user) users;
    struct share_group user_shares;
    size_t active_jobs;
    TAILQ_HEAD(, sched_job) due; /* that may be able to start or end */
    TAILQ_HEAD(, sched_job) news;
    LIST_HEAD(, sched_hold) awaited;

    struct trace_event trace[TRACE_EVENTS_MAX];
    uint64_t traced;
};

static inline void sched_lock(struct sched *sched) {
    pthread_mutex_lock(&sched->lock);
    sched->now = sched->settings.clock();
}

static inline void sched_unlock(struct sched *sched) {
    pthread_mutex_unlock(&sched->lock);
}

/* Adds a finished step to its worker's totals and to the timeline. */
void trace_step(struct worker *worker, const struct placed_step *placed);

#endif
