dgemmblas(7)

# NAME

dgemmblas - drop-in BLAS that sends large DGEMM and DTRSM calls to dgemmd

# SYNOPSIS

*dgemmctl run --* _program_

*LD_PRELOAD=libdgemmblas.so* _program_

*cc* _program.o_ *-Wl,--no-as-needed -ldgemmblas* _-lopenblas_

# DESCRIPTION

_libdgemmblas.so_ takes a program's Fortran and CBLAS calls of DGEMM and DTRSM,
including those of Julia and of the numpy and scipy wheels. It offloads the ones
that the daemon will finish sooner. Every other call reaches the function that it
would have reached anyway, even if the process has several BLAS libraries.

A call always stays local if its thread uses directed rounding or flush-to-zero,
if its output overlaps an input, or if the width of its integers is unknown.

If the daemon is absent, refuses, hangs or dies, the local BLAS computes what is
not finished. The process prints one warning, and later calls connect again.

A BLAS that is linked statically into the program cannot be intercepted.

# ENVIRONMENT

*DGEMMD_OFFLOAD*
	*auto* (the default), *always* for every call that may be offloaded, or *never*.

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
