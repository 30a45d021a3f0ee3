#include "client/ctl/cli.h"

#include "client/ctl/text.h"
#include "proto/parse.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_MAX = 2048, SECONDS_MAX = 86400 };

int cli_option(const struct cli *cli) {
    static const struct option common[] = {CLI_COMMON_OPTIONS};
    for (;;) {
        const int letter = getopt_long(cli->argc, cli->argv, cli->command_follows ? "+:h" : ":h",
                                       cli->options ? cli->options : common, NULL);
        switch (letter) {
        case 'S':
            if (!*optarg || setenv("DGEMMD_SOCKET", optarg, 1))
                refuse("--socket needs a path");
            break;
        case 'h':
            fputs(cli->usage, stdout);
            exit(EXIT_SUCCESS);
        case ':':
            refuse("%s needs a value", cli->argv[optind - 1]);
        case '?':
            if (optopt && strncmp(cli->argv[optind - 1], "--", 2) != 0)
                refuse("unknown option -%c; see --help", optopt);
            refuse("unknown option %s; see --help", cli->argv[optind - 1]);
        default:
            return letter < 0 ? 0 : letter;
        }
    }
}

void cli_expect_words(const struct cli *cli, int count) {
    if (cli->argc - optind > count)
        refuse("%s does not take \"%s\"; see --help", cli->argv[0], cli->argv[optind + count]);
    if (cli->argc - optind < count) {
        fputs(cli->usage, stderr);
        exit(EXIT_USAGE);
    }
}

unsigned cli_count(const char *option, unsigned most) {
    uint64_t value = 0;
    if (!parse_count(optarg, &value) || value < 1 || value > most)
        refuse("%s is \"%s\", but must be a whole number from 1 to %u", option, optarg, most);
    return (unsigned)value;
}

double cli_seconds(const char *option) {
    double value = 0;
    if (!parse_seconds(optarg, &value) || value <= 0 || value > SECONDS_MAX)
        refuse("%s is \"%s\", but must be a number of seconds above 0 and up to %d", option, optarg,
               SECONDS_MAX);
    return value;
}

int complain(const char *format, ...) {
    char message[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "dgemmctl: %s\n", text_disarm(message));
    return EXIT_FAILURE;
}
