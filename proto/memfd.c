#include "proto/memfd.h"

#include "proto/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL };

static bool fill(int fd, const char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        ssize_t written = pwrite(fd, text + at, size - at, (off_t)at);
        if (written < 0 && errno != EINTR)
            return false;
        at += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

static enum error create(const char *text, size_t bytes, int seals, int *fd, struct cause *cause) {
    /* Growing any file past this limit raises SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return FAIL(cause, ERROR_LIMIT,
                    "%zu bytes of shared memory exceed the file size limit of %ju (ulimit -f)",
                    bytes, (uintmax_t)limit.rlim_cur);

    *fd = descriptor_lift(memfd_create("dgemmd", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (*fd >= 0 && ftruncate(*fd, (off_t)bytes) == 0 && (!text || fill(*fd, text, bytes)) &&
        fcntl(*fd, F_ADD_SEALS, seals) == 0)
        return ERROR_OK;
    cause_format(cause, "cannot create %zu bytes of shared memory: %m", bytes);
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    return ERROR_NO_MEMORY;
}

enum error memfd_for_region(size_t bytes, int *fd, struct cause *cause) {
    return create(NULL, bytes, SIZE_SEALS, fd, cause);
}

enum error memfd_for_text(const char *text, size_t size, int *fd, struct cause *cause) {
    return create(text, size, SIZE_SEALS | F_SEAL_WRITE, fd, cause);
}

enum error memfd_read_text(int fd, char **text, struct cause *cause) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return FAIL(cause, ERROR_PROTOCOL, "the answer came without its memfd");
    size_t size = (size_t)status.st_size;
    char *copy = malloc(size + 1);
    if (!copy)
        return FAIL(cause, ERROR_NO_MEMORY, "no memory for an answer of %zu bytes", size);
    if (TEMP_FAILURE_RETRY(pread(fd, copy, size, 0)) != status.st_size) {
        free(copy);
        return FAIL(cause, ERROR_PROTOCOL, "cannot read the answer's %zu bytes", size);
    }
    copy[size] = '\0';
    *text = copy;
    return ERROR_OK;
}
