#include "client/blas/loader/fallback.h"

#include "client/blas/spelling.h"

#include <dlfcn.h>
#include <string.h>

/* By convention, these have 32-bit integers under the plain names. */
static const char *const SYSTEM[] = {"libblas.so.3", "libopenblas.so.0", "libopenblas64_.so.0"};
enum { SYSTEM_COUNT = sizeof SYSTEM / sizeof *SYSTEM };

bool fallback_covers(const char *symbol) {
    return object_function(scope_dropin(), symbol, NULL);
}

static bool is_system(const struct link_map *object) {
    for (size_t i = 0; i < SYSTEM_COUNT; i++)
        if (strcmp(basename(object->l_name), SYSTEM[i]) == 0)
            return true;
    return false;
}

struct definition fallback_find(const char *symbol) {
    struct spelled_routine name;
    if (!fallback_covers(symbol) || !spelling_read(symbol, &name))
        return (struct definition){0};
    const bool one_width = name.spelling->wide || strstr(symbol, "scipy_");
    for (const struct link_map *object = scope_program(); object; object = object->l_next) {
        void *address = object == scope_dropin() ? NULL : object_function(object, symbol, NULL);
        if (address && (one_width || is_system(object)))
            return (struct definition){address, object};
    }
    return (struct definition){0};
}

void fallback_load(const char *symbol) {
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        const struct link_map *library = dlopen(SYSTEM[i], RTLD_LAZY | RTLD_LOCAL);
        if (library && object_function(library, symbol, NULL))
            break;
    }
    (void)dlerror(); /* a failure here is not the program's */
}
