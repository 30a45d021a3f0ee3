/* A library that is preloaded into a daemon, and spoils one of its OpenCL calls. The test steers it
 * through a file that both map, which INJECTOR_VARIABLE names. */
#ifndef DGEMMD_TESTS_INJECTOR_H
#define DGEMMD_TESTS_INJECTOR_H

#include <stdatomic.h>

#define INJECTOR_VARIABLE "DGEMMD_TEST_INJECTION"

enum mischief {
    MISCHIEF_ERROR = 1, /* the call does nothing, and says CL_OUT_OF_RESOURCES */
    MISCHIEF_NO_MEMORY, /* likewise with CL_MEM_OBJECT_ALLOCATION_FAILURE */
    MISCHIEF_HANG,      /* the call never returns */
    MISCHIEF_LIE,       /* an upload sends zeros; a command that succeeded is said to have failed */
};

struct injection {
    char prefix[40]; /* of the names of the calls that count */
    enum mischief mischief;
    atomic_long countdown; /* the call that takes it from 1 to 0 is spoiled; set it last */
};

#endif
