/* msgpack-c allocates a container's declared size before it reads any element, so that five bytes
 * can reserve gigabytes. Nothing reaches it without passing here first. */
#ifndef DGEMMD_PROTO_SCAN_H
#define DGEMMD_PROTO_SCAN_H

#include "proto/error.h"

#include <stddef.h>

/* Checks, without allocating, that the bytes are exactly one value, whose containers hold all that
 * they declare and nest at most `nesting` deep. */
enum error scan_msgpack(const void *bytes, size_t size, unsigned nesting, struct cause *cause);

#endif
