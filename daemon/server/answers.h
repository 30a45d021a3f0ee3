/* Commands' answers that clients have not read. Each is a memfd, which the daemon pays for. */
#ifndef DGEMMD_SERVER_ANSWERS_H
#define DGEMMD_SERVER_ANSWERS_H

#include "daemon/server/session.h"

/* Refuses a command if the connection has too many running or unread. */
enum error answers_check_count(struct session *session, struct cause *cause);
/* Refuses a long answer if the user has too many bytes unread. */
enum error answers_check_bytes(struct session *session, struct cause *cause);

void answers_add(struct session *session, size_t bytes);
/* Call when the connection closes. */
void answers_forget(struct session *session);

#endif
