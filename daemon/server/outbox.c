#include "daemon/server/outbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct letter {
    STAILQ_ENTRY(letter) link;
    int fd;
    size_t size;
    char bytes[];
};

void outbox_init(struct outbox *outbox) {
    STAILQ_INIT(&outbox->letters);
    outbox->count = 0;
}

static void drop_first(struct outbox *outbox) {
    struct letter *letter = STAILQ_FIRST(&outbox->letters);
    STAILQ_REMOVE_HEAD(&outbox->letters, link);
    outbox->count--;
    if (letter->fd >= 0)
        close(letter->fd);
    free(letter);
}

void outbox_clear(struct outbox *outbox) {
    while (outbox->count)
        drop_first(outbox);
}

bool outbox_send(struct outbox *outbox, int socket, const struct packet *packet) {
    const enum packet_status status =
        outbox->count ? PACKET_AGAIN : packet_send(socket, packet->bytes, packet->size, packet->fd);
    if (status != PACKET_AGAIN)
        return status == PACKET_OK;
    struct letter *letter = malloc(sizeof *letter + packet->size);
    if (!letter)
        return false;
    letter->fd = -1;
    if (packet->fd >= 0 && (letter->fd = fcntl(packet->fd, F_DUPFD_CLOEXEC, 0)) < 0) {
        free(letter);
        return false;
    }
    letter->size = packet->size;
    memcpy(letter->bytes, packet->bytes, packet->size);
    STAILQ_INSERT_TAIL(&outbox->letters, letter, link);
    outbox->count++;
    return true;
}

bool outbox_flush(struct outbox *outbox, int socket) {
    while (outbox->count) {
        const struct letter *letter = STAILQ_FIRST(&outbox->letters);
        const enum packet_status status =
            packet_send(socket, letter->bytes, letter->size, letter->fd);
        if (status != PACKET_OK)
            return status == PACKET_AGAIN;
        drop_first(outbox);
    }
    return true;
}
