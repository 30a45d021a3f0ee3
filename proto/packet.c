#include "proto/packet.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Room for two, so that a second descriptor is seen. The kernel closes those that do not fit. */
union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(2 * sizeof(int))];
};

static enum packet_status status_of_errno(void) {
    if (errno == EAGAIN || errno == EINTR)
        return PACKET_AGAIN;
    return errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN ? PACKET_CLOSED
                                                                      : PACKET_FAILED;
}

enum packet_status packet_send(int socket, const void *bytes, size_t size, int fd) {
    struct iovec data = {(void *)bytes, size};
    struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
    union control control = {.bytes = {0}};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof fd);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(sizeof fd);
    }
    return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? status_of_errno()
                                                                     : PACKET_OK;
}

/* Keeps the first descriptor, closes the others, and counts them all. */
static size_t take_fds(struct msghdr *header, int *first) {
    size_t count = 0;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = CMSG_LEN(0); at + sizeof(int) <= part->cmsg_len; at += sizeof(int)) {
            int fd = -1;
            memcpy(&fd, (const char *)part + at, sizeof fd);
            if (count++ == 0)
                *first = fd;
            else
                close(fd);
        }
    }
    return count;
}

static enum packet_status status_of_received(size_t size, size_t fds, int flags) {
    if (size == 0)
        return PACKET_CLOSED;
    if (flags & MSG_TRUNC)
        return PACKET_OVERSIZED;
    if (fds > 1)
        return PACKET_EXTRA_FDS;
    return flags & MSG_CTRUNC ? PACKET_FD_LOST : PACKET_OK;
}

enum packet_status packet_receive(int socket, struct packet *packet) {
    struct iovec data = {packet->bytes, PACKET_MAX};
    union control control;
    struct msghdr header = {.msg_iov = &data,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    packet->size = 0;
    packet->fd = -1;
    ssize_t size = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* A peer that closed with packets unread is reported once, ahead of the packets it had sent. */
    if (size < 0 && errno == ECONNRESET)
        size = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return status_of_errno();

    packet->size = (size_t)size;
    size_t fds = take_fds(&header, &packet->fd);
    enum packet_status status = status_of_received(packet->size, fds, header.msg_flags);
    if (status != PACKET_OK && packet->fd >= 0) {
        close(packet->fd);
        packet->fd = -1;
    }
    return status;
}
