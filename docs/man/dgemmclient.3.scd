dgemmclient(3)

# NAME

dgemmclient - DGEMM and DTRSM through the node's dgemmd

# SYNOPSIS

```
#include <dgemmclient.h>

cc program.c $(pkg-config --cflags --libs dgemmclient)
```

# DESCRIPTION

The calls take CBLAS's arguments, with 64-bit sizes. Any thread may make them. A
forked child connects again. _dgemmclient.h_ states each function's contract.

*dgemmc_connect*(), *dgemmc_connect_within*(), *dgemmc_disconnect*()
	Open and close a connection.

*dgemmc_alloc*(), *dgemmc_free*()
	Shared memory, which devices read and write with no copy.

*dgemmc_dgemm*(), *dgemmc_dtrsm*()
	Blocking calls, in any memory.

*dgemmc_dgemm_submit*(), *dgemmc_dtrsm_submit*()
	Start a job in shared memory. Its matrices belong to the daemon until it has
	ended: neither a timeout nor a cancel request returns them.

*dgemmc_job_test*(), *dgemmc_job_wait*(), *dgemmc_job_fd*()
	Learn of a job's end.

*dgemmc_job_cancel*(), *dgemmc_job_outcome*(), *dgemmc_job_free*()
	End it early, learn which output is final, and free its handle.

*dgemmc_job_ready*(), *dgemmc_job_wait_columns*()
	Open a gated job's columns, and wait for finished ones.

*dgemmc_hold*(), *dgemmc_hold_fetch*(), *dgemmc_hold_release*()
	Keep a matrix on a device between jobs.

*dgemmc_command*()
	Run one of the daemon's commands, and get its JSON.

# RETURN VALUE

A call that can fail returns *DGEMMC_OK* or an error. *dgemmc_message*() gives
the cause of the thread's latest error, and *dgemmc_strerror*() a fixed text.

# SEE ALSO

*dgemmd*(8), *dgemmctl*(1), *dgemmblas*(7)
