#include "daemon/server/answers.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

enum {
    ANSWERS_MAX = 32,        /* of a connection; more than its threads would ask for together */
    USER_MEBIBYTES_MAX = 64, /* about twenty full traces */
    PACKET_COST_MIN = 256,   /* the least that the kernel counts for a packet in a socket */
    RECOUNTS = 2,            /* for each answer, so that the list shrinks faster than it grows */
};

/* A connection with unread bytes moves to the end of its user's list. */
static void set_bytes(struct session *session, size_t bytes) {
    struct account *account = session->account;
    if (session->answers.bytes)
        TAILQ_REMOVE(&account->with_answers, session, answers.link);
    account->answer_bytes += bytes - session->answers.bytes;
    session->answers.bytes = bytes;
    if (bytes)
        TAILQ_INSERT_TAIL(&account->with_answers, session, answers.link);
    else
        session->answers.largest = 0;
}

/* The daemon is not told when a client reads, but can ask how much is still in the socket. */
static void recount(struct session *session) {
    struct unread_answers *answers = &session->answers;
    int unread = 0;
    ioctl(session->socket, SIOCOUTQ, &unread);
    answers->count =
        size_min(answers->count, session->outbox.count + (size_t)unread / PACKET_COST_MIN);
    set_bytes(session, size_min(answers->bytes, answers->count * answers->largest));
}

enum error answers_check_count(struct session *session, struct cause *cause) {
    recount(session);
    if (session->commands_running + session->answers.count < ANSWERS_MAX)
        return ERROR_OK;
    return FAIL(cause, ERROR_LIMIT, "a connection may leave at most %d commands' answers unread",
                ANSWERS_MAX);
}

enum error answers_check_bytes(struct session *session, struct cause *cause) {
    struct account *account = session->account;
    for (int i = 0; i < RECOUNTS && !TAILQ_EMPTY(&account->with_answers); i++)
        recount(TAILQ_FIRST(&account->with_answers));
    if (account->answer_bytes < (size_t)USER_MEBIBYTES_MAX << 20)
        return ERROR_OK;
    return FAIL(cause, ERROR_LIMIT,
                "user %u has left %d MiB of commands' answers unread, which is the daemon's limit",
                account->uid, USER_MEBIBYTES_MAX);
}

void answers_add(struct session *session, size_t bytes) {
    if (session->state == SESSION_CLOSED)
        return;
    session->answers.count++;
    session->answers.largest = size_max(session->answers.largest, bytes);
    set_bytes(session, session->answers.bytes + bytes);
}

void answers_forget(struct session *session) {
    set_bytes(session, 0);
}
