/* The command line. */
#ifndef DGEMMD_ARGUMENTS_H
#define DGEMMD_ARGUMENTS_H

#include "daemon/config/config.h"

enum action { ACTION_SERVE, ACTION_CHECK, ACTION_TUNE, ACTION_HELP, ACTION_VERSION };

/* Borrows its text from argv. */
struct arguments {
    enum action action;
    const char *file;                    /* NULL for none */
    const char *seconds;                 /* for tuning; NULL for the default */
    const char *values[CONFIG_KEYS_MAX]; /* by key; NULL where no flag was given */
};

bool arguments_parse(struct arguments *arguments, int argc, char **argv,
                     char error[CONFIG_ERROR_MAX]);
/* The defaults, overridden by the file as it is now, overridden by the flags. */
bool arguments_configure(const struct arguments *arguments, struct config *config,
                         char error[CONFIG_ERROR_MAX]);
void arguments_print_help(FILE *out);

#endif
