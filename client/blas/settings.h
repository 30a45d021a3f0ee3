/* The drop-in's environment variables. */
#ifndef DGEMMBLAS_SETTINGS_H
#define DGEMMBLAS_SETTINGS_H

#include <stdbool.h>

enum offload { OFFLOAD_AUTO, OFFLOAD_ALWAYS, OFFLOAD_NEVER };

struct settings {
    enum offload offload;
    bool strict, report;
    double patience; /* seconds of silence after which the daemon counts as hung */
};

/* A bad value gets a warning and the default, or under DGEMMD_STRICT aborts. */
struct settings settings_read(void);

#endif
