/* A plugin with its own functions, under names that the drop-in or its dependencies have too. */
#include <dlfcn.h>
#include <stdio.h>

#define OWN(name)                                                                                  \
    const char *name(void) {                                                                       \
        return "own";                                                                              \
    }

OWN(msgpack_version)
OWN(dgemmc_message)
OWN(gamma) /* libm's */
OWN(dgemm)
const char *dtrsm = "own";

void vendored(void) {
    printf("%s %s %s %s %s ", msgpack_version(), dgemmc_message(), gamma(), dgemm(),
           *(const char **)dlsym(RTLD_DEFAULT, "dtrsm"));
}
