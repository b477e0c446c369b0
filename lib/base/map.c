#include "base/map.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_key(const char *name, const char *scope)
{
    return sy_hash_text(sy_hash_text(0, name), scope);
}

static struct sy_map_node **bucket(const struct sy_map *map, uint64_t hash)
{
    return &map->buckets[(hash ^ (hash >> 32U)) & (map->size - 1)];
}

static void insert(const struct sy_map *map, struct sy_map_node *node)
{
    struct sy_map_node **first = bucket(map, node->hash);
    node->next = *first;
    *first = node;
}

static bool grow(struct sy_map *map)
{
    struct sy_map larger = {.size = map->size ? 2 * map->size : 2, .count = map->count};
    larger.buckets = calloc(larger.size, sizeof(struct sy_map_node *));
    if (!larger.buckets)
        return false;
    for (size_t i = 0; i < map->size; i++) {
        while (map->buckets[i]) {
            struct sy_map_node *node = map->buckets[i];
            map->buckets[i] = node->next;
            insert(&larger, node);
        }
    }
    free(map->buckets);
    *map = larger;
    return true;
}

struct sy_map_node *sy_map_find(const struct sy_map *map, const char *name, const char *scope)
{
    if (map->count == 0)
        return NULL;
    /* Most clients talk to one origin, and need no hashing. */
    struct sy_map_node *node = map->count == 1 && map->size == 2
                                   ? map->buckets[map->buckets[0] == NULL]
                                   : *bucket(map, hash_key(name, scope));
    while (node && (strcmp(node->name, name) != 0 || strcmp(node->scope, scope) != 0))
        node = node->next;
    return node;
}

void *sy_map_add(struct sy_map *map, size_t size, const char *name, const char *scope)
{
    if (map->count == map->size && !grow(map))
        return NULL;
    const size_t name_size = strlen(name) + 1;
    const size_t scope_size = strlen(scope) + 1;
    struct sy_map_node *node = calloc(1, size + name_size + scope_size);
    if (!node)
        return NULL;
    node->name = memcpy((char *)node + size, name, name_size);
    node->scope = memcpy((char *)node + size + name_size, scope, scope_size);
    node->hash = hash_key(name, scope);
    insert(map, node);
    map->count++;
    return node;
}

void sy_map_delete(struct sy_map *map, struct sy_map_node *node)
{
    struct sy_map_node **place = bucket(map, node->hash);
    while (*place != node)
        place = &(*place)->next;
    *place = node->next;
    map->count--;
    free(node);
}

void sy_map_free(struct sy_map *map)
{
    for (size_t i = 0; i < map->size; i++) {
        while (map->buckets[i]) {
            struct sy_map_node *node = map->buckets[i];
            map->buckets[i] = node->next;
            free(node);
        }
    }
    free(map->buckets);
    *map = (struct sy_map){0};
}
