/* Matrices that a client has promised not to write, so that they may stay on a device. */
#ifndef DGEMMD_SERVER_HOLD_H
#define DGEMMD_SERVER_HOLD_H

#include "daemon/server/session.h"

enum error hold_create(struct session *session, const struct message *request, struct cause *cause);
/* Serves `fetch` and `release`. */
enum error hold_fetch(struct session *session, const struct message *request, struct cause *cause);
/* Ends the session's holds, and writes nothing back. */
void holds_discard(struct session *session);

#endif
