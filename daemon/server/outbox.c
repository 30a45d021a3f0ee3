#include "daemon/server/outbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct queued_packet {
    STAILQ_ENTRY(queued_packet) link;
    int fd;
    size_t size;
    char bytes[];
};

void outbox_init(struct outbox *outbox) {
    STAILQ_INIT(&outbox->packets);
    outbox->count = 0;
}

static void drop_first(struct outbox *outbox) {
    struct queued_packet *queued = STAILQ_FIRST(&outbox->packets);
    STAILQ_REMOVE_HEAD(&outbox->packets, link);
    outbox->count--;
    if (queued->fd >= 0)
        close(queued->fd);
    free(queued);
}

void outbox_clear(struct outbox *outbox) {
    while (outbox->count)
        drop_first(outbox);
}

static bool append(struct outbox *outbox, const struct packet *packet) {
    struct queued_packet *queued = malloc(sizeof *queued + packet->size);
    if (!queued)
        return false;
    queued->fd = -1;
    if (packet->fd >= 0 && (queued->fd = fcntl(packet->fd, F_DUPFD_CLOEXEC, 0)) < 0) {
        free(queued);
        return false;
    }
    queued->size = packet->size;
    memcpy(queued->bytes, packet->bytes, packet->size);
    STAILQ_INSERT_TAIL(&outbox->packets, queued, link);
    outbox->count++;
    return true;
}

bool outbox_send(struct outbox *outbox, int socket, const struct packet *packet) {
    const enum packet_status status =
        outbox->count ? PACKET_AGAIN : packet_send(socket, packet->bytes, packet->size, packet->fd);
    return status == PACKET_AGAIN ? append(outbox, packet) : status == PACKET_OK;
}

bool outbox_flush(struct outbox *outbox, int socket) {
    while (outbox->count) {
        const struct queued_packet *queued = STAILQ_FIRST(&outbox->packets);
        const enum packet_status status =
            packet_send(socket, queued->bytes, queued->size, queued->fd);
        if (status != PACKET_OK)
            return status == PACKET_AGAIN;
        drop_first(outbox);
    }
    return true;
}

/* Stands before each exported packet. */
struct packet_header {
    int socket, fd;
    size_t size, followers;
};

void outbox_export(const struct outbox *outbox, int socket, FILE *file) {
    fcntl(socket, F_SETFD, 0);
    size_t followers = outbox->count;
    const struct queued_packet *queued;
    STAILQ_FOREACH(queued, &outbox->packets, link) {
        const struct packet_header header = {socket, queued->fd, queued->size, --followers};
        if (queued->fd >= 0)
            fcntl(queued->fd, F_SETFD, 0);
        fwrite(&header, sizeof header, 1, file);
        fwrite(queued->bytes, queued->size, 1, file);
    }
}

bool outbox_import(struct outbox *outbox, int *socket, FILE *file) {
    struct packet_header header;
    struct packet packet;
    outbox_init(outbox);
    do {
        if (fread(&header, sizeof header, 1, file) != 1 || header.size > PACKET_MAX ||
            fread(packet.bytes, header.size, 1, file) != 1)
            return false;
        packet.fd = header.fd;
        packet.size = header.size;
        if (!append(outbox, &packet))
            return false;
    } while (header.followers);
    *socket = header.socket;
    return !fcntl(*socket, F_SETFD, FD_CLOEXEC);
}
