/* The life of the process: start-up, signals, the supervisor, and the exit. */
#ifndef DGEMMD_SERVICE_H
#define DGEMMD_SERVICE_H

#include "daemon/config/arguments.h"

/* Serves until it is stopped, and gives the exit status. A reload reads `arguments` again. */
int service_run(const struct arguments *arguments, const struct config *config);

#endif
