/* The way out: finish, cancel what is left at the deadline, hand unread replies over, and stop. */
#include "daemon/server/core.h"

#include "daemon/log/log.h"
#include "daemon/server/handover.h"
#include "daemon/server/job.h"

/* Steps last milliseconds, and unpinning seconds: whatever outlasts these is stuck. */
enum { CANCEL_LIMIT_MS = 5000, CLOSE_LIMIT_MS = 10000 };

static void on_limit(uv_timer_t *timer);

static void enter(struct server *server, enum drain_phase phase, uint64_t limit_ms) {
    server->phase = phase;
    uv_timer_start(&server->phase_limit, on_limit, limit_ms, 0);
}

/* Cancelling comes first, so that the end of one client's job starts no other. */
static void end_work(struct server *server) {
    struct session *session;
    TAILQ_FOREACH (session, &server->sessions, link)
        jobs_cancel(session);
    TAILQ_FOREACH (session, &server->sessions, link)
        session_stop_reading(session);
}

static void cancel_all(struct server *server) {
    log_warning("the drain has reached its deadline with %zu jobs and %zu holds left",
                server->scheduled, server->holds);
    enter(server, PHASE_CANCELLING, CANCEL_LIMIT_MS);
    end_work(server);
}

static void close_all(struct server *server) {
    enter(server, PHASE_CLOSING, CLOSE_LIMIT_MS);
    end_work(server);
    handover_start(server);
    struct session *session;
    TAILQ_FOREACH (session, &server->sessions, link)
        session_close(session);
}

static void stop(struct server *server, bool tidy) {
    end_work(server);
    handover_start(server);
    server->phase = PHASE_STOPPED;
    uv_timer_stop(&server->phase_limit);
    server->settings.stopped(server->settings.context,
                             tidy && !devices_have_stuck_thread(server->node.devices));
}

static void on_limit(uv_timer_t *timer) {
    struct server *server = timer->data;
    if (server->phase == PHASE_FINISHING)
        cancel_all(server);
    else
        stop(server, false);
}

/* A hold may have output that only the device has, and its client needs the chance to fetch it. */
static bool is_quiet(const struct server *server) {
    const bool owes = server->phase == PHASE_FINISHING && (server->holds || server->queued_replies);
    return !owes && server->scheduled <= sched_stuck_jobs(server->node.sched);
}

void drain_advance(struct server *server) {
    if (server->phase < PHASE_CLOSING && is_quiet(server)) {
        if (server->failed_devices)
            stop(server, false);
        else
            close_all(server);
    }
    if (server->phase == PHASE_CLOSING && TAILQ_EMPTY(&server->sessions))
        stop(server, !server->failed_devices);
}

void server_drain(struct server *server, enum server_ending ending) {
    const double deadline = server->settings.config->drain_deadline;
    if (server->phase == PHASE_SERVING) {
        log_info("draining for up to %g s, to %s", deadline,
                 ending == SERVER_STOP ? "stop" : "restart");
        enter(server, PHASE_FINISHING, (uint64_t)(deadline * 1e3));
    } else if (server->phase == PHASE_FINISHING && server->ending == SERVER_STOP &&
               ending == SERVER_STOP) {
        cancel_all(server);
    }
    if (server->ending != SERVER_STOP)
        server->ending = ending;
}

enum server_ending server_ending(const struct server *server) {
    return server->ending;
}
