/* Finding the files that were built or installed together with this dgemmctl. */
#ifndef DGEMMCTL_LOCATE_H
#define DGEMMCTL_LOCATE_H

#include <limits.h>
#include <stdbool.h>

/* The absolute path of a file, given relative to a folder. False if there is none. */
bool locate_in(const char *folder, const char *relative, char path[PATH_MAX]);

/* The dgemmd beside dgemmctl or in its build tree. Else just "dgemmd", for execvp() to look up. */
void locate_daemon(char path[PATH_MAX]);

#endif
