#include "tests/system/ctl/ctl.h"

#include <stdlib.h>

enum { WORDS_MAX = 32 };

struct output ctl_with(const struct dgemmd *dgemmd, int status, const char *const *words,
                       const char *const *environment) {
    static struct output output;
    char *nowhere = scratch_path("nobody.sock");
    const char *argv[WORDS_MAX] = {dgemmctl_program(), "--socket",
                                   dgemmd ? dgemmd->socket : nowhere};
    for (size_t i = 0; words[i]; i++)
        argv[3 + i] = words[i];
    output_free(&output);
    output = process_run(argv, environment);
    free(nowhere);
    if (output.status != status)
        test_fail("dgemmctl %s ended with %d, not %d:\n%s%s", words[0], output.status, status,
                  output.out, output.err);
    return output;
}

json_t *parse(const char *text) {
    json_error_t error;
    json_t *value = json_loads(text, JSON_DISABLE_EOF_CHECK, &error);
    if (!value)
        test_fail("%s in %s", error.text, text);
    return value;
}
