/* systemd, if it started the daemon. A build without libsystemd has no supervisor. */
#ifndef DGEMMD_SUPERVISOR_H
#define DGEMMD_SUPERVISOR_H

#include <stdbool.h>
#include <stdint.h>

/* The listening socket that was handed over, or -1. False, with the cause logged, if it is unfit.
 */
bool supervisor_socket(int *socket);
/* Sends `state`, such as "READY=1", and a status line. */
void supervisor_notify(const char *state, const char *status);
/* How often to send "WATCHDOG=1"; 0 for never. */
uint64_t supervisor_watchdog_ms(void);

#endif
