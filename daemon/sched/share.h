/* Fair shares: whoever has had the least service lately goes first. */
#ifndef DGEMMD_SHARE_H
#define DGEMMD_SHARE_H

#include <stddef.h>
#include <sys/queue.h>

struct share {
    double spent; /* seconds of service, on its group's scale */
    size_t jobs;  /* running; it is in its group's order while there are any */
    void *owner;
    TAILQ_ENTRY(share) link;
};

struct share_group {
    TAILQ_HEAD(share_order, share) order;
    double most_spent;
};

void share_group_init(struct share_group *group);
void share_enter(struct share_group *group, struct share *share);
void share_leave(struct share_group *group, struct share *share);
void share_charge(struct share_group *group, struct share *share, double seconds);

#endif
