/* dlsym() for the names that the drop-in takes. It finds what it would have found without the
 * drop-in, and gives that function's stub. */
#ifndef DGEMMBLAS_LOADER_LOOKUP_H
#define DGEMMBLAS_LOADER_LOOKUP_H

/* Stands in for a call of `program_dlsym` that is to return to `return_address`. */
void *lookup_symbol(void *(*program_dlsym)(void *, const char *), void *handle, const char *symbol,
                    const void *return_address);

#endif
