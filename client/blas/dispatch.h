/* Sends a call to the daemon, to the local BLAS, or in part to each. */
#ifndef DGEMMBLAS_DISPATCH_H
#define DGEMMBLAS_DISPATCH_H

#include "client/blas/binding.h"

/* A call of fewer flops goes straight to the local BLAS, unchecked and uncounted. It is 0 until the
 * first call has read the settings, and stays 0 if they say that every call is to be looked at. */
extern _Atomic uint64_t dispatch_threshold;
#define DISPATCH_NOTHING UINT64_MAX

/* False if the call is not done, and is left for the binding's function. The local BLAS and the
 * daemon's client are called with no lock held, so either may be left by a jump. */
bool dispatch(struct binding *binding, const struct frame *frame);

#endif
