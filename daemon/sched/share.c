#include "daemon/sched/share.h"

#include <math.h>

/* Service that went unused is owed only up to this much, or a newcomer would shut the rest out. */
static const double credit_seconds = 0.05;

void share_group_init(struct share_group *group) {
    TAILQ_INIT(&group->order);
    group->most_spent = 0;
}

static void insert_in_order(struct share_group *group, struct share *share) {
    struct share *earlier = NULL;
    share->spent = fmax(share->spent, group->most_spent - credit_seconds);
    TAILQ_FOREACH_REVERSE (earlier, &group->order, share_order, link) {
        if (earlier->spent <= share->spent) {
            TAILQ_INSERT_AFTER(&group->order, earlier, share, link);
            return;
        }
    }
    TAILQ_INSERT_HEAD(&group->order, share, link);
}

void share_enter(struct share_group *group, struct share *share) {
    if (share->jobs++ == 0)
        insert_in_order(group, share);
}

void share_leave(struct share_group *group, struct share *share) {
    if (--share->jobs == 0)
        TAILQ_REMOVE(&group->order, share, link);
}

void share_charge(struct share_group *group, struct share *share, double seconds) {
    TAILQ_REMOVE(&group->order, share, link);
    share->spent += seconds;
    group->most_spent = fmax(group->most_spent, share->spent);
    insert_in_order(group, share);
}
