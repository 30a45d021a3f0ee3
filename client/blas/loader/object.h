/* What one loaded ELF object defines and imports. Nothing here takes a lock or allocates: the
 * caller keeps the object loaded. */
#ifndef DGEMMBLAS_LOADER_OBJECT_H
#define DGEMMBLAS_LOADER_OBJECT_H

#include <link.h>
#include <stdbool.h>

/* A word that the loader fills with the address of a symbol. */
struct import {
    const struct link_map *importer;
    void **slot;
    const char *name;
    const char *version; /* NULL if any will do */
    bool weak;
    bool call; /* the slot is only ever jumped through, so the loader may fill it late */
};

/* The function that the object itself defines under a name, or NULL. A variable is found too. */
void *object_function(const struct link_map *object, const char *name, const char *version);

/* Visits the imports whose names are `wanted`. */
void object_imports(const struct link_map *object, bool (*wanted)(const char *name),
                    void (*visit)(const struct import *, void *context), void *context);

/* Whether `object` was linked against `library` itself. */
bool object_needs(const struct link_map *object, const struct link_map *library);

#endif
