/* Packets that a client's socket has no room for yet, in order. */
#ifndef DGEMMD_SERVER_OUTBOX_H
#define DGEMMD_SERVER_OUTBOX_H

#include "proto/packet.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/queue.h>

struct outbox {
    STAILQ_HEAD(, queued_packet) packets;
    size_t count;
};

void outbox_init(struct outbox *outbox);
void outbox_clear(struct outbox *outbox);

/* Sends the packet, or queues a copy. False if it is lost: the peer has gone, or memory has. */
bool outbox_send(struct outbox *outbox, int socket, const struct packet *packet);
/* Sends what fits. False if the connection is broken. */
bool outbox_flush(struct outbox *outbox, int socket);

/* Writes the packets for a child process, and lets it inherit the socket and their descriptors. */
void outbox_export(const struct outbox *outbox, int socket, FILE *file);
/* Reads them there. The descriptors that it keeps are close-on-exec again. */
bool outbox_import(struct outbox *outbox, int *socket, FILE *file);

#endif
