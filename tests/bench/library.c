#include "tests/bench/library.h"

#include "tests/bench/report.h"

#include <dlfcn.h>
#include <string.h>

static const char *file_of(const void *address) {
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : NULL;
}

const char *library_load(const char *const *files, const struct symbol *symbols) {
    void *library = dlopen(*files, RTLD_NOW);
    while (!library && files[1])
        library = dlopen(*++files, RTLD_NOW);
    if (!library)
        return NULL;
    void *address = NULL;
    for (; symbols->name; symbols++) {
        address = dlsym(library, symbols->name);
        if (!address) {
            report_failure("%s has no %s", *files, symbols->name);
            return NULL;
        }
        memcpy(symbols->pointer, &address, sizeof address);
    }
    return file_of(address);
}

const char *library_providing(const char *symbol) {
    return file_of(dlsym(RTLD_DEFAULT, symbol));
}
