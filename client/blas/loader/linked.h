/* The order of search as far as the objects' own files tell it, for a loader whose records are not
 * recognised. It knows nothing of the flags that dlopen() was given. Needs the list lock. */
#ifndef DGEMMBLAS_LOADER_LINKED_H
#define DGEMMBLAS_LOADER_LINKED_H

#include "client/blas/loader/scope.h"

/* The first call takes the objects loaded so far as what the program started with. */
void linked_note_start(void);

/* Searches what the program started with, then the importer and what it is linked with, and for an
 * import that is not weak, everything else. */
struct definition linked_find(const struct import *import);

#endif
