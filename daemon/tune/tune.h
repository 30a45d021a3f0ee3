/* dgemmd --tune: searches kernel parameters on this node's devices, and stores the winners. */
#ifndef DGEMMD_TUNE_H
#define DGEMMD_TUNE_H

#include "daemon/config/config.h"

/* `seconds` is the flag's text, or NULL for the default. Returns the exit status. */
int tune_run(const struct config *config, const char *seconds);

#endif
