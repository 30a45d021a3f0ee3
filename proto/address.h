/* Where the daemon listens. */
#ifndef DGEMMD_PROTO_ADDRESS_H
#define DGEMMD_PROTO_ADDRESS_H

#include "proto/error.h"

#include <sys/un.h>

#define ADDRESS_SYSTEM_PATH "/run/dgemmd/dgemmd.sock"
#define ADDRESS_RUNTIME_NAME "dgemmd.sock" /* in $XDG_RUNTIME_DIR */

/* The address of `path`. With NULL, of the node's daemon: $DGEMMD_SOCKET, else the socket in
 * $XDG_RUNTIME_DIR if it exists, else the system's. An empty variable counts as unset. */
enum error address_find(const char *path, struct sockaddr_un *address, struct cause *cause);

#endif
