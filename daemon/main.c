#include "daemon/config/arguments.h"
#include "daemon/cpu/cpu.h"
#include "daemon/log/log.h"
#include "daemon/service.h"
#include "daemon/tune/tune.h"

#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static int check(const struct config *config) {
    char error[CPU_TEXT_MAX];
    struct placement *placement =
        placement_create(*config->exclude_cores ? config->exclude_cores : NULL, error);
    if (!placement) {
        log_error("%s", error);
        return EXIT_USAGE;
    }
    placement_destroy(placement);
    config_print(config, stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    struct arguments arguments;
    struct config config;
    char error[CONFIG_ERROR_MAX];
    const bool parsed = arguments_parse(&arguments, argc, argv, error);
    if (parsed && arguments.action == ACTION_HELP) {
        arguments_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (parsed && arguments.action == ACTION_VERSION) {
        puts("dgemmd " DGEMMD_VERSION);
        return EXIT_SUCCESS;
    }
    if (!parsed || !arguments_configure(&arguments, &config, error)) {
        log_error("%s", error);
        return EXIT_USAGE;
    }
    if (arguments.action == ACTION_TUNE)
        return tune_run(&config, arguments.seconds);
    return arguments.action == ACTION_CHECK ? check(&config) : service_run(&arguments, &config);
}
