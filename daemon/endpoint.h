/* The socket's file, when the daemon makes it itself. Each failure is logged. */
#ifndef DGEMMD_ENDPOINT_H
#define DGEMMD_ENDPOINT_H

#include "daemon/config/config.h"

#include <sys/stat.h>

struct endpoint {
    const char *path; /* borrowed; NULL until it is made */
    struct stat file;
};

/* Whether `path` is free, or a socket that no one listens on. */
bool endpoint_is_vacant(const char *path);
/* A listening socket, which replaces a stale one and never a live one; or -1. */
int endpoint_listen(struct endpoint *endpoint, const struct config *config);
/* Removes the file, unless it has been replaced. Call while the socket is still open. */
void endpoint_remove(const struct endpoint *endpoint);

#endif
