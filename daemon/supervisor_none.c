#include "daemon/supervisor.h"

bool supervisor_socket(int *socket) {
    *socket = -1;
    return true;
}

void supervisor_notify(const char *state, const char *status) {
    (void)state;
    (void)status;
}

uint64_t supervisor_watchdog_ms(void) {
    return 0;
}
