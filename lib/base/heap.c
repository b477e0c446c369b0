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
    heap->root = root;
    if (root) {
        root->before = root;
        root->sibling = NULL;
    }
}

static void remove_from_tree(struct sy_heap *heap, struct sy_heap_node *node)
{
    struct sy_heap_node *rest = NULL;
    if (node != heap->root) {
        rest = heap->root;
        if (node->before->child == node)
            node->before->child = node->sibling;
        else
            node->before->sibling = node->sibling;
        if (node->sibling)
            node->sibling->before = node->before;
    }
    set_root(heap, meld(rest, meld_siblings(node->child)));
}

static void remove_from_list(struct sy_heap *heap, struct sy_heap_node *node)
{
    struct sy_heap_node *before = node == heap->first ? NULL : node->before;
    *(before ? &before->sibling : &heap->first) = node->sibling;
    if (node->sibling)
        node->sibling->before = before ? before : node->sibling;
    else
        heap->last = before;
}

void sy_heap_remove(struct sy_heap *heap, struct sy_heap_node *node)
{
    if (!sy_heap_holds(node))
        return;
    if (node->child == node)
        remove_from_list(heap, node);
    else
        remove_from_tree(heap, node);
    *node = (struct sy_heap_node){.key = node->key};
    if (node == heap->least)
        heap->least = !heap->first || (heap->root && heap->root->key < heap->first->key)
                          ? heap->root
                          : heap->first;
}

void sy_heap_put(struct sy_heap *heap, struct sy_heap_node *node, int64_t key)
{
    if (sy_heap_holds(node) && node->key == key)
        return;
    sy_heap_remove(heap, node);
    node->key = key;
    if (heap->last && key < heap->last->key) {
        set_root(heap, meld(heap->root, node));
    } else {
        node->child = node;
        node->before = heap->last ? heap->last : node;
        *(heap->last ? &heap->last->sibling : &heap->first) = node;
        heap->last = node;
    }
    if (!heap->least || key < heap->least->key)
        heap->least = node;
}
