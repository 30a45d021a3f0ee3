/* Ends or stops a daemon at a chosen point of a staged call. */
#ifndef DGEMMD_TESTS_CLIENT_TRAP_H
#define DGEMMD_TESTS_CLIENT_TRAP_H

#include <sys/types.h>

/* Sends the daemon a signal when this process next touches the element's page. */
void set_trap(void *element, pid_t daemon, int signal);

#endif
