/* A set of matrices that finds those which overlap a given one without looking at the others, even
 * when they are strips or tiles of one matrix, whose addresses interleave. Members bring their own
 * entries, so nothing here can fail. Zero is an empty index, and an entry in no index. */
#ifndef DGEMMD_PROTO_MATRIX_INDEX_H
#define DGEMMD_PROTO_MATRIX_INDEX_H

#include "proto/matrix.h"
#include "proto/tree.h"

/* Covers the bytes from `begin` to `end` whose address, modulo `pitch`, lies from `top` to
 * `bottom`. That range may run on past the pitch. With a pitch of 0, it covers them all. */
struct matrix_bounds {
    uintptr_t begin, end;
    size_t pitch, top, bottom;
};

struct matrix_entry {
    struct tree_node node; /* first, so that a node leads back to its entry */
    struct matrix matrix;
    struct matrix_bounds subtree;
};

struct matrix_index {
    struct tree tree;
};

/* An empty matrix overlaps nothing, and is left out. */
void matrix_index_add(struct matrix_index *index, struct matrix_entry *entry, struct matrix matrix,
                      void *owner);
void matrix_index_remove(struct matrix_index *index, struct matrix_entry *entry);

/* Calls `visit`, in no particular order, for the owner of each member whose rectangle overlaps that
 * of `matrix`, until one call returns true. Returns whether one did. `visit` must leave the index
 * alone; with NULL, the first overlap is enough. */
bool matrix_index_find(const struct matrix_index *index, struct matrix matrix,
                       bool (*visit)(void *owner, void *context), void *context);

#endif
