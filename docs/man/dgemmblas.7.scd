dgemmblas(7)

# NAME

dgemmblas - drop-in BLAS that sends large DGEMM and DTRSM calls to dgemmd

# SYNOPSIS

*dgemmctl run --* _program_

*LD_PRELOAD=libdgemmblas.so* _program_

# DESCRIPTION

_libdgemmblas.so_ takes a program's Fortran and CBLAS calls of DGEMM and DTRSM,
those of numpy and scipy wheels included. It offloads the ones that the daemon
will finish sooner, and passes the rest to the program's own BLAS.

If the daemon is absent, refuses, hangs or dies, the local BLAS computes what is
not finished. The process prints one warning, and later calls connect again.

A BLAS that is linked statically into the program cannot be intercepted.

# ENVIRONMENT

*DGEMMD_OFFLOAD*
	*auto* (the default), *always* for every non-empty call, or *never*.

*DGEMMD_STRICT*
	With *1*, abort with the reason instead of falling back.

*DGEMMD_REPORT*
	With *1*, print at exit the calls and flops served and kept, and why.

*DGEMMD_PATIENCE*
	Seconds of silence after which the daemon counts as hung. The default is 10.

*DGEMMD_SOCKET*
	The daemon's socket.

# SEE ALSO

*dgemmctl*(1), *dgemmd*(8), *dgemmclient*(3)
