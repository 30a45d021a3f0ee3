/* Things that have a number as their name, by that id and in the order of naming. */
#ifndef DGEMMD_SERVER_NAMES_H
#define DGEMMD_SERVER_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

/* A member of what it names. The functions below return its address, which as a first member is
 * that of the whole. */
struct name {
    uint64_t id;
    TAILQ_ENTRY(name) link;
};

struct names {
    void *tree;
    TAILQ_HEAD(, name) list;
};

void names_init(struct names *names);
/* The id must be new. False when out of memory. */
bool names_add(struct names *names, struct name *name);
void names_remove(struct names *names, struct name *name);
/* These give NULL if there is none. */
void *names_find(const struct names *names, uint64_t id);
void *names_first(const struct names *names);
void *names_next(const struct name *name);

#endif
