/* Serves connections on an event loop. Only the loop's thread may call. */
#ifndef DGEMMD_SERVER_H
#define DGEMMD_SERVER_H

#include "daemon/config/config.h"

#include <uv.h>

struct server;

struct server_settings {
    const struct config *config; /* borrowed, and read afresh at each use */
    /* Called once for each device that fails. `recorded` is whether a file keeps the count. */
    void (*device_failed)(void *context, bool recorded);
    /* The drain is over. Unless `tidy`, threads may be stuck in a driver: call _exit(). */
    void (*stopped)(void *context, bool tidy);
    void *context;
};

/* Opens the devices and builds their programs. Call it while the loop is empty and the process has
 * no other thread. On failure it logs the cause, and the process is to call _exit(). */
struct server *server_open(uv_loop_t *loop, const struct server_settings *settings);
/* Call once it has stopped tidily, outside any callback, with no other handle left on the loop. */
void server_close(struct server *server);

/* Takes over a connected socket. */
void server_adopt(struct server *server, int socket);

/* Refuses new work, and lets the rest finish until the deadline; then cancels it. A second stop
 * brings the deadline forward to now. A stop overrules a restart. */
enum server_ending { SERVER_STOP = 1, SERVER_RESTART };
void server_drain(struct server *server, enum server_ending ending);
/* 0 until it drains. It restarts by itself if a hung device keeps a job's output. */
enum server_ending server_ending(const struct server *server);

/* Logs a warning, and keeps it for the status. */
void server_warn(struct server *server, const char *text);
/* One line on its state and its work. */
void server_summarise(const struct server *server, char *text, size_t size);

#endif
