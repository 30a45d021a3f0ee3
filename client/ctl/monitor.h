/* A private daemon's monitor: a process that starts the daemon, counts its commands by their
 * connections, and stops it and removes its folder when the last has gone, however they went. */
#ifndef DGEMMCTL_MONITOR_H
#define DGEMMCTL_MONITOR_H

#include <stdbool.h>
#include <sys/un.h>

enum { MONITOR_FLAGS_MAX = 64 };

/* What a command gets once the daemon is ready. It leaves by shutting its side down. The monitor
 * then closes the other side at once or, for the last command, cleans up, sends a byte and ends. */
struct ready_message {
    char socket[sizeof((struct sockaddr_un){0}.sun_path)];
};

struct monitor_settings {
    const char *daemon;       /* the program */
    const char *const *flags; /* for it, ending with NULL */
    int first_command;        /* the first command's connection */
    int listener;             /* a listening socket for more commands of this user, or -1 */
    int log;                  /* takes the monitor's and the daemon's output */
};

/* Whether the other end of a connection belongs to this process's user. */
bool monitor_same_user(int connection);

/* Makes this process, which has just been forked, the monitor. */
_Noreturn void monitor_main(const struct monitor_settings *settings);

#endif
