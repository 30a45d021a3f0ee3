/* The entries behind every routine: for exports.c, and for the drop-in, which links the library's
 * objects. */
#ifndef DGEMMC_ROUTINES_H
#define DGEMMC_ROUTINES_H

#include "client/lib/dgemmclient.h"
#include "proto/call.h"

/* A call as the native API gets it. Its scalars are still in the caller's own types. */
struct native_call {
    struct call call;
    const void *alpha, *beta;
};

enum dgemmc_error native_run(struct dgemmc_client *client, const struct native_call *native,
                             const struct dgemmc_options *options);
enum dgemmc_error native_submit(struct dgemmc_client *client, const struct native_call *native,
                                const struct dgemmc_options *options, struct dgemmc_job **job);

/* Like dgemmc_dgemm(), for a call of any routine whose operands have their `data` and `ld`. It
 * checks the call, and takes the client's lock itself. Under `patience`, the outcome's `done`
 * counts the columns that call_rest() takes off, which for some triangles are the last. */
enum dgemmc_error routine_run(struct dgemmc_client *client, const struct call *call,
                              const struct dgemmc_options *options);

/* Whether the client is connected to a daemon that has said that it does not serve this call. It
 * takes the client's lock itself. */
bool routine_is_lacking(struct dgemmc_client *client, const struct call *call);

#endif
