/* Tables of things that have a number as their name, in the order of those numbers. Nothing here
 * can fail, and zero is an empty table. */
#ifndef DGEMMD_SERVER_NAMES_H
#define DGEMMD_SERVER_NAMES_H

#include "proto/tree.h"

#include <stddef.h>

/* A member of what it names. */
struct name {
    uint64_t id;
    struct tree_node node;
};

/* The id must be new. */
static inline void names_add(struct tree *names, struct name *name, void *owner) {
    name->node = (struct tree_node){.key = {{name->id}}, .owner = owner};
    tree_set(names, &name->node, true);
}

/* Takes one that is in no table too. */
static inline void names_remove(struct tree *names, struct name *name) {
    tree_set(names, &name->node, false);
}

/* The owner, or NULL if there is none. */
static inline void *names_find(const struct tree *names, uint64_t id) {
    return tree_find(names, (struct tree_key){{id}});
}

#endif
