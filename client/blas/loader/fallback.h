/* What serves one of the drop-in's exports when the caller's scope has no BLAS with that name. With
 * --as-needed, for example, the linker drops a BLAS all of whose used names the drop-in exports. */
#ifndef DGEMMBLAS_LOADER_FALLBACK_H
#define DGEMMBLAS_LOADER_FALLBACK_H

#include "client/blas/loader/scope.h"

/* These two need the list lock. */
bool fallback_covers(const char *symbol);
/* Looks among all loaded objects, but only where the name cannot mean another width. */
struct definition fallback_find(const char *symbol);

/* Loads the system's BLAS, privately and for good. Takes the loader's lock. */
void fallback_load(const char *symbol);

#endif
