#include "daemon/server/hold.h"

#include "daemon/server/job.h"

#include <inttypes.h>
#include <stdlib.h>

/* Belongs to the loop's thread, and lasts until its last fetch has ended. */
struct hold {
    struct name name;
    struct session *session;
    size_t references;
    struct sched_hold *scheduled;
    struct lease lease;
    size_t bytes;
    bool keep_mapped;
    struct job last_fetch; /* so that ending a hold needs no memory */
};

static void discard(struct hold *hold) {
    struct session *session = hold->session;
    lease_end(&hold->lease, hold->keep_mapped);
    account_return(session->account, QUOTA_HELD, hold->bytes);
    account_return(session->account, QUOTA_REGIONS, 1);
    session->use.holds--;
    session->use.held -= hold->bytes;
    session->server->holds--;
    free(hold);
}

static enum error schedule(struct hold *hold, struct call call, struct cause *cause) {
    struct session *session = hold->session;
    const enum error error = lease_take(&hold->lease, session, &call, OPERAND_A, cause);
    if (error)
        return error;
    hold->scheduled = sched_hold(session->client, matrix_stored(call_operand(&call, OPERAND_A)));
    if (!hold->scheduled)
        return FAIL(cause, ERROR_NO_MEMORY, "the daemon has no memory for another hold");
    names_add(&session->holds, &hold->name, hold);
    return ERROR_OK;
}

enum error hold_create(struct session *session, const struct message *request,
                       struct cause *cause) {
    enum error error = message_check_call(request, cause);
    if (error || (error = job_check_overlaps(session, cause)))
        return error;
    const struct matrix matrix = call_operand(&request->call, OPERAND_A);
    struct hold *hold = malloc(sizeof *hold);
    if (!hold)
        return FAIL(cause, ERROR_NO_MEMORY, "the daemon has no memory for another hold");
    *hold = (struct hold){
        .name.id = request->id, .session = session, .references = 1, .bytes = matrix_bytes(matrix)};
    if ((error = account_take_region(session->account, QUOTA_HELD, hold->bytes, cause))) {
        free(hold);
        return error;
    }
    session->use.holds++;
    session->use.held += hold->bytes;
    session->server->holds++;
    if ((error = schedule(hold, request->call, cause)))
        discard(hold);
    else
        session_answer(session, request->id, ERROR_OK, NULL);
    return error;
}

static void on_fetched(struct job *job, const struct job_news *news) {
    struct hold *hold = job->owner;
    if (job != &hold->last_fetch) {
        account_return(hold->session->account, QUOTA_JOBS, 1);
        free(job);
    }
    hold->keep_mapped |= news->keep_mapped;
    if (!--hold->references)
        discard(hold);
}

/* `id` is the request's, or 0 for none. Only a fetch that keeps the hold can fail. */
static bool start_fetch(struct hold *hold, struct job *job, enum fetch how, uint64_t id) {
    *job =
        (struct job){.name.id = id, .session = hold->session, .fetched = on_fetched, .owner = hold};
    if (!(job->scheduled = sched_fetch(hold->scheduled, how, job)))
        return false;
    job_track(job);
    if (how == FETCH_KEEP) {
        names_add(&hold->session->jobs, &job->name, job);
        hold->references++;
    } else {
        names_remove(&hold->session->holds, &hold->name);
    }
    return true;
}

static enum error fetch_and_keep(struct hold *hold, uint64_t id, struct cause *cause) {
    enum error error = job_check_overlaps(hold->session, cause);
    if (error || (error = account_take(hold->session->account, QUOTA_JOBS, 1, cause)))
        return error;
    struct job *job = malloc(sizeof *job);
    if (job && start_fetch(hold, job, FETCH_KEEP, id))
        return ERROR_OK;
    free(job);
    account_return(hold->session->account, QUOTA_JOBS, 1);
    return FAIL(cause, ERROR_NO_MEMORY, "the daemon has no memory for a fetch");
}

enum error hold_fetch(struct session *session, const struct message *request, struct cause *cause) {
    struct hold *hold = names_find(&session->holds, request->target);
    if (!hold)
        return FAIL(cause, ERROR_INVALID, "this connection has no hold %" PRIu64, request->target);
    if (request->type == MESSAGE_FETCH)
        return fetch_and_keep(hold, request->id, cause);
    start_fetch(hold, &hold->last_fetch, FETCH_RELEASE, request->id);
    return ERROR_OK;
}

void holds_discard(struct session *session) {
    for (struct hold *hold; (hold = tree_first(&session->holds));)
        start_fetch(hold, &hold->last_fetch, FETCH_DISCARD, 0);
}
