/* Members are ordered by pitch, then by the row at which they start, then by address. So a subtree
 * is a few strips of rows or a part of one, and its bounds are tight. */
#include "proto/matrix_index.h"

#include "proto/overlap.h"

static struct matrix_bounds bounds_of(struct matrix matrix) {
    const struct matrix stored = matrix_stored(matrix);
    const size_t bytes = element_bytes(stored.element);
    const uintptr_t begin = (uintptr_t)stored.data;
    struct matrix_bounds bounds = {.begin = begin, .end = begin + matrix_span(stored)};
    if (stored.cols > 1 && stored.rows < stored.ld) {
        bounds.pitch = stored.ld * bytes;
        bounds.top = begin % bounds.pitch;
        bounds.bottom = bounds.top + stored.rows * bytes;
    }
    return bounds;
}

static struct matrix_bounds bounds_with(struct matrix_bounds own, const struct tree_node *child) {
    if (!child)
        return own;
    const struct matrix_bounds other = ((const struct matrix_entry *)child)->subtree;
    return (struct matrix_bounds){size_min(own.begin, other.begin), size_max(own.end, other.end),
                                  own.pitch == other.pitch ? own.pitch : 0,
                                  size_min(own.top, other.top), size_max(own.bottom, other.bottom)};
}

static void summarise(struct tree_node *node) {
    struct matrix_entry *entry = (struct matrix_entry *)node;
    entry->subtree = bounds_with(bounds_with(bounds_of(entry->matrix), node->below), node->above);
}

void matrix_index_add(struct matrix_index *index, struct matrix_entry *entry, struct matrix matrix,
                      void *owner) {
    const struct matrix_bounds bounds = bounds_of(matrix);
    *entry = (struct matrix_entry){
        .node = {.key = {{bounds.pitch, bounds.top, bounds.begin}}, .owner = owner},
        .matrix = matrix};
    index->tree.summarise = summarise;
    tree_set(&index->tree, &entry->node, !matrix_is_empty(matrix));
}

void matrix_index_remove(struct matrix_index *index, struct matrix_entry *entry) {
    tree_set(&index->tree, &entry->node, false);
}

struct query {
    struct matrix matrix;
    struct runs runs;
    struct matrix_bounds bounds;
    bool (*visit)(void *owner, void *context);
    void *context;
};

static bool may_overlap(const struct query *query, struct matrix_bounds bounds) {
    if (query->bounds.begin >= bounds.end || bounds.begin >= query->bounds.end)
        return false;
    if (bounds.bottom - bounds.top >= bounds.pitch)
        return true;
    const uintptr_t start = bounds.begin - bounds.begin % bounds.pitch + bounds.top;
    return runs_overlap(query->runs, (struct runs){start, bounds.bottom - bounds.top, bounds.pitch,
                                                   size_parts(bounds.end - start, bounds.pitch)});
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the tree */
static bool find_in(const struct tree_node *node, const struct query *query) {
    const struct matrix_entry *entry = (const struct matrix_entry *)node;
    if (!entry || !may_overlap(query, entry->subtree))
        return false;
    return find_in(node->below, query) ||
           (rectangles_overlap(entry->matrix, query->matrix) &&
            (!query->visit || query->visit(node->owner, query->context))) ||
           find_in(node->above, query);
}

bool matrix_index_find(const struct matrix_index *index, struct matrix matrix,
                       bool (*visit)(void *owner, void *context), void *context) {
    return index->tree.root && !matrix_is_empty(matrix) &&
           find_in(index->tree.root,
                   &(struct query){matrix, runs_of(matrix), bounds_of(matrix), visit, context});
}
