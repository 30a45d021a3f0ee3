/* Sequences of requests from two clients, against the real server, scheduler and CPU pool in this
 * process. Every request must get exactly one result, and once the clients have gone nothing may
 * be left. DGEMMD_FUZZ_DEVICES=all adds the OpenCL devices. */
#include "daemon/log/log.h"
#include "daemon/server/core.h"
#include "proto/memfd.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/move.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { CLIENTS = 2, MOVES_MAX = 100 };

struct client {
    int socket;
    uint64_t last_id;
    bool garbled; /* its ids no longer mean anything */
    bool awaited[MOVES_MAX + 2];
};

static uv_loop_t loop;
static struct server *server;

static void on_device_failed(void *context, bool recorded) {
    (void)context;
    (void)recorded;
    fputs("a device has failed\n", stderr);
    abort();
}

/* Limits low enough to be met, and tiles small enough for these small jobs to have many. */
static void open_server(void) {
    static struct config config;
    const char *devices = getenv("DGEMMD_FUZZ_DEVICES");
    const char *const settings[][2] = {
        {"devices", devices ? devices : "none"},
        {"cpu-threads", devices ? "0" : "1"},
        {"tile", "16"},
        {"tuning-file", "none"},
        {"device-memory", "1M"},
        {"user-jobs", "12"},
        {"user-regions", "8"},
        {"user-mapped", "160K"},
        {"user-pinned", "64K"},
        {"user-sparse", "60K"},
        {"user-held", "24K"},
    };
    char error[CONFIG_ERROR_MAX];
    config_defaults(&config);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        insist(config_set(&config, settings[i][0], settings[i][1], error));
    log_set_level(LOG_LEVEL_ERROR);
    insist(!uv_loop_init(&loop));
    server = server_open(
        &loop, &(struct server_settings){.config = &config, .device_failed = on_device_failed});
    insist(server);
}

/* The loop cannot sleep here, as what is awaited may be this thread's own next move. */
static void turn(void) {
    uv_run(&loop, UV_RUN_NOWAIT);
    if (server->scheduled || loop.active_reqs.count)
        usleep(10);
}

/* False at the connection's end. */
static bool read_replies(struct client *client) {
    struct packet packet;
    struct message reply;
    struct cause cause;
    enum packet_status status;
    while ((status = packet_receive(client->socket, &packet)) == PACKET_OK) {
        if (packet.fd >= 0)
            close(packet.fd);
        insist(!message_decode(packet.bytes, packet.size, &reply, &cause));
        insist(!reply.error || *reply.cause.text);
        insist(reply.type != MESSAGE_RESULT || reply.done <= reply.touched);
        if (client->garbled)
            continue;
        insist(reply.id <= client->last_id && client->awaited[reply.id]);
        client->awaited[reply.id] = reply.type == MESSAGE_PROGRESS;
    }
    return status == PACKET_AGAIN;
}

static void send_packet(struct client *client, const struct packet *packet, int fd) {
    enum packet_status status;
    while ((status = packet_send(client->socket, packet->bytes, packet->size, fd)) == PACKET_AGAIN)
        turn();
    insist(status == PACKET_OK);
}

static struct packet encode(struct client *client, struct message request) {
    struct packet packet;
    if (request.type != MESSAGE_READY && request.type != MESSAGE_CANCEL) {
        request.id = ++client->last_id;
        client->awaited[request.id] = true;
    }
    message_encode(&request, &packet);
    return packet;
}

static void join(struct client *client) {
    int ends[2];
    insist(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
    server_adopt(server, ends[1]);
    *client = (struct client){.socket = ends[0]};
    const struct packet hello =
        encode(client, (struct message){.type = MESSAGE_HELLO, .version_max = 1});
    send_packet(client, &hello, -1);
}

/* Full, sparse, or no descriptor at all. */
static int make_memory(uint8_t options) {
    struct cause cause;
    int fd = -1;
    if (!(options & 2))
        insist(!memfd_for_region(MOVE_REGION_BYTES, &fd, &cause));
    if (!(options & 3))
        insist(!fallocate(fd, 0, 0, MOVE_REGION_BYTES));
    return fd;
}

/* Until the server has read all that was sent, and finished its background work. Jobs run on
 * meanwhile. */
static void settle(struct client *client) {
    for (int unread = 1; unread || loop.active_reqs.count;) {
        turn();
        insist(read_replies(client) && !ioctl(client->socket, TIOCOUTQ, &unread));
    }
}

static void play(struct client *client, struct move move) {
    const unsigned kind = move.kind % MOVE_KINDS;
    struct packet packet = encode(client, move_request(move));
    const int fd = kind == MOVE_REGISTER ? make_memory(move.options) : -1;
    if (kind == MOVE_GARBLE) {
        packet.bytes[move.extra % packet.size] = (char)move.after;
        client->garbled = true;
    }
    send_packet(client, &packet, fd);
    if (fd >= 0)
        close(fd);
    if (kind == MOVE_RECONNECT) {
        close(client->socket);
        join(client);
    }
    if (!(move.client & MOVE_HASTY))
        settle(client);
}

static void leave(struct client *client) {
    settle(client);
    insist(!shutdown(client->socket, SHUT_WR));
    while (read_replies(client))
        turn();
    insist(client->garbled || !memchr(client->awaited, true, sizeof client->awaited));
    close(client->socket);
}

static void check_nothing_is_left(void) {
    while (!TAILQ_EMPTY(&server->sessions))
        turn();
    insist(LIST_EMPTY(&server->accounts.list));
    for (enum quota quota = 0; quota < QUOTA_COUNT; quota++)
        insist(!server->accounts.used[quota]);
    insist(!server->jobs.active && !server->scheduled && !server->holds && !server->queued_replies);
    for (size_t i = 0; i < devices_count(server->node.devices); i++)
        insist(sched_set_mode(server->node.sched, i, DEVICE_ENABLED));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!server)
        open_server();
    server->last_job = 0; /* so that `cancel` can guess a job's number */
    struct client clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        join(&clients[i]);
    for (size_t i = 0; i < size_min(size / sizeof(struct move), MOVES_MAX); i++) {
        struct move move;
        memcpy(&move, data + i * sizeof move, sizeof move);
        play(&clients[move.client % CLIENTS], move);
    }
    for (size_t i = 0; i < CLIENTS; i++)
        leave(&clients[i]);
    check_nothing_is_left();
    return 0;
}
