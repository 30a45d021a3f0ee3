#include "client/ctl/locate.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

bool locate_near(const char *relative, char path[PATH_MAX]) {
    char self[PATH_MAX];
    char joined[PATH_MAX];
    return realpath("/proc/self/exe", self) &&
           snprintf(joined, sizeof joined, "%s/%s", dirname(self), relative) < PATH_MAX &&
           realpath(joined, path);
}

void locate_daemon(char path[PATH_MAX]) {
    if (!locate_near("dgemmd", path) && !locate_near("../../daemon/dgemmd", path))
        snprintf(path, PATH_MAX, "dgemmd");
}
