/* Packets on a SOCK_SEQPACKET socket, each with at most one descriptor. Nothing here blocks or
 * raises SIGPIPE. */
#ifndef DGEMMD_PROTO_PACKET_H
#define DGEMMD_PROTO_PACKET_H

#include <stddef.h>

enum { PACKET_MAX = 4096 }; /* descriptions only, never matrix data */

struct packet {
    size_t size;
    int fd; /* or -1 */
    char bytes[PACKET_MAX];
};

enum packet_status {
    PACKET_OK,
    PACKET_AGAIN,  /* poll, and call again */
    PACKET_CLOSED, /* by the peer; an empty packet reads the same */
    PACKET_FAILED, /* errno says why; the connection may still work */
    /* Received, but unfit. The bytes that fit are there, and every descriptor has been closed. */
    PACKET_OVERSIZED,
    PACKET_EXTRA_FDS,
    PACKET_FD_LOST, /* this process is out of descriptors */
};

/* `fd`, or -1, stays the caller's. */
enum packet_status packet_send(int socket, const void *bytes, size_t size, int fd);

/* The packet's descriptor is close-on-exec, and the caller's to close. */
enum packet_status packet_receive(int socket, struct packet *packet);

#endif
