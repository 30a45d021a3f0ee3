#include "client/lib/report.h"

#define SAME_NUMBER(name, number, text) _Static_assert(DGEMMC_##name == (number), #name);
ERROR_TABLE(SAME_NUMBER)

struct cause *thread_cause(void) {
    static _Thread_local struct cause cause;
    return &cause;
}

const char *dgemmc_strerror(enum dgemmc_error error) {
    return error_text((enum error)error);
}

const char *dgemmc_message(void) {
    return thread_cause()->text;
}
