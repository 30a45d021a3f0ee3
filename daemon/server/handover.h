/* Replies that clients have not read when the daemon exits. A socket holds only so many, and a
 * result that is lost leaves its job's output undefined. So the rest goes, with the sockets, to a
 * process that has no device and none of the clients' memory, and does nothing but send them. */
#ifndef DGEMMD_SERVER_HANDOVER_H
#define DGEMMD_SERVER_HANDOVER_H

/* That process runs the daemon's own program under this name. */
#define HANDOVER_PROGRAM "dgemmd-replies"

struct server;

/* Starts the process if any replies need it. Send nothing more to the clients afterwards. */
void handover_start(struct server *server);

/* The whole of that process. `argument` is its only one. */
_Noreturn void handover_main(const char *argument);

#endif
