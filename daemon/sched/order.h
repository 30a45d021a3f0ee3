/* A set in the order of its keys, whose members bring their own nodes: a treap. Nothing here can
 * fail, and each call takes logarithmic time. Zero is an empty set, and a node in no set. */
#ifndef DGEMMD_ORDER_H
#define DGEMMD_ORDER_H

#include <stdbool.h>
#include <stdint.h>

struct order_node {
    uint64_t key; /* above 0, and unique in its set */
    void *owner;
    struct order_node *below, *above;
    bool member;
};

struct order {
    struct order_node *root;
};

/* Puts the node in, or takes it out, unless it is so already. */
void order_set(struct order *order, struct order_node *node, bool member);

/* The owner of the least key above `key`, or NULL. */
void *order_after(const struct order *order, uint64_t key);

#endif
