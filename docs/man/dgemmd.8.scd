dgemmd(8)

# NAME

dgemmd - serve level-3 BLAS from a node's GPUs and spare cores

# SYNOPSIS

*dgemmd* [*--config* _file_] [*--*_key_ _value_]...

*dgemmd* *--check-config* [_file_]

# DESCRIPTION

*dgemmd* owns each GPU of a node once, reads the memory of local processes by
DMA, and schedules their matrix products and triangular solves together. With no
GPU, it serves from a pool of OpenBLAS threads and says so.

It runs in the foreground and logs to standard error. Under systemd,
_dgemmd.socket_ starts it, and members of the group *dgemmd* may connect.

# OPTIONS

*--config* _file_
	Read settings from _file_. Flags override them.

*--check-config* [_file_]
	Check _file_, print the settings in force, and exit.

*--*_key_ _value_
	Every key of *dgemmd.conf*(5) is also a flag, such as *--socket*,
	*--devices*, *--cpu-threads*, *--tile* and *--device-memory*.

*--tune*
	What *dgemmctl tune* runs: search for the fastest kernels for *--seconds*.

*--help*, *--version*
	Print the flags or the version, and exit.

# SIGNALS

*SIGTERM*, *SIGINT*
	Take no new jobs, let the others run for up to *drain-deadline*, and exit.
	If a client has more results to read than its socket holds, a process named
	*dgemmd-replies* stays behind until it has sent them.

*SIGHUP*
	Read the configuration again.

# EXIT STATUS

0 after a clean stop, 1 on a failure, 2 on bad usage or configuration, and 75
when it wants to be restarted to regain a device.

# FILES

_/etc/dgemmd/dgemmd.conf_
	The service's configuration. Under a prefix other than _/usr_, it lies in
	that prefix's _etc_.

_/run/dgemmd/dgemmd.sock_
	The service's socket.

_/var/lib/dgemmd_
	Tuning results, and the record of device faults.

# SEE ALSO

*dgemmctl*(1), *dgemmd.conf*(5), *dgemmblas*(7), *dgemmclient*(3)
