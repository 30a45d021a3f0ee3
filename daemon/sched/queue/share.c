#include "daemon/sched/queue/share.h"

#include "daemon/sched/model/constants.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* The bits of doubles that are not negative sort as the numbers do. */
static struct tree_key key_of(const struct share *share) {
    struct tree_key key = {{0, share->turn}};
    memcpy(&key.part[0], &share->spent, sizeof share->spent);
    return key;
}

static void take_turn(struct share *share) {
    struct share_group *group = share->group;
    share->spent = fmax(share->spent, group->most_spent - SHARE_CREDIT_SECONDS);
    share->turn = ++group->turns;
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        tree_set(&group->lanes[lane], &share->nodes[lane], false);
        share->nodes[lane] = (struct tree_node){.key = key_of(share), .owner = share->owner};
        tree_set(&group->lanes[lane], &share->nodes[lane], share->runnable[lane] > 0);
    }
}

void share_start_job(struct share *share) {
    if (share->running++ == 0)
        take_turn(share);
}

void share_end_job(struct share *share) {
    assert(share->running > share->runnable[LANE_SIDE] + share->runnable[LANE_MAIN]);
    share->running--;
}

void share_count_runnable(struct share *share, enum lane lane, bool runnable) {
    share->runnable[lane] += runnable ? 1 : -(size_t)1;
    tree_set(&share->group->lanes[lane], &share->nodes[lane], share->runnable[lane] > 0);
}

void share_charge(struct share *share, double seconds) {
    share->spent += seconds;
    share->group->most_spent = fmax(share->group->most_spent, share->spent);
    take_turn(share);
}

void *share_next(const struct share_group *group, enum lane lane, const struct share *share) {
    return share ? tree_after(&group->lanes[lane], key_of(share)) : tree_first(&group->lanes[lane]);
}

int share_compare(const struct share *a, const struct share *b) {
    return tree_key_compare(key_of(a), key_of(b));
}
