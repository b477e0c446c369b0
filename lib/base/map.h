/* An intrusive hash table, keyed by a name and a scope. Zeroed, it is empty. */
#ifndef SY_BASE_MAP_H
#define SY_BASE_MAP_H

#include "base/common.h"

struct sy_map_node {
    struct sy_map_node *next;
    uint64_t hash;
    const char *name;
    const char *scope;
};

struct sy_map {
    struct sy_map_node **buckets;
    size_t size;
    size_t count;
};

struct sy_map_node *sy_map_find(const struct sy_map *map, const char *name, const char *scope);

/* Adds a zeroed object of this size, which begins with its node, and copies the key behind it. NULL
 * without memory. */
void *sy_map_add(struct sy_map *map, size_t size, const char *name, const char *scope);

/* Removes the node and frees its object. */
void sy_map_delete(struct sy_map *map, struct sy_map_node *node);

/* Frees the map with every object that is still in it. */
void sy_map_free(struct sy_map *map);

#endif
