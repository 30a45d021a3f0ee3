/* A set in the order of its keys, whose members bring their own nodes: a treap. Nothing here can
 * fail, and each call takes logarithmic time. Zero is an empty set, and a node in no set. */
#ifndef DGEMMD_PROTO_TREE_H
#define DGEMMD_PROTO_TREE_H

#include <stdbool.h>
#include <stdint.h>

enum { TREE_KEY_PARTS = 3 };

/* Compared part by part. */
struct tree_key {
    uint64_t part[TREE_KEY_PARTS];
};

struct tree_node {
    struct tree_key key; /* does not change while it is a member */
    void *owner;
    struct tree_node *below, *above;
    bool member;
};

struct tree {
    struct tree_node *root;
    /* Optional. Called for each node whose subtree has changed, children first. */
    void (*summarise)(struct tree_node *node);
};

int tree_key_compare(struct tree_key a, struct tree_key b);

/* Puts the node in, or takes it out, unless it is so already. Several may have one key. */
void tree_set(struct tree *tree, struct tree_node *node, bool member);
/* The owner of `key`, of the least key, or of the least above `key`. NULL if there is none. */
void *tree_find(const struct tree *tree, struct tree_key key);
void *tree_first(const struct tree *tree);
void *tree_after(const struct tree *tree, struct tree_key key);

#endif
