/* Has no BLAS. Obeys its arguments in order, each of the form VERB:FILE[:SYMBOL].
 *   now, lazy, global, deep   open the file in that mode
 *   apart                     open it in a new namespace
 *   close                     close it
 *   run                       call its function of no arguments
 *   dgemm                     multiply with the symbol that dlsym() finds in it; with no file, in
 *                             the global scope */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void host_multiply(void (*dgemm)(void));

enum { FILES_MAX = 16 };

static void **handle_of(const char *file) {
    static const char *files[FILES_MAX];
    static void *handles[FILES_MAX];
    size_t i = 0;
    while (i < FILES_MAX - 1 && files[i] && strcmp(files[i], file) != 0)
        i++;
    files[i] = file;
    return &handles[i];
}

static void open_file(const char *verb, const char *file) {
    int mode = strcmp(verb, "lazy") == 0 ? RTLD_LAZY : RTLD_NOW;
    if (strcmp(verb, "global") == 0)
        mode |= RTLD_GLOBAL;
    if (strcmp(verb, "deep") == 0)
        mode = RTLD_LAZY | RTLD_DEEPBIND;
    *handle_of(file) =
        strcmp(verb, "apart") == 0 ? dlmopen(LM_ID_NEWLM, file, mode) : dlopen(file, mode);
    if (!*handle_of(file))
        errx(EXIT_FAILURE, "%s", dlerror());
}

static void obey(const char *verb, const char *file, const char *symbol) {
    if (strcmp(verb, "close") == 0) {
        dlclose(*handle_of(file));
    } else if (symbol) {
        void (*function)(void) = (void (*)(void))dlsym(*handle_of(file), symbol);
        if (!function == !dlerror())
            errx(EXIT_FAILURE, "dlerror() disagrees with dlsym() about %s", symbol);
        if (function && strcmp(verb, "run") == 0)
            function();
        else
            host_multiply(function);
    } else {
        open_file(verb, file);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const char *verb = strsep(&argv[i], ":");
        const char *file = strsep(&argv[i], ":");
        obey(verb, file, argv[i]);
    }
    fflush(stdout);
    return EXIT_SUCCESS;
}
