/* The loader keeps a library loaded for as long as any object is bound to it, even one that was not
 * linked against it. It does not know of the drop-in's bindings, so this does the same for them. */
#ifndef DGEMMBLAS_LOADER_UNLOAD_H
#define DGEMMBLAS_LOADER_UNLOAD_H

#include "client/blas/loader/object.h"

/* Needs the list lock. False if too many such pairs are loaded at once. */
bool unload_note_use(const struct link_map *user, const struct link_map *library);

/* Stands in for the program's calls of `program_dlclose`. */
int unload_close(int (*program_dlclose)(void *), void *handle);

#endif
