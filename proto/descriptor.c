#include "proto/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every epoll and eventfd has the same inode, and so had every pidfd before Linux 6.9. Ours are
 * told apart by their signal for asynchronous input, which is never sent, since that is never
 * turned on. glibc reserves this number, so no program chooses it. */
enum { MARK = 32 };

/* How often each number has been kept, which tells our marked descriptors from one another. */
static pthread_mutex_t serials_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *serials;
static size_t serial_count;

int descriptor_lift(int fd) {
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int lifted = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error = errno;
    close(fd);
    errno = error;
    return lifted;
}

/* 0 for lack of memory. */
static uint64_t next_serial(size_t number) {
    pthread_mutex_lock(&serials_lock);
    uint64_t *grown =
        number < serial_count ? NULL : reallocarray(serials, 2 * number, sizeof *grown);
    if (grown)
        for (serials = grown; serial_count < 2 * number; serial_count++)
            serials[serial_count] = 0;
    uint64_t serial = number < serial_count ? ++serials[number] : 0;
    pthread_mutex_unlock(&serials_lock);
    return serial;
}

static bool is_latest(const struct descriptor *descriptor) {
    pthread_mutex_lock(&serials_lock);
    bool latest = serials[descriptor->number] == descriptor->serial;
    pthread_mutex_unlock(&serials_lock);
    return latest;
}

bool descriptor_keep(struct descriptor *descriptor, int fd) {
    *descriptor = (struct descriptor){0};
    if ((fd = descriptor_lift(fd)) < 0)
        return false;
    struct stat status;
    uint64_t serial = next_serial((size_t)fd);
    if (serial == 0 || fstat(fd, &status) != 0) {
        close(fd);
        return false;
    }
    fcntl(fd, F_SETSIG, MARK);
    *descriptor =
        (struct descriptor){fd, status.st_dev, status.st_ino, fcntl(fd, F_GETSIG), serial};
    return true;
}

static bool is_intact(const struct descriptor *descriptor) {
    struct stat status;
    if (fstat(descriptor->number, &status) != 0 || status.st_dev != descriptor->device ||
        status.st_ino != descriptor->inode)
        return false;
    /* A socket's inode is its own, which keeps the check short for the descriptor most used. */
    return S_ISSOCK(status.st_mode) ||
           (fcntl(descriptor->number, F_GETSIG) == descriptor->mark && is_latest(descriptor));
}

int descriptor_number(struct descriptor *descriptor) {
    if (descriptor->number && !is_intact(descriptor))
        descriptor->number = 0;
    return descriptor->number ? descriptor->number : -1;
}

void descriptor_close(struct descriptor *descriptor) {
    if (descriptor_number(descriptor) >= 0)
        close(descriptor->number);
    descriptor->number = 0;
}
