#include "base/heap.h"

/* Joins two roots. On equal keys the first stays on top. */
static struct sy_heap_node *meld(struct sy_heap_node *a, struct sy_heap_node *b)
{
    if (!a || !b)
        return a ? a : b;
    struct sy_heap_node *top = b->key < a->key ? b : a;
    struct sy_heap_node *under = top == a ? b : a;
    under->sibling = top->child;
    if (top->child)
        top->child->before = under;
    under->before = top;
    top->child = under;
    return top;
}

/* Melds siblings in pairs and then the pairs from the right, which keeps the heap shallow. */
static struct sy_heap_node *meld_siblings(struct sy_heap_node *first)
{
    struct sy_heap_node *pairs = NULL;
    while (first) {
        struct sy_heap_node *second = first->sibling;
        struct sy_heap_node *rest = second ? second->sibling : NULL;
        struct sy_heap_node *pair = meld(first, second);
        pair->sibling = pairs;
        pairs = pair;
        first = rest;
    }
    struct sy_heap_node *root = NULL;
    while (pairs) {
        struct sy_heap_node *rest = pairs->sibling;
        root = meld(root, pairs);
        pairs = rest;
    }
    return root;
}

static void set_root(struct sy_heap *heap, struct sy_heap_node *root)
{
    heap->least = root;
    if (root) {
        root->before = root;
        root->sibling = NULL;
    }
}

void sy_heap_remove(struct sy_heap *heap, struct sy_heap_node *node)
{
    if (!sy_heap_holds(node))
        return;
    struct sy_heap_node *rest = NULL;
    if (node != heap->least) {
        rest = heap->least;
        if (node->before->child == node)
            node->before->child = node->sibling;
        else
            node->before->sibling = node->sibling;
        if (node->sibling)
            node->sibling->before = node->before;
    }
    set_root(heap, meld(rest, meld_siblings(node->child)));
    *node = (struct sy_heap_node){.key = node->key};
}

void sy_heap_put(struct sy_heap *heap, struct sy_heap_node *node, int64_t key)
{
    if (sy_heap_holds(node) && node->key == key)
        return;
    sy_heap_remove(heap, node);
    node->key = key;
    set_root(heap, meld(heap->least, node));
}
