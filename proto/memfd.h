/* The two kinds of memfd that cross the socket. Each is close-on-exec and the caller's to close. */
#ifndef DGEMMD_PROTO_MEMFD_H
#define DGEMMD_PROTO_MEMFD_H

#include "proto/error.h"

#include <stddef.h>

/* Zeros, with no page allocated yet, and sealed at that size. */
enum error memfd_for_region(size_t bytes, int *fd, struct cause *cause);

/* A command's answer, sealed against any change. */
enum error memfd_for_text(const char *text, size_t size, int *fd, struct cause *cause);

/* All of an answer, terminated, for the caller to free(). */
enum error memfd_read_text(int fd, char **text, struct cause *cause);

#endif
