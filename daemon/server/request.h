/* The door: every packet from a client is checked here, and handed to the part that serves it. */
#ifndef DGEMMD_SERVER_REQUEST_H
#define DGEMMD_SERVER_REQUEST_H

#include "daemon/server/session.h"

/* Answers now or later. If it keeps the packet's descriptor, it leaves -1 there. False if the
 * connection is to end, which is only for want of a proper hello. */
bool request_serve(struct session *session, struct packet *packet, enum packet_status status);

#endif
