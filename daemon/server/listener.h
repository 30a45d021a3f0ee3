/* Accepts connections for a server, even when the process is out of descriptors. */
#ifndef DGEMMD_SERVER_LISTENER_H
#define DGEMMD_SERVER_LISTENER_H

#include "daemon/server/server.h"

/* Belongs to the loop's thread. */
struct listener {
    struct server *server;
    int socket;
    int spare; /* a descriptor to give up, so that a client can be told that there are none */
    uv_poll_t poll;
    uv_timer_t pause;
};

/* Takes over a listening socket. False, with the cause logged, if the loop cannot watch it. */
bool listener_start(struct listener *listener, uv_loop_t *loop, struct server *server, int socket);
/* The struct must last until the loop has turned again. */
void listener_stop(struct listener *listener);

#endif
