/* Peers are loaded while the benchmark runs, so that it builds and starts without them. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct symbol {
    const char *name;
    void *pointer; /* to the function pointer that receives it */
};

/* Loads the first of `files` that exists, for good. Both lists end with a NULL name. Returns the
 * path of the library, or NULL if it is not installed or lacks a symbol. */
const char *library_load(const char *const *files, const struct symbol *symbols);
/* The path of the library whose `symbol` this program calls; NULL if there is none. */
const char *library_providing(const char *symbol);

#endif
