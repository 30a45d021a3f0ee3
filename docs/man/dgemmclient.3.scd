dgemmclient(3)

# NAME

dgemmclient - DGEMM and DTRSM through the node's dgemmd

# SYNOPSIS

```
#include <dgemmclient.h>

cc program.c $(pkg-config --cflags --libs dgemmclient)
```

# DESCRIPTION

These functions send matrix products and triangular solves to *dgemmd*(8). They
take the arguments of CBLAS, with 64-bit sizes. _dgemmclient.h_ states the
contract of each function.

*dgemmc_connect*(), *dgemmc_connect_within*(), *dgemmc_disconnect*()
	Open and close a connection.

*dgemmc_alloc*(), *dgemmc_free*()
	Allocate and free shared memory, which devices read and write with no copy.

*dgemmc_dgemm*(), *dgemmc_dtrsm*()
	Compute in any memory, and return when the result is there.

*dgemmc_dgemm_submit*(), *dgemmc_dtrsm_submit*()
	Start a job in shared memory. Its matrices belong to the daemon until it has
	ended: neither a timeout nor a cancel request returns them.

*dgemmc_job_test*(), *dgemmc_job_wait*(), *dgemmc_job_fd*()
	Learn whether a job has ended, or wait until it has.

*dgemmc_job_cancel*(), *dgemmc_job_outcome*(), *dgemmc_job_free*()
	End a job early, learn which output is final, and free its handle.

*dgemmc_job_ready*(), *dgemmc_job_wait_columns*()
	Open a gated job's columns, and wait for finished ones.

*dgemmc_hold*(), *dgemmc_hold_fetch*(), *dgemmc_hold_release*()
	Keep a matrix on a device between jobs.

*dgemmc_command*()
	Run one of the daemon's commands, and get its JSON.

# RETURN VALUE

A call that can fail returns *DGEMMC_OK* or an error. *dgemmc_message*() gives
the cause of the thread's latest error, and *dgemmc_strerror*() a fixed text.

# NOTES

Any number of threads may share a client. *dgemmc_job_wait*() and
*dgemmc_job_wait_columns*() are the only cancellation points. A signal handler
must not call these functions, or jump out of them.

A forked child cannot use its parent's client, and makes a connection of its own.

# SEE ALSO

*dgemmd*(8), *dgemmctl*(1), *dgemmblas*(7)
