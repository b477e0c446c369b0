/* An intrusive hash table, keyed by a name and a scope. Zeroed, it is empty. */
#ifndef SY_BASE_TABLE_H
#define SY_BASE_TABLE_H

#include "base/common.h"

struct sy_table_node {
    struct sy_table_node *next;
    uint64_t hash;
    const char *name;
    const char *scope;
};

struct sy_table {
    struct sy_table_node **buckets;
    size_t size;
    size_t count;
};

struct sy_table_node *sy_table_find(const struct sy_table *table, const char *name,
                                    const char *scope);

/* Adds a zeroed object of this size, which begins with its node, and copies the key behind it. NULL
 * without memory. */
void *sy_table_add(struct sy_table *table, size_t size, const char *name, const char *scope);

/* Removes the node and frees its object. */
void sy_table_delete(struct sy_table *table, struct sy_table_node *node);

/* Frees the table with every object that is still in it. */
void sy_table_free(struct sy_table *table);

#endif
