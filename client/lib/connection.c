#include "client/lib/connection.h"

#include "client/lib/report.h"
#include "proto/descriptor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* A thread that sleeps while another reads. It lives on that thread's stack. */
struct waiter {
    const struct connection *connection;
    const struct request *request;
    uint64_t columns;
    pthread_cond_t wake;
    TAILQ_ENTRY(waiter) link;
};

struct post {
    enum message_type type;
    uint64_t target;
    STAILQ_ENTRY(post) link;
};

enum connection_state {
    CONNECTION_OPEN,
    CONNECTION_CLOSED, /* the socket has, but the daemon's process may live and write */
    CONNECTION_ENDED,
};

enum { BUCKET_COUNT = 256 };

struct connection {
    pthread_mutex_t *lock;
    size_t references;
    int socket;
    int process; /* the daemon's pidfd, or -1 */
    enum connection_state state;
    enum error error; /* why it closed */
    struct cause cause;

    struct request hello; /* holds no reference */
    struct served served;
    uint64_t last_id, failures_seen;
    size_t pending_count;
    LIST_HEAD(, request) pending[BUCKET_COUNT]; /* sent and not ended, by id */
    STAILQ_HEAD(, post) backlog;

    bool reading; /* a thread is polling, and would sleep on if another took its packets */
    TAILQ_HEAD(, waiter) waiters;
    double heard_at;
    double pinged_at; /* 0 unless a ping has gone out since then */
    LIST_ENTRY(connection) link;
};

static void close_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

struct connection *connection_create(int socket, pthread_mutex_t *lock,
                                     struct connection_list *list) {
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        close(socket);
        return NULL;
    }
    connection->lock = lock;
    connection->references = 1;
    connection->socket = socket;
    connection->process = -1;
    connection->error = FAIL(&connection->cause, ERROR_LOST, "the daemon closed the connection");
    STAILQ_INIT(&connection->backlog);
    TAILQ_INIT(&connection->waiters);
    LIST_INSERT_HEAD(list, connection, link);
    return connection;
}

struct connection *connection_ref(struct connection *connection) {
    connection->references++;
    return connection;
}

void connection_unref(struct connection *connection) {
    if (!connection || --connection->references > 0)
        return;
    for (struct post *post; (post = STAILQ_FIRST(&connection->backlog)); free(post))
        STAILQ_REMOVE_HEAD(&connection->backlog, link);
    close_fd(&connection->socket);
    close_fd(&connection->process);
    LIST_REMOVE(connection, link);
    free(connection);
}

/* Receiving */

static void request_unlist(struct request *request) {
    LIST_REMOVE(request, link);
    request->connection->pending_count--;
}

static void request_end(struct request *request, enum error error, const struct cause *cause) {
    request_unlist(request);
    request->ended = true;
    request->error = error;
    if (error)
        cause_format(&request->cause, "%s", cause->text[0] ? cause->text : error_text(error));
    if (request->signal_fd >= 0)
        eventfd_write(request->signal_fd, 1);
}

/* Ends the requests that the new state leaves with no hope of an answer. */
static void change_state(struct connection *connection, enum connection_state state) {
    connection->state = state;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct request *request = LIST_FIRST(&connection->pending[i]), *next = NULL; request;
             request = next) {
            next = LIST_NEXT(request, link);
            if (state == CONNECTION_ENDED || !request->writes)
                request_end(request, connection->error, &connection->cause);
            else if (request->watch_fd >= 0)
                epoll_ctl(request->watch_fd, EPOLL_CTL_DEL, connection->socket, NULL);
        }
    }
}

static void hang_up(struct connection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
    change_state(connection, connection->process < 0 ? CONNECTION_ENDED : CONNECTION_CLOSED);
}

static struct request *find_pending(struct connection *connection, uint64_t id) {
    struct request *request = NULL;
    LIST_FOREACH (request, &connection->pending[id % BUCKET_COUNT], link)
        if (request->id == id)
            break;
    return request;
}

static void take_welcome(struct connection *connection, struct message *message, int *fd) {
    if (message->version < PROTOCOL_VERSION_MIN || message->version > PROTOCOL_VERSION_MAX)
        message->error =
            FAIL(&message->cause, ERROR_PROTOCOL,
                 "the daemon speaks protocol version %" PRIu64 ", but this library %d to %d",
                 message->version, PROTOCOL_VERSION_MIN, PROTOCOL_VERSION_MAX);
    connection->process = *fd;
    *fd = -1;
    connection->served = message->served;
    request_end(&connection->hello, (enum error)message->error, &message->cause);
}

