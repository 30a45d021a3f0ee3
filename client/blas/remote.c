#include "client/blas/remote.h"

#include "client/blas/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

/* After a failure the daemon is left alone for this many times as long as the failure took, so that
 * one that stays hung costs a program 2% of its time; or half of it, if it insists on offloading.
 */
static const double PAUSE_AUTO = 50, PAUSE_ALWAYS = 1;

/* Under `lock`. */
struct link {
    pthread_mutex_t lock;
    struct dgemmc_client *client; /* once made, it reconnects by itself */
    double paused_until;
    enum fate paused_for;
};

static struct link shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

void remote_forget(void) {
    shared = (struct link){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static enum dgemmc_error send_call(struct dgemmc_client *client, const struct call *c,
                                   const struct dgemmc_options *options) {
    if (c->routine == ROUTINE_DGEMM)
        return dgemmc_dgemm(client, c->layout, c->transa, c->transb, c->m, c->n, c->k, c->alpha,
                            c->a, c->lda, c->b, c->ldb, c->beta, c->c, c->ldc, options);
    return dgemmc_dtrsm(client, c->layout, c->side, c->uplo, c->transa, c->diag, c->m, c->n,
                        c->alpha, c->a, c->lda, c->c, c->ldc, options);
}

/* Call with the lock held, straight after the library's error. */
static void fail(struct answer *answer, enum fate fate, double since,
                 const struct settings *settings) {
    double now = clock_seconds();
    shared.paused_until = now + (settings->offload == OFFLOAD_AUTO ? PAUSE_AUTO : PAUSE_ALWAYS) *
                                    fmin(now - since, settings->patience);
    shared.paused_for = answer->fate = fate;
    snprintf(answer->cause, sizeof answer->cause, "%s", dgemmc_message());
}

/* NULL, with the reason in `answer`, if the daemon is not to be had. Threads that arrive while one
 * is connecting wait for it, and share its luck. */
static struct dgemmc_client *get_client(const struct settings *settings, struct answer *answer) {
    pthread_mutex_lock(&shared.lock);
    double since = clock_seconds();
    bool paused = since < shared.paused_until;
    answer->fate = shared.paused_for;
    if (!paused && !shared.client &&
        dgemmc_connect_within(NULL, settings->patience, &shared.client) != DGEMMC_OK)
        fail(answer, FATE_NO_DAEMON, since, settings);
    struct dgemmc_client *client = paused ? NULL : shared.client;
    pthread_mutex_unlock(&shared.lock);
    return client;
}

void remote_run(const struct call *call, double worthwhile, const struct settings *settings,
                struct answer *answer) {
    answer->done = 0;
    answer->cause[0] = '\0';
    struct dgemmc_client *client = get_client(settings, answer);
    if (!client)
        return;
    /* With patience set, the daemon writes only to a copy, however late it wakes. */
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const struct dgemmc_options options = {.size = sizeof options,
                                           .worthwhile = worthwhile,
                                           .patience = settings->patience,
                                           .outcome = &outcome};
    double since = clock_seconds();
    enum dgemmc_error error = send_call(client, call, &options);
    answer->done = error == DGEMMC_OK ? call_columns(call) : outcome.done;
    answer->fate = error == DGEMMC_OK ? FATE_SERVED : FATE_DECLINED;
    if (error == DGEMMC_OK || error == DGEMMC_DECLINED)
        return;
    pthread_mutex_lock(&shared.lock);
    fail(answer, error == DGEMMC_NO_DAEMON ? FATE_NO_DAEMON : FATE_FAILED, since, settings);
    pthread_mutex_unlock(&shared.lock);
}
