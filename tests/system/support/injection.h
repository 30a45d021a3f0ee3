/* Faults and delays in a daemon's OpenCL calls. The injector library is preloaded into the daemon,
 * so the product needs no hooks, and the test steers it through a file that both map. */
#ifndef DGEMMD_TESTS_INJECTION_H
#define DGEMMD_TESTS_INJECTION_H

#include <stdatomic.h>
#include <stdbool.h>

#define INJECTION_VARIABLE "DGEMMD_TEST_INJECTION"

enum mischief {
    MISCHIEF_NONE,
    MISCHIEF_ERROR,     /* the call does nothing, and says CL_OUT_OF_RESOURCES */
    MISCHIEF_NO_MEMORY, /* likewise with CL_MEM_OBJECT_ALLOCATION_FAILURE */
    MISCHIEF_HANG,      /* the call never returns */
    /* An upload sends zeros, a download's first element is off by one, or an event is said to have
     * failed. */
    MISCHIEF_LIE,
    MISCHIEF_LATE, /* more often than not, an event is said to be still running */
};

enum command { COMMAND_UPLOAD, COMMAND_KERNEL, COMMAND_DOWNLOAD, COMMAND_KINDS };

/* Holds commands back in their queue, one after another, while the calls return at once. */
struct valve {
    atomic_long passes;       /* this many more go through freely */
    atomic_long microseconds; /* then each waits this long; a change applies to those that wait */
    atomic_long arrived, left;
};

/* Unless `from` is empty, it becomes `to` in the first source of a program that has it. */
struct source_edit {
    char from[64], to[64];
};

struct injection {
    struct source_edit edit;
    char prefix[40]; /* of the names of the calls that count */
    enum mischief mischief;
    atomic_long countdown; /* the call that takes it from 1 to 0 is spoiled */
    atomic_bool recurs;    /* and so is every later one */
    atomic_bool singles;   /* the first element of a download is a float */
    /* While not 0, a buffer that would take device_bytes past this is refused. */
    atomic_long device_bytes_max;
    atomic_bool time_is_up; /* the daemon's limits on opening its devices run out at once */
    struct valve valves[COMMAND_KINDS];
    atomic_long device_bytes, device_bytes_peak; /* in buffers, over all devices */
};

/* The rest is for tests, and for one daemon at a time. */
extern struct injection *injection;

/* Clears the injection, and gives the environment for the next daemon, with one more entry unless
 * `extra` is NULL. DGEMMD_TEST_INJECTOR overrides the library's path. */
const char *const *injection_environment(const char *extra);

/* Spoils the `occurrence`th call from now whose name starts with `prefix`. */
void inject(const char *prefix, enum mischief mischief, long occurrence);
bool injection_has_struck(void);

void valve_slow(enum command command, double seconds);
void valve_shut_after(enum command command, long passes);
bool valve_holds_one(enum command command);
/* Opens every valve, and calls off what has not struck. */
void injection_lift(void);

#endif
