/* Fair shares: whoever has had the least service lately goes first. */
#ifndef DGEMMD_SCHED_QUEUE_SHARE_H
#define DGEMMD_SCHED_QUEUE_SHARE_H

#include "daemon/sched/spec.h"
#include "proto/tree.h"

/* Starts as all zeros. */
struct share_group {
    struct tree lanes[LANE_COUNT]; /* members with runnable jobs there, least served first */
    double most_spent;
    uint64_t turns;
};

/* Starts as all zeros, but for the group and the owner. */
struct share {
    struct share_group *group;
    void *owner;
    double spent;  /* seconds of service, on its group's scale */
    uint64_t turn; /* among equals, the one that was served or came longest ago goes first */
    size_t running, runnable[LANE_COUNT]; /* jobs */
    struct tree_node nodes[LANE_COUNT];
};

void share_start_job(struct share *share);
void share_end_job(struct share *share);
/* One of its jobs has become runnable in the lane, or is no longer. */
void share_count_runnable(struct share *share, enum lane lane, bool runnable);
void share_charge(struct share *share, double seconds);

/* The owner of the member after `share` in a lane's order, or with NULL of the first. */
void *share_next(const struct share_group *group, enum lane lane, const struct share *share);
/* Negative if `a` goes before `b`, which is of the same group. */
int share_compare(const struct share *a, const struct share *b);

#endif
