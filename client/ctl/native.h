/* A described call, made through the library's public functions. */
#ifndef DGEMMCTL_NATIVE_H
#define DGEMMCTL_NATIVE_H

#include "proto/call.h"

#include <dgemmclient.h>

/* The call must be column-major, with alpha = beta = 1. */
enum dgemmc_error native_call(struct dgemmc_client *client, const struct call *call);

#endif
