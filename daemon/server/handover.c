#include "daemon/server/handover.h"

#include "daemon/log/log.h"
#include "daemon/server/session.h"
#include "proto/parse.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The process ends with its last client. This is for a client that neither reads nor ends. */
enum { LIFETIME_SECONDS = 24 * 3600 };

/* Gives each socket as much room as the kernel allows, and counts those that need more. */
static size_t fill_sockets(struct server *server) {
    size_t count = 0;
    struct session *session;
    TAILQ_FOREACH (session, &server->sessions, link) {
        if (!session->outbox.count)
            continue;
        setsockopt(session->socket, SOL_SOCKET, SO_SNDBUF, &(int){INT_MAX}, sizeof(int));
        if (!session_flush(session))
            session_close(session);
        count += session->outbox.count > 0;
    }
    return count;
}

/* The file has the count of outboxes, and then each as outbox_export() writes it. */
static bool export_outboxes(const struct server *server, size_t count, FILE *file) {
    fwrite(&count, sizeof count, 1, file);
    const struct session *session;
    TAILQ_FOREACH (session, &server->sessions, link)
        if (session->outbox.count)
            outbox_export(&session->outbox, session->socket, file);
    return !fflush(file) && !ferror(file) && !fseek(file, 0, SEEK_SET);
}

/* A plain fork would keep the driver's mappings, and with them a hung device's context. */
static int spawn(int file) {
    char number[sizeof "2147483647"];
    snprintf(number, sizeof number, "%d", file);
    pid_t child = 0;
    return posix_spawn(&child, "/proc/self/exe", NULL, NULL,
                       (char *[]){HANDOVER_PROGRAM, number, NULL}, environ);
}

void handover_start(struct server *server) {
    const size_t count = fill_sockets(server);
    if (!count)
        return;
    FILE *file = fdopen(memfd_create(HANDOVER_PROGRAM, 0), "w");
    const int error = file && export_outboxes(server, count, file) ? spawn(fileno(file)) : errno;
    if (error)
        log_error("%zu clients lose replies, because " HANDOVER_PROGRAM " cannot start: %s", count,
                  strerror(error));
    else
        log_info("%zu clients have replies to read, which " HANDOVER_PROGRAM " will send", count);
    if (file)
        fclose(file);
}

/* Those in use here are close-on-exec. The others may be a driver's, or the listening socket. */
static void close_inherited_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        _exit(EXIT_FAILURE);
    uint64_t fd = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (parse_count(entry->d_name, &fd) && fcntl((int)fd, F_GETFD) == 0)
            close((int)fd);
    closedir(folder);
}

static void send_all(struct outbox *outboxes, struct pollfd *sockets, size_t count) {
    for (size_t left = count; left && poll(sockets, count, -1) >= 0;) {
        for (size_t i = 0; i < count; i++) {
            if (!sockets[i].revents ||
                (outbox_flush(&outboxes[i], sockets[i].fd) && outboxes[i].count))
                continue;
            outbox_clear(&outboxes[i]);
            close(sockets[i].fd);
            sockets[i].fd = -1;
            left--;
        }
    }
}

void handover_main(const char *argument) {
    prctl(PR_SET_NAME, HANDOVER_PROGRAM);
    alarm(LIFETIME_SECONDS);
    uint64_t fd = 0;
    size_t count = 0;
    FILE *file = parse_count(argument, &fd) ? fdopen((int)fd, "r") : NULL;
    if (!file || fread(&count, sizeof count, 1, file) != 1)
        _exit(EXIT_FAILURE);
    struct outbox *outboxes = calloc(count, sizeof *outboxes);
    struct pollfd *sockets = calloc(count, sizeof *sockets);
    for (size_t i = 0; i < count; i++) {
        if (!outboxes || !sockets || !outbox_import(&outboxes[i], &sockets[i].fd, file))
            _exit(EXIT_FAILURE);
        sockets[i].events = POLLOUT;
    }
    fclose(file);
    close_inherited_descriptors();
    send_all(outboxes, sockets, count);
    _exit(EXIT_SUCCESS);
}
