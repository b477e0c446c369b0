/* An intrusive pairing heap, which never allocates. Zeroed, it is empty. */
#ifndef SY_BASE_HEAP_H
#define SY_BASE_HEAP_H

#include "base/common.h"

struct sy_heap_node {
    int64_t key;
    struct sy_heap_node *child;
    struct sy_heap_node *sibling;
    struct sy_heap_node
        *before; /* the parent or previous sibling; a root or first node points to itself */
};

/* Keys that arrive in rising order, as deadlines do, wait in a plain list beside the tree. There a
 * node is its own child, and its sibling and before are its neighbours. */
struct sy_heap {
    struct sy_heap_node *least;
    struct sy_heap_node *root;
    struct sy_heap_node *first;
    struct sy_heap_node *last;
};

/* Inserts the node, or moves it if it is already in the heap. */
void sy_heap_put(struct sy_heap *heap, struct sy_heap_node *node, int64_t key);

/* Does nothing if the node is not in the heap. */
void sy_heap_remove(struct sy_heap *heap, struct sy_heap_node *node);

static inline bool sy_heap_holds(const struct sy_heap_node *node)
{
    return node->before != NULL;
}

#endif
