#include "base/heap.h"
#include "support/test.h"

enum {
    NODES = 50
};

TEST(the_least_key_is_on_top_whatever_is_put_moved_or_removed)
{
    struct sy_heap heap = {0};
    struct sy_heap_node nodes[NODES] = {0};
    for (int64_t step = 0; step < 50000; step++) {
        struct sy_heap_node *node = &nodes[test_random_below(NODES)];
        const uint64_t choice = test_random_below(4);
        if (choice < 2)
            sy_heap_put(&heap, node, step - (choice ? (int64_t)test_random_below(200) : 0));
        else
            sy_heap_remove(&heap, choice == 2 && heap.least ? heap.least : node);
        int64_t least = SY_NEVER;
        for (size_t i = 0; i < NODES; i++)
            if (sy_heap_holds(&nodes[i]))
                least = sy_min(least, nodes[i].key);
        if (least != (heap.least ? heap.least->key : SY_NEVER))
            ck_abort_msg("wrong top after step %lld", (long long)step);
    }
}
