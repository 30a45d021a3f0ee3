#include "daemon/supervisor.h"

#include "daemon/log/log.h"

#include <stddef.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>

bool supervisor_socket(int *socket) {
    const int count = sd_listen_fds(true);
    *socket = count > 0 ? SD_LISTEN_FDS_START : -1;
    if (count <= 0 || (count == 1 && sd_is_socket_unix(*socket, SOCK_SEQPACKET, true, NULL, 0) > 0))
        return true;
    log_error("socket activation must pass one Unix socket, made by ListenSequentialPacket");
    return false;
}

void supervisor_notify(const char *state, const char *status) {
    sd_notifyf(false, "%s\nSTATUS=%s", state, status);
}

enum { PINGS_PER_TIMEOUT = 4 }; /* so that a late one, or two, do not end the daemon */

uint64_t supervisor_watchdog_ms(void) {
    uint64_t microseconds = 0;
    return sd_watchdog_enabled(false, &microseconds) > 0
               ? microseconds / 1000 / PINGS_PER_TIMEOUT + 1
               : 0;
}
