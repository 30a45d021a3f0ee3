/* The scheduler's own data, all of it guarded by sched.lock.
 *
 * A job's plan has blocks. A worker takes a block with a claim; its claims on one job form a run.
 * A claim is carried out by ops, each of which wraps the step that the worker sees. */
#ifndef DGEMMD_STATE_H
#define DGEMMD_STATE_H

#include "daemon/sched/order.h"
#include "daemon/sched/plan.h"
#include "daemon/sched/share.h"

#include <pthread.h>

enum { WORKERS_MAX = 65 }; /* 64 devices and the pool */

/* Steps of one kind, of which any number may be in flight. */
struct tally {
    size_t total, issued, finished;
};

/* A rectangle on its way between host and device. */
struct transfer {
    struct matrix host;
    struct pieces pieces;
    struct tally steps;
};

struct panel_key {
    uint64_t owner;      /* a job's serial, or a hold's for as long as its contents stand */
    enum step_kind load; /* A and B are packed differently */
    struct matrix host;
};

/* When a panel that nobody uses will be wanted again. */
enum reuse {
    REUSE_NEVER,
    REUSE_LATE, /* in another band: it is the first to be evicted */
    REUSE_SOON,
};

struct panel {
    struct panel_key key;
    struct buffer *buffer;
    struct transfer load;
    unsigned users; /* with none, it is in its device's idle list and may be evicted */
    enum reuse reuse;
    TAILQ_ENTRY(panel) link;
};

/* A block of a held output that lives on a device between jobs. */
struct resident {
    struct sched_hold *hold;
    struct worker *worker;
    size_t block;
    struct buffer *buffer;
    struct transfer store;
    bool dirty;   /* newer than host memory */
    bool claimed; /* a job is updating it */
    bool storing, leaving;
    TAILQ_ENTRY(resident) link, store_link;
};

struct memory {
    size_t used;                     /* by all buffers */
    size_t blocks;                   /* by claims and residents, which cannot just be dropped */
    size_t idle;                     /* by panels that can */
    size_t residents;                /* by residents */
    void *panels;                    /* a search tree */
    TAILQ_HEAD(, panel) idle_panels; /* in the order of eviction */
    struct buffer *retired;
};

struct op {
    struct step step; /* first, so that a step leads back to its op */
    struct cost cost;
    struct sched_job *job;     /* NULL for a write-back */
    struct claim *claim;       /* NULL for a write-back or a check */
    struct panel *panel;       /* that it loads */
    struct resident *resident; /* that it writes back */
    struct area piece;         /* on the pool: its part of the output, and how far that has come */
    size_t stage;
    TAILQ_ENTRY(op) link;
};
TAILQ_HEAD(op_list, op);

struct operands {
    struct panel *a, *b;
};

/* When the old contents of a block are added to its products. */
enum merge {
    MERGE_FIRST,   /* they are uploaded, and the products added to them */
    MERGE_LAST,    /* they are uploaded after the products, which can so start sooner */
    MERGE_ON_HOST, /* they stay where they are, and the download is added to them */
    MERGE_OPEN,    /* whichever of the last two has time first */
};

struct claim {
    struct run *run;
    size_t block;
    struct area area;
    struct cost left;
    unsigned in_flight;
    bool touched;   /* the only copy of the block's old contents may have changed */
    bool abandoned; /* it gets no more steps, and ends when those in flight have */
    TAILQ_ENTRY(claim) link;

    /* On a device: */
    uint64_t serial; /* owns a solve's panels of B, which only this claim may use */
    struct buffer *sum;
    struct resident *resident; /* that `sum` is borrowed from */
    struct operands *operands; /* of each slab from slabs.finished up to `prepared` */
    size_t prepared;
    struct tally slabs;
    struct transfer load, store;
    enum merge merge;
    bool wants_host; /* it began as one that the host might merge */
    bool scale_due, has_contents;

    /* On the pool: */
    struct pieces pieces;
    struct tally piece_tally;
    struct op_list paused; /* pieces between two of their steps */
};

struct run {
    struct sched_job *job;
    struct worker *worker;
    TAILQ_HEAD(claim_list, claim) claims; /* oldest first; a run without any is freed */
    size_t claim_count;
    struct cost left;
    LIST_ENTRY(run) job_link, worker_link;
};

struct worker {
    struct sched *sched;
    struct worker_spec spec;
    size_t index; /* in sched.workers */
    int device;   /* -1 for the pool */
    enum device_mode mode;
    bool shedding;               /* it is short of memory, and so counts as drained */
    enum device_mode asked_mode; /* to which it then returns */
    char fault[FAULT_TEXT_MAX];
    unsigned spare;     /* cores that the pool may use, for its steps and for merging */
    unsigned width;     /* steps that it may run at once; 1 for a device */
    size_t host_claims; /* that want the host */
    struct meter meters[QUEUE_COUNT];
    struct meter merging; /* bytes that the host adds to C */
    struct cost backlog[LANE_COUNT];
    LIST_HEAD(, run) runs;
    size_t run_count[LANE_COUNT];
    struct op_list in_flight;
    size_t in_flight_count;
    double heard_at;    /* when it last finished a step, or took one while idle */
    double side_credit; /* seconds for which the side lane may still go first */
    bool side_starved;  /* the side lane waits for memory that the main lane must free */
    struct memory memory;
    TAILQ_HEAD(, resident) residents; /* least recently used first */
    TAILQ_HEAD(, resident) storing;
    uint64_t tiles;
    struct cost work;
    double busy_seconds, bytes_merged;
};

