/* Reaching a daemon that can be trusted with memory. */
#ifndef DGEMMC_DAEMON_SOCKET_H
#define DGEMMC_DAEMON_SOCKET_H

#include "proto/address.h"

#include <stdint.h>

/* Never blocks: ERROR_TIMEOUT says that the daemon's queue is full, and to try again. The listener
 * must be root, this user, the user dgemmd or `trusted_user`. */
enum error daemon_socket_connect(const struct sockaddr_un *address, uint64_t trusted_user, int *fd);

#endif
