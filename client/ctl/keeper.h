/* A private daemon's keeper: a process that starts the daemon, counts its guests by their
 * connections, and stops it and removes its folder when the last has gone, however they went. */
#ifndef DGEMMCTL_KEEPER_H
#define DGEMMCTL_KEEPER_H

#include <stdbool.h>
#include <sys/un.h>

enum { KEEPER_FLAGS_MAX = 64 };

/* What a guest gets once the daemon is ready. It leaves by shutting its side down. The keeper then
 * closes the other side at once or, for the last guest, cleans up, sends a byte and ends. */
struct welcome {
    char socket[sizeof((struct sockaddr_un){0}.sun_path)];
};

struct keeper_orders {
    const char *daemon;       /* the program */
    const char *const *flags; /* for it, ending with NULL */
    int founder;              /* the first guest's connection */
    int door;                 /* a listening socket for more guests of this user, or -1 */
    int log;                  /* takes the keeper's and the daemon's output */
};

/* Whether the other end of a connection belongs to this process's user. */
bool keeper_same_user(int connection);

/* Makes this process, which has just been forked, the keeper. */
_Noreturn void keeper_main(const struct keeper_orders *orders);

#endif
