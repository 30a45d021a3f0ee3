/* The commands of docs/status.md: words in, JSON out. */
#ifndef DGEMMD_SERVER_COMMAND_H
#define DGEMMD_SERVER_COMMAND_H

#include "daemon/server/session.h"

enum error command_run(struct session *session, const struct message *request, struct cause *cause);

#endif
