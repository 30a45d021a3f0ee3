#include "daemon/sched/order.h"

#include <stddef.h>

/* No node outranks its parent. Ranks that look random keep the tree shallow. */
static uint64_t rank(const struct order_node *node) {
    uint64_t bits = node->key * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    return (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
}

static struct order_node **towards(struct order_node *from, uint64_t key) {
    return key < from->key ? &from->below : &from->above;
}

/* The node takes the place of the first subtree that it outranks, and splits that by its key. */
static void insert(struct order *order, struct order_node *node) {
    struct order_node **place = &order->root;
    while (*place && rank(*place) > rank(node))
        place = towards(*place, node->key);
    struct order_node **below = &node->below, **above = &node->above;
    for (struct order_node *rest = *place; rest; rest = *towards(rest, node->key)) {
        struct order_node ***side = rest->key < node->key ? &below : &above;
        **side = rest;
        *side = towards(rest, node->key);
    }
    *below = *above = NULL;
    *place = node;
}

/* Its two subtrees are zipped together in its place. */
static void extract(struct order *order, struct order_node *node) {
    struct order_node **place = &order->root;
    while (*place != node)
        place = towards(*place, node->key);
    struct order_node *below = node->below, *above = node->above;
    while (below && above) {
        struct order_node **higher = rank(below) > rank(above) ? &below : &above;
        *place = *higher;
        place = towards(*higher, node->key);
        *higher = *place;
    }
    *place = below ? below : above;
}

void order_set(struct order *order, struct order_node *node, bool member) {
    if (member != node->member)
        (member ? insert : extract)(order, node);
    node->member = member;
}

void *order_after(const struct order *order, uint64_t key) {
    void *owner = NULL;
    for (struct order_node *node = order->root; node; node = *towards(node, key))
        if (key < node->key)
            owner = node->owner;
    return owner;
}
