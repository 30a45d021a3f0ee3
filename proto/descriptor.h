/* Descriptors inside a program that does not know of them. */
#ifndef DGEMMD_PROTO_DESCRIPTOR_H
#define DGEMMD_PROTO_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A program may run with its standard streams closed, and still print. A new descriptor then takes
 * a stream's number, and what is printed would land in a matrix or on the socket.
 *
 * Takes over a new descriptor, or -1, and returns it at 3 or above. If it moves, it becomes
 * close-on-exec; if it cannot, it is closed and the result is -1, with errno set. */
int descriptor_lift(int fd);

/* A descriptor that is kept while the program runs, which may close it and use its number for
 * something else. All zeros stand for none. Its owner guards it, and keeps forks away meanwhile. */
struct descriptor {
    int number;
    dev_t device;
    ino_t inode;
    int mark;
    uint64_t serial;
};

/* Takes over and lifts a new descriptor, or -1. On failure it is closed, and errno is set. */
bool descriptor_keep(struct descriptor *descriptor, int fd);

/* The number, or -1 if that no longer names the file that was kept. Ask before every use. */
int descriptor_number(struct descriptor *descriptor);

/* Closes it, unless the program has. */
void descriptor_close(struct descriptor *descriptor);

#endif
