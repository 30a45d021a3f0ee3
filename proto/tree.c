/* NOLINTBEGIN(misc-no-recursion): no deeper than the tree, which is shallow */
#include "proto/tree.h"

#include <stddef.h>

/* No node outranks its parent. Ranks that look random keep the tree shallow. */
static uint64_t rank(const struct tree_node *node) {
    uint64_t bits = (uintptr_t)node * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    return (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
}

int tree_key_compare(struct tree_key a, struct tree_key b) {
    for (size_t i = 0; i < TREE_KEY_PARTS; i++)
        if (a.part[i] != b.part[i])
            return a.part[i] < b.part[i] ? -1 : 1;
    return 0;
}

static bool precedes(const struct tree_node *a, const struct tree_node *b) {
    const int order = tree_key_compare(a->key, b->key);
    return order ? order < 0 : (uintptr_t)a < (uintptr_t)b;
}

static struct tree_node **towards(struct tree_node *from, const struct tree_node *node) {
    return precedes(node, from) ? &from->below : &from->above;
}

static struct tree_node *changed(const struct tree *tree, struct tree_node *node) {
    if (tree->summarise)
        tree->summarise(node);
    return node;
}

/* Splits a subtree into what precedes `node` and what follows it. */
static void split(const struct tree *tree, struct tree_node *top, const struct tree_node *node,
                  struct tree_node **below, struct tree_node **above) {
    if (!top) {
        *below = *above = NULL;
    } else if (precedes(top, node)) {
        split(tree, top->above, node, &top->above, above);
        *below = changed(tree, top);
    } else {
        split(tree, top->below, node, below, &top->below);
        *above = changed(tree, top);
    }
}

static struct tree_node *join(const struct tree *tree, struct tree_node *below,
                              struct tree_node *above) {
    if (!below || !above)
        return below ? below : above;
    if (rank(below) > rank(above)) {
        below->above = join(tree, below->above, above);
        return changed(tree, below);
    }
    above->below = join(tree, below, above->below);
    return changed(tree, above);
}

/* The node takes the place of the first subtree that it outranks. */
static struct tree_node *insert(const struct tree *tree, struct tree_node *top,
                                struct tree_node *node) {
    if (!top || rank(node) > rank(top)) {
        split(tree, top, node, &node->below, &node->above);
        return changed(tree, node);
    }
    struct tree_node **child = towards(top, node);
    *child = insert(tree, *child, node);
    return changed(tree, top);
}

static struct tree_node *extract(const struct tree *tree, struct tree_node *top,
                                 struct tree_node *node) {
    if (top == node)
        return join(tree, node->below, node->above);
    struct tree_node **child = towards(top, node);
    *child = extract(tree, *child, node);
    return changed(tree, top);
}

void tree_set(struct tree *tree, struct tree_node *node, bool member) {
    if (member != node->member)
        tree->root = (member ? insert : extract)(tree, tree->root, node);
    node->member = member;
}

void *tree_find(const struct tree *tree, struct tree_key key) {
    const struct tree_node *node = tree->root;
    for (int order; node && (order = tree_key_compare(key, node->key));)
        node = order < 0 ? node->below : node->above;
    return node ? node->owner : NULL;
}

void *tree_first(const struct tree *tree) {
    const struct tree_node *node = tree->root;
    while (node && node->below)
        node = node->below;
    return node ? node->owner : NULL;
}

void *tree_after(const struct tree *tree, struct tree_key key) {
    void *owner = NULL;
    for (const struct tree_node *node = tree->root; node;) {
        const bool after = tree_key_compare(key, node->key) < 0;
        owner = after ? node->owner : owner;
        node = after ? node->below : node->above;
    }
    return owner;
}
/* NOLINTEND(misc-no-recursion) */