const struct served *connection_served(const struct connection *connection) {
    return &connection->served;
}

static void take_result(struct request *request, const struct message *message, int *fd) {
    request->done = message->done;
    request->touched = message->touched;
    request->verdict = message->verdict;
    request->answer_fd = *fd;
    *fd = -1;
    request_end(request, (enum error)message->error, &message->cause);
}

/* Sets `fd` to -1 if it keeps it. */
static void dispatch(struct connection *connection, struct message *message, int *fd) {
    struct request *request = find_pending(connection, message->id);
    bool greeting = request == &connection->hello;
    if (message->type == MESSAGE_RESULT && message->error && message->id == 0) {
        connection->error = (enum error)message->error;
        connection->cause = message->cause;
    } else if (request && message->type == MESSAGE_PROGRESS) {
        request->done = message->done;
    } else if (greeting && message->type == MESSAGE_WELCOME) {
        take_welcome(connection, message, fd);
    } else if (request && message->type == MESSAGE_RESULT) {
        take_result(request, message, fd);
    }
}

/* False when there is nothing more to read. */
static bool receive(struct connection *connection) {
    struct packet packet;
    enum packet_status status = packet_receive(connection->socket, &packet);
    if (status == PACKET_AGAIN)
        return false;
    if (status == PACKET_CLOSED || status == PACKET_FAILED) {
        hang_up(connection);
        return false;
    }
    if (packet.fd >= 0) {
        packet.fd = descriptor_lift(packet.fd);
        status = packet.fd < 0 ? PACKET_FD_LOST : status;
    }

    struct message message;
    struct cause cause;
    enum error error = message_decode(packet.bytes, packet.size, &message, &cause);
    if (error) {
        connection->error =
            FAIL(&connection->cause, error, "bad answer from the daemon: %s", cause.text);
        hang_up(connection);
    } else {
        connection->failures_seen += message.type == MESSAGE_RESULT && message.error;
        if (status == PACKET_FD_LOST)
            message.error = FAIL(&message.cause, ERROR_NO_MEMORY,
                                 "this process is out of descriptors (ulimit -n)");
        connection->heard_at = clock_now();
        connection->pinged_at = 0;
        dispatch(connection, &message, &packet.fd);
    }
    close_fd(&packet.fd);
    return !error;
}

/* A request that another thread has finished, as a region's may be, has nothing left to wait for.
 */
static bool is_satisfied(const struct waiter *waiter) {
    const struct request *request = waiter->request;
    return request->connection != waiter->connection || request->ended ||
           request->done >= waiter->columns;
}

static void flush_backlog(struct connection *connection);

/* Takes in all that has arrived, unless another thread is about to. */
static void catch_up(struct connection *connection) {
    if (connection->reading)
        return;
    while (connection->state == CONNECTION_OPEN && receive(connection) &&
           connection->pending_count > 0)
        continue;
    struct pollfd process = {.fd = connection->process, .events = POLLIN};
    if (connection->state == CONNECTION_CLOSED && poll(&process, 1, 0) > 0)
        change_state(connection, CONNECTION_ENDED);
    flush_backlog(connection);

    struct waiter *waiter = NULL;
    TAILQ_FOREACH (waiter, &connection->waiters, link)
        if (is_satisfied(waiter))
            pthread_cond_signal(&waiter->wake);
}

bool connection_is_open(struct connection *connection) {
    catch_up(connection);
    const struct request *hello = &connection->hello;
    return connection->state == CONNECTION_OPEN && !(hello->ended && hello->error);
}

void connections_sever(struct connection_list *list, enum error error, const char *why) {
    struct connection *connection = NULL;
    LIST_FOREACH (connection, list, link) {
        connection->error = FAIL(&connection->cause, error, "%s", why);
        connection->reading = false;
        TAILQ_INIT(&connection->waiters);
        close_fd(&connection->socket);
        close_fd(&connection->process);
        change_state(connection, CONNECTION_ENDED);
    }
}

/* Sending */

static enum packet_status transmit(struct connection *connection, struct message *message, int fd) {
    if (connection->state != CONNECTION_OPEN)
        return PACKET_CLOSED;
    bool answered = message->type != MESSAGE_READY && message->type != MESSAGE_CANCEL;
    message->id = answered ? ++connection->last_id : 0;
    struct packet packet;
    message_encode(message, &packet);
    enum packet_status status = packet_send(connection->socket, packet.bytes, packet.size, fd);
    if (status != PACKET_OK)
        message->id = 0;
    return status;
}

