/* Sends a call to the daemon, to the local BLAS, or in part to each. */
#ifndef DGEMMBLAS_DISPATCH_H
#define DGEMMBLAS_DISPATCH_H

#include "client/blas/local.h"

/* A call of fewer flops goes straight to the local BLAS, unchecked and uncounted. No call is that
 * small until the first has read the settings. */
extern _Atomic double dispatch_threshold;

/* False if the call is left for the local BLAS, which must get its arguments just as they came. */
bool dispatch(struct local *local, const struct call *call);

#endif
