/* A program may run with its standard streams closed, and still print. A new descriptor then takes
 * a stream's number, and what is printed would land in a matrix or on the socket. */
#ifndef DGEMMD_PROTO_DESCRIPTOR_H
#define DGEMMD_PROTO_DESCRIPTOR_H

/* Takes over a new descriptor, or -1, and returns it at 3 or above. If it moves, it becomes
 * close-on-exec; if it cannot, it is closed and the result is -1, with errno set. */
int descriptor_lift(int fd);

#endif
