/* Linked with the drop-in and no BLAS. Runs the plugins named, each in a scope of its own, or with
 * none prints 2 x 3. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                 double, double *, int);

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        void (*run)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_run") : NULL;
        if (!run)
            errx(EXIT_FAILURE, "%s", dlerror());
        run();
    }
    if (argc == 1) {
        double c = 0;
        cblas_dgemm(102, 111, 111, 1, 1, 1, 1, &(double){2}, 1, &(double){3}, 1, 0, &c, 1);
        printf("%g\n", c);
    }
    return EXIT_SUCCESS;
}
