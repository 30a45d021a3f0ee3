/* dlsym() for the names that the drop-in takes. It finds what it would have found without the
 * drop-in, and gives that function's stub. */
#ifndef DGEMMBLAS_LOADER_LOOKUP_H
#define DGEMMBLAS_LOADER_LOOKUP_H

#include <stdbool.h>

/* Answers a call of dlsym() that is to return to `return_address`. False leaves it to dlsym(). */
bool lookup_symbol(void *handle, const char *symbol, const void *return_address, void **result);

#endif
