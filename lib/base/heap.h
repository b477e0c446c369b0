/* An intrusive pairing heap, which never allocates. Zeroed, it is empty. */
#ifndef SY_BASE_HEAP_H
#define SY_BASE_HEAP_H

#include "base/common.h"

struct sy_heap_node {
    int64_t key;
    struct sy_heap_node *child;
    struct sy_heap_node *sibling;
    struct sy_heap_node *before; /* the parent or previous sibling; the root points to itself */
};

struct sy_heap {
    struct sy_heap_node *least;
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
