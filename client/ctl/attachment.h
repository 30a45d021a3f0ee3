/* One command's use of a private daemon. The ranks of one launch on one node share it: the first to
 * arrive starts its monitor, and the others find that by a name made from the launch. */
#ifndef DGEMMCTL_ATTACHMENT_H
#define DGEMMCTL_ATTACHMENT_H

#include "client/ctl/monitor.h"

#include <sys/types.h>

struct attachment {
    struct ready_message message;
    int connection;
    /* For the command that started the monitor; else 0 and -1: */
    pid_t monitor;
    int log;
    off_t log_shown;
};

/* Returns once the daemon is ready, or false with the cause printed. */
bool attachment_open(struct attachment *attachment, const char *daemon, const char *const *flags,
                     bool shared);
/* For the last command, returns once the daemon and its files are gone. */
void attachment_close(struct attachment *attachment);

#endif
