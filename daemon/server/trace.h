/* The answer to `trace`: the scheduler's latest steps in the Trace Event Format. */
#ifndef DGEMMD_SERVER_TRACE_H
#define DGEMMD_SERVER_TRACE_H

#include "daemon/server/session.h"

/* The steps that `asker` may see. Any thread may call. NULL when out of memory. */
json_t *trace_gather(const struct session *asker);

#endif