static void flush_backlog(struct connection *connection) {
    for (struct post *post; (post = STAILQ_FIRST(&connection->backlog)); free(post)) {
        struct message message = {.type = post->type, .target = post->target};
        enum packet_status status = transmit(connection, &message, -1);
        if (status != PACKET_OK && status != PACKET_CLOSED)
            return;
        STAILQ_REMOVE_HEAD(&connection->backlog, link);
    }
}

void connection_post(struct connection *connection, enum message_type type, uint64_t target) {
    struct post *post = malloc(sizeof *post);
    if (!post)
        return;
    *post = (struct post){.type = type, .target = target};
    STAILQ_INSERT_TAIL(&connection->backlog, post, link);
    flush_backlog(connection);
}

/* Done under the same hold of the lock as the send, so that `failures_seen` fits the ids. */
static void name_predecessors(const struct connection *connection, struct envelope envelope) {
    struct id_list *after = &envelope.message->after;
    after->count = 0;
    for (size_t i = 0; i < envelope.after_count; i++) {
        const struct request *earlier = envelope.after[i];
        /* The daemon must fail the job itself, or the holds that it writes would not learn of it.
         */
        if (earlier->ended ? earlier->error != ERROR_OK : earlier->connection != connection)
            after->ids[after->count++] = AFTER_FAILED;
        else if (!earlier->ended)
            after->ids[after->count++] = earlier->id;
    }
    envelope.message->failures_seen = after->count ? connection->failures_seen : 0;
}

static void request_begin(struct request *request, struct connection *connection,
                          const struct message *message) {
    enum message_type type = message->type;
    *request = (struct request){
        .connection = request == &connection->hello ? connection : connection_ref(connection),
        .id = message->id,
        .writes = message_is_job(type) || type == MESSAGE_FETCH || type == MESSAGE_RELEASE,
        .touched = UINT64_MAX,
        .answer_fd = -1,
        .watch_fd = -1,
        .signal_fd = -1,
    };
    LIST_INSERT_HEAD(&connection->pending[request->id % BUCKET_COUNT], request, link);
    connection->pending_count++;
}

static double earlier_of(double a, double b) {
    return a < b ? a : b;
}

static double later_of(double a, double b) {
    return a > b ? a : b;
}

/* Checks the limit of a wait that began at `start`, and says when to check again. A ping goes out
 * after half the patience and gets the other half, so time that this process spent stopped or busy
 * is not held against the daemon. */
static enum error check_limit(struct connection *connection, struct limit limit, double start,
                              double *again) {
    double now = clock_now();
    if (now >= limit.deadline)
        return REPORT(ERROR_TIMEOUT, "the timeout passed with no answer from the daemon");
    double due = later_of(connection->heard_at, start) + limit.patience / 2;
    if (now >= due) {
        if (connection->pinged_at == 0) {
            connection->pinged_at = now;
            connection_post(connection, MESSAGE_PING, 0);
        }
        due = later_of(due, connection->pinged_at) + limit.patience / 2;
    }
    if (now >= due)
        return REPORT(ERROR_TIMEOUT, "the daemon has been silent for %g s", limit.patience);
    *again = earlier_of(due, limit.deadline);
    return ERROR_OK;
}

/* The daemon may itself be waiting for its answers to be read. */
static enum error await_room(struct connection *connection, struct limit limit, double start) {
    double until = 0;
    enum error error = check_limit(connection, limit, start, &until);
    if (error)
        return error;
    struct pollfd socket = {.fd = connection->socket, .events = POLLIN | POLLOUT};
    clock_poll(&socket, 1, connection->lock, until);
    catch_up(connection);
    flush_backlog(connection);
    return ERROR_OK;
}

static enum error send_failure(struct connection *connection, enum packet_status status) {
    if (status == PACKET_FAILED)
        return REPORT(ERROR_NO_MEMORY, "cannot send to the daemon: %m");
    catch_up(connection); /* it may have said why */
    *thread_cause() = connection->cause;
    return connection->error;
}

enum error connection_send(struct connection *connection, struct envelope envelope,
                           struct request *request, struct limit limit) {
    double start = clock_now();
    flush_backlog(connection);
    /* A request that threads share may have been sent by another while this one waited for room. */
    while (!request || !request->connection) {
        name_predecessors(connection, envelope);
        enum packet_status status = STAILQ_EMPTY(&connection->backlog)
                                        ? transmit(connection, envelope.message, envelope.fd)
                                        : PACKET_AGAIN;
        if (status == PACKET_OK) {
            if (request)
                request_begin(request, connection, envelope.message);
            break;
        }
        enum error error = status == PACKET_AGAIN ? await_room(connection, limit, start)
                                                  : send_failure(connection, status);
        if (error)
            return error;
    }
    return ERROR_OK;
}

