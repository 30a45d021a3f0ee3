/* A stay with a private daemon. The ranks of one launch on one node share it: the first to arrive
 * starts its keeper, and the others find that by a name made from the launch. */
#ifndef DGEMMCTL_GUEST_H
#define DGEMMCTL_GUEST_H

#include "client/ctl/keeper.h"

#include <sys/types.h>

struct guest {
    struct welcome welcome;
    int connection;
    /* For the guest that started the keeper; else 0 and -1: */
    pid_t keeper;
    int log;
    off_t log_shown;
};

/* Returns once the daemon is ready, or false with the cause printed. */
bool guest_arrive(struct guest *guest, const char *daemon, const char *const *flags, bool shared);
/* For the last guest, returns once the daemon and its files are gone. */
void guest_leave(struct guest *guest);

#endif