enum block_state {
    BLOCK_FREE,
    BLOCK_RESIDENT, /* free, but only for the device that holds it */
    BLOCK_CLAIMED,
    BLOCK_DONE,
};

struct block {
    enum block_state state;
    bool stolen;
};

/* Who has which of a job's blocks. */
struct board {
    struct block *blocks;
    size_t count, free, resident;
    size_t free_elements;
    size_t first_free, free_end; /* bounds on the free blocks' numbers */
    size_t first_undone;
    struct band {
        size_t free_elements, first_free_column;
    } * bands;
    size_t touched; /* columns */
};

/* One pass of verification over columns: those before `finished` are through. */
struct pass {
    size_t issued, finished;
    unsigned in_flight;
};

struct verification {
    struct check check;
    struct pass weigh, before, after;
};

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
    bool spoilt; /* a writer ahead of it in the line has failed, with no fetch in between */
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
    struct dependency *after;
    TAILQ_HEAD(, dependency) followers;
    LIST_HEAD(, use) uses;
    size_t obstacles; /* dependencies and uses that still wait */
    struct sched_hold *fetches;
    enum fetch fetch;

    enum job_state state;
    enum job_result result; /* once it is not JOB_RUNNING, the job winds down */
    enum lane lane;
    size_t ready, done, touched; /* columns */
    enum verdict verdict;
    bool keep_mapped, stuck;

    struct plan plan;
    struct board board;
    uint64_t a_owner, b_owner;
    struct sched_hold *output; /* in which its blocks stay */
    struct verification *verification;
    bool small;                    /* not worth splitting */
    struct worker *taker;          /* of a small job */
    size_t last_band[WORKERS_MAX]; /* plus one; 0 for a worker that has had no block */
    LIST_HEAD(, run) runs;

    bool in_news, stirred;
    TAILQ_ENTRY(sched_job) client_link, news_link, stirred_link;
    struct order_node runnable_node, claimed_node;
};

struct sched_hold {
    struct sched_client *client;
    struct matrix matrix;
    uint64_t serial, contents;
    struct grid grid;
    struct resident **residents; /* by block; NULL while there are none */
    size_t resident_count, block_count;
    struct sched_job *writer;  /* whose output it is now */
    struct sched_job *release; /* allocated with the hold, so that releasing cannot fail */
    bool lost, stuck;
    bool spoilt;          /* for the next use that lines up */
    bool awaited;         /* a job waits for its write-back */
    struct use_list line; /* oldest first */
    struct use_list expected;
    size_t place; /* among its client's holds */
};

/* The addresses from a matrix's first element to its last. */
struct span {
    uintptr_t begin, end;
};

/* An array, because every new job is compared with all of it. */
struct holds {
    struct held {
        struct span span;
        struct sched_hold *hold;
    } * at;
    size_t count, capacity;
};

struct user {
    uint32_t id;
    LIST_HEAD(, sched_client) members;
    size_t use_count;
    struct share share;
    struct share_group clients;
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
    TAILQ_HEAD(, sched_job) jobs; /* that have not ended, oldest first */
    /* Workers look only at these, so a long queue costs them nothing. Both are by serial. */
    struct order runnable[LANE_COUNT]; /* active jobs, but for those idle at their gates */
    struct order claimed[LANE_COUNT];  /* those of them that have runs */
    struct holds holds;
    struct booking booking;
    struct client_report report;
    LIST_ENTRY(sched_client) link;
};

struct sched {
    pthread_mutex_t lock;
    struct sched_settings settings;
    double now; /* read as the lock is taken */
    uint64_t serial;
    struct worker *workers[WORKERS_MAX], *pool;
    size_t worker_count, device_count;
    LIST_HEAD(, user) users;
    struct share_group user_shares;
    TAILQ_HEAD(, sched_job) stirred; /* that may be able to start or end */
    TAILQ_HEAD(, sched_job) news;
    double reviewed_at; /* when idle workers last looked at the work again */
    double watched_at;
    size_t stuck;
    struct trace_event trace[TRACE_EVENTS_MAX];
    uint64_t traced;
};

void sched_lock(struct sched *sched);
/* Starts and ends the jobs that now can, and unlocks. Jobs and runs are freed only here and in
 * worker_done(), so everything else can walk their lists safely. */
void sched_unlock(struct sched *sched);
/* Something has changed for this job, or for this hold's residents. Only stirred jobs advance. */
void sched_stir(struct sched_job *job);
void sched_stir_hold(struct sched_hold *hold);
void sched_wake_all(struct sched *sched);

static inline void worker_wake(const struct worker *worker) {
    worker->spec.wake(worker->spec.context);
}

static inline bool tally_finished(struct tally tally) {
    return tally.finished == tally.total;
}

static inline bool tally_issued(struct tally tally) {
    return tally.issued == tally.total;
}

#endif