/* Waiting */

static void read_for_all(struct connection *connection, double until) {
    struct pollfd watched = {
        .fd = connection->state == CONNECTION_OPEN ? connection->socket : connection->process,
        .events = STAILQ_EMPTY(&connection->backlog) ? POLLIN : POLLIN | POLLOUT,
    };
    connection->reading = true;
    clock_poll(&watched, 1, connection->lock, until);
    connection->reading = false;
    catch_up(connection);
}

static void sleep_until_woken(struct connection *connection, struct waiter *waiter, double until) {
    pthread_cond_init(&waiter->wake, NULL);
    TAILQ_INSERT_TAIL(&connection->waiters, waiter, link);
    clock_wait(&waiter->wake, connection->lock, until);
    TAILQ_REMOVE(&connection->waiters, waiter, link);
    pthread_cond_destroy(&waiter->wake);
}

static enum error await(struct connection *connection, struct waiter *waiter, struct limit limit) {
    double start = clock_now(), until = earlier_of(limit.deadline, start + limit.patience / 2);
    enum error error = ERROR_OK;
    while (!error && !is_satisfied(waiter)) {
        if (connection->reading)
            sleep_until_woken(connection, waiter, until);
        else
            read_for_all(connection, until);
        if (!is_satisfied(waiter))
            error = check_limit(connection, limit, start, &until);
    }
    if (!connection->reading && !TAILQ_EMPTY(&connection->waiters))
        pthread_cond_signal(&TAILQ_FIRST(&connection->waiters)->wake); /* its turn to read */
    return error;
}

enum error request_wait_columns(struct request *request, uint64_t columns, struct limit limit) {
    struct waiter waiter = {
        .connection = request->connection, .request = request, .columns = columns};
    enum error error =
        is_satisfied(&waiter) ? ERROR_OK : await(request->connection, &waiter, limit);
    if (error)
        return error;
    if (request->connection != waiter.connection)
        return REPORT(ERROR_LOST, "the daemon closed the connection");
    if (request->done >= columns)
        return ERROR_OK;
    if (request->error)
        *thread_cause() = request->cause;
    return request->error;
}

enum error request_wait(struct request *request, struct limit limit) {
    return request_wait_columns(request, UINT64_MAX, limit);
}

bool request_test(struct request *request) {
    if (!request->ended)
        catch_up(request->connection);
    return request->ended;
}

enum error connection_call(struct connection *connection, struct message *message,
                           struct limit limit) {
    struct request request = {0};
    struct envelope envelope = {.message = message, .fd = -1};
    enum error error = connection_send(connection, envelope, &request, limit);
    if (!error)
        error = request_wait(&request, limit);
    request_finish(&request);
    return error;
}

enum error connection_greet(struct connection *connection, struct message *hello,
                            struct limit limit) {
    struct envelope envelope = {.message = hello, .fd = -1};
    enum error error = connection_send(connection, envelope, &connection->hello, limit);
    return error ? error : request_wait(&connection->hello, limit);
}

static bool watch(int epoll, int fd) {
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

/* The socket shows an answer that nobody has read, and the eventfd one that some thread has. */
static bool open_watch(struct request *request) {
    const struct connection *connection = request->connection;
    request->watch_fd = descriptor_lift(epoll_create1(EPOLL_CLOEXEC));
    request->signal_fd = descriptor_lift(eventfd(request->ended, EFD_CLOEXEC | EFD_NONBLOCK));
    if (request->watch_fd < 0 || request->signal_fd < 0 ||
        !watch(request->watch_fd, request->signal_fd))
        return false;
    return request->ended ||
           ((connection->state != CONNECTION_OPEN ||
             watch(request->watch_fd, connection->socket)) &&
            (connection->process < 0 || watch(request->watch_fd, connection->process)));
}

enum error request_watch(struct request *request, int *fd) {
    if (request->watch_fd < 0 && !open_watch(request)) {
        cause_format(thread_cause(), "cannot make a descriptor for the job: %m");
        request_unwatch(request);
        return ERROR_NO_MEMORY;
    }
    *fd = request->watch_fd;
    return ERROR_OK;
}

void request_unwatch(struct request *request) {
    close_fd(&request->watch_fd);
    close_fd(&request->signal_fd);
}

void request_finish(struct request *request) {
    if (!request->connection && !request->ended)
        return;
    if (!request->ended)
        request_unlist(request);
    close_fd(&request->answer_fd);
    request_unwatch(request);
    connection_unref(request->connection);
    *request = (struct request){0};
}
