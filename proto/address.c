#include "proto/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *default_path(char *buffer, size_t capacity) {
    const char *chosen = secure_getenv("DGEMMD_SOCKET");
    if (chosen && *chosen)
        return chosen;
    const char *folder = secure_getenv("XDG_RUNTIME_DIR");
    if (folder && *folder &&
        (size_t)snprintf(buffer, capacity, "%s/" ADDRESS_RUNTIME_NAME, folder) < capacity &&
        access(buffer, F_OK) == 0)
        return buffer;
    return ADDRESS_SYSTEM_PATH;
}

enum error address_find(const char *path, struct sockaddr_un *address, struct cause *cause) {
    char buffer[sizeof address->sun_path];
    if (!path)
        path = default_path(buffer, sizeof buffer);
    size_t size = strlen(path);
    if (size == 0 || size >= sizeof address->sun_path)
        return FAIL(cause, ERROR_INVALID, "the socket's path has %zu bytes, but must have 1 to %zu",
                    size, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, size + 1);
    return ERROR_OK;
}
