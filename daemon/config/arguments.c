#include "daemon/config/arguments.h"

#include <getopt.h>
#include <string.h>

enum { FLAG_CONFIG = 256, FLAG_CHECK, FLAG_TUNE, FLAG_SECONDS, FLAG_VERSION, FLAG_FIRST_KEY };

static const struct option PROGRAM_FLAGS[] = {
    {"config", required_argument, NULL, FLAG_CONFIG},
    {"check-config", optional_argument, NULL, FLAG_CHECK},
    {"tune", no_argument, NULL, FLAG_TUNE},
    {"seconds", required_argument, NULL, FLAG_SECONDS},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"help", no_argument, NULL, 'h'},
};

enum { PROGRAM_FLAG_COUNT = sizeof PROGRAM_FLAGS / sizeof *PROGRAM_FLAGS };

/* getopt takes an optional value only after '='. */
static const char *flag_value(int argc, char **argv, const char *otherwise) {
    if (optarg)
        return optarg;
    return optind < argc && argv[optind][0] != '-' ? argv[optind++] : otherwise;
}

static bool take_flag(struct arguments *arguments, int flag, int argc, char **argv) {
    if (flag >= FLAG_FIRST_KEY) {
        arguments->values[flag - FLAG_FIRST_KEY] = flag_value(argc, argv, "yes");
    } else if (flag == FLAG_CONFIG) {
        arguments->file = optarg;
    } else if (flag == FLAG_CHECK) {
        arguments->action = ACTION_CHECK;
        arguments->file = flag_value(argc, argv, arguments->file);
    } else if (flag == FLAG_TUNE) {
        arguments->action = ACTION_TUNE;
    } else if (flag == FLAG_SECONDS && arguments->action == ACTION_TUNE) {
        arguments->seconds = optarg;
    } else if (flag == FLAG_VERSION || flag == 'h') {
        arguments->action = flag == 'h' ? ACTION_HELP : ACTION_VERSION;
    } else {
        return false;
    }
    return true;
}

bool arguments_parse(struct arguments *arguments, int argc, char **argv,
                     char error[CONFIG_ERROR_MAX]) {
    struct option flags[PROGRAM_FLAG_COUNT + CONFIG_KEYS_MAX + 1] = {0};
    memcpy(flags, PROGRAM_FLAGS, sizeof PROGRAM_FLAGS);
    for (size_t key = 0; config_key_name(key); key++) {
        const int value = config_key_is_switch(key) ? optional_argument : required_argument;
        flags[PROGRAM_FLAG_COUNT + key] =
            (struct option){config_key_name(key), value, NULL, FLAG_FIRST_KEY + (int)key};
    }
    *arguments = (struct arguments){0};
    optind = 0;
    for (int word = 1; word < argc; word = optind) {
        const int flag = getopt_long(argc, argv, "+:h", flags, NULL);
        if (!take_flag(arguments, flag, argc, argv)) {
            snprintf(error, CONFIG_ERROR_MAX, "%.200s %s; see dgemmd --help", argv[word],
                     flag == ':' ? "needs a value" : "is not a flag");
            return false;
        }
    }
    if (arguments->action == ACTION_CHECK && !arguments->file)
        arguments->file = DGEMMD_CONFIG_FILE;
    return true;
}

bool arguments_configure(const struct arguments *arguments, struct config *config,
                         char error[CONFIG_ERROR_MAX]) {
    config_defaults(config);
    if (arguments->file && !config_file_read(config, arguments->file, error))
        return false;
    for (size_t key = 0; config_key_name(key); key++) {
        const char *value = arguments->values[key];
        if (value && !config_set(config, config_key_name(key), value, error))
            return false;
    }
    return true;
}

void arguments_print_help(FILE *out) {
    fputs("Usage: dgemmd [FLAG]...\n"
          "Serves level-3 BLAS from this node's GPUs and spare cores.\n\n"
          "  --config FILE                read settings from FILE; flags override them\n"
          "  --check-config [FILE]        check FILE, print the settings in force and exit\n"
          "                               (by default " DGEMMD_CONFIG_FILE ")\n"
          "  --tune [--seconds N]         search for the fastest kernels, by default for 120 s\n"
          "  --help, --version\n\n"
          "Settings, which are also the keys of the file:\n",
          out);
    config_print_flags(out);
}
