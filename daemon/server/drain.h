/* The way out: finish, cancel what is left at the deadline, hand unread replies over, and stop. */
#ifndef DGEMMD_SERVER_DRAIN_H
#define DGEMMD_SERVER_DRAIN_H

#include "daemon/server/core.h"

/* Moves on if the phase has nothing more to wait for. */
void drain_advance(struct server *server);

#endif
