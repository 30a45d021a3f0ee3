/* Reading the configuration file. */
#ifndef DGEMMD_CONFIG_FILE_H
#define DGEMMD_CONFIG_FILE_H

#include "daemon/config/config.h"

/* Sets each key that the file has. False at the first mistake, with its file and line in `error`
 * and `config` unfit for use. */
bool config_file_read(struct config *config, const char *path, char error[CONFIG_ERROR_MAX]);

#endif
