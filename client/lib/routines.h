/* The entry behind every blocking routine, for the drop-in, which links the library's objects. */
#ifndef DGEMMC_ROUTINES_H
#define DGEMMC_ROUTINES_H

#include "client/lib/dgemmclient.h"
#include "proto/call.h"

/* Like dgemmc_dgemm(), for a call of any routine whose operands have their `data` and `ld`. It
 * checks the call, and takes the client's lock itself. */
enum dgemmc_error routine_run(struct dgemmc_client *client, const struct call *call,
                              const struct dgemmc_options *options);

#endif
