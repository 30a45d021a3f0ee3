/* The one table of errors. The numbers travel in messages and are public, so none ever changes. */
#ifndef DGEMMD_PROTO_ERROR_H
#define DGEMMD_PROTO_ERROR_H

#define ERROR_TABLE(ROW)                                                                           \
    ROW(OK, 0, "success")                                                                          \
    ROW(INVALID, 1, "invalid argument")                                                            \
    ROW(NO_DAEMON, 2, "no daemon answers")                                                         \
    ROW(DENIED, 3, "permission denied")                                                            \
    ROW(PROTOCOL, 4, "protocol error")                                                             \
    ROW(LIMIT, 5, "a limit was reached")                                                           \
    ROW(NO_MEMORY, 6, "out of memory or descriptors")                                              \
    ROW(NOT_SHARED, 7, "a matrix is not in shared memory")                                         \
    ROW(TIMEOUT, 8, "timed out")                                                                   \
    ROW(CANCELLED, 9, "the job was cancelled")                                                     \
    ROW(DEPENDENCY, 10, "an earlier job failed")                                                   \
    ROW(DEVICE, 11, "a device failed")                                                             \
    ROW(VERIFY, 12, "the result failed verification")                                              \
    ROW(LOST, 13, "the connection to the daemon was lost")                                         \
    ROW(DECLINED, 14, "the daemon would not finish in time")                                       \
    ROW(DRAINING, 15, "the daemon is stopping")

#define ERROR_ENUMERATOR(name, number, text) ERROR_##name = (number),
enum error { ERROR_TABLE(ERROR_ENUMERATOR) };
#undef ERROR_ENUMERATOR

/* A fixed description, also of a number that is not in the table. */
const char *error_text(enum error error);

enum { CAUSE_MAX = 256 };

/* Why something failed, in words: the thing, its value, the limit and the way out. */
struct cause {
    char text[CAUSE_MAX];
};

/* Words the cause, cut to fit. */
void cause_format(struct cause *cause, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Words the cause, and is the error `code`. */
#define FAIL(cause, code, ...) (cause_format((cause), __VA_ARGS__), (enum error)(code))

#endif
