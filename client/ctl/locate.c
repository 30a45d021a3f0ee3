#include "client/ctl/locate.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

bool locate_in(const char *folder, const char *relative, char path[PATH_MAX]) {
    char joined[PATH_MAX];
    return snprintf(joined, sizeof joined, "%s/%s", folder, relative) < PATH_MAX &&
           realpath(joined, path);
}

void locate_daemon(char path[PATH_MAX]) {
    char self[PATH_MAX];
    const char *folder = realpath("/proc/self/exe", self) ? dirname(self) : NULL;
    if (!folder ||
        !(locate_in(folder, "dgemmd", path) || locate_in(folder, "../../daemon/dgemmd", path)))
        snprintf(path, PATH_MAX, "dgemmd");
}
