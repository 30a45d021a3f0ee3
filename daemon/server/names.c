#include "daemon/server/names.h"

#include <search.h>

static int compare(const void *a, const void *b) {
    const uint64_t left = ((const struct name *)a)->id, right = ((const struct name *)b)->id;
    return (left > right) - (left < right);
}

void names_init(struct names *names) {
    names->tree = NULL;
    TAILQ_INIT(&names->list);
}

bool names_add(struct names *names, struct name *name) {
    if (!tsearch(name, &names->tree, compare))
        return false;
    TAILQ_INSERT_TAIL(&names->list, name, link);
    return true;
}

void names_remove(struct names *names, struct name *name) {
    tdelete(name, &names->tree, compare);
    TAILQ_REMOVE(&names->list, name, link);
}

void *names_find(const struct names *names, uint64_t id) {
    void **found = tfind(&(struct name){.id = id}, &names->tree, compare);
    return found ? *found : NULL;
}

void *names_first(const struct names *names) {
    return TAILQ_FIRST(&names->list);
}

void *names_next(const struct name *name) {
    return TAILQ_NEXT(name, link);
}
