#include "base/table.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_key(const char *name, const char *scope)
{
    return sy_hash_text(sy_hash_text(0, name), scope);
}

static struct sy_table_node **bucket(const struct sy_table *table, uint64_t hash)
{
    return &table->buckets[(hash ^ (hash >> 32U)) & (table->size - 1)];
}

static void insert(const struct sy_table *table, struct sy_table_node *node)
{
    struct sy_table_node **first = bucket(table, node->hash);
    node->next = *first;
    *first = node;
}

static bool grow(struct sy_table *table)
{
    struct sy_table larger = {.size = table->size ? 2 * table->size : 2, .count = table->count};
    larger.buckets = calloc(larger.size, sizeof(struct sy_table_node *));
    if (!larger.buckets)
        return false;
    for (size_t i = 0; i < table->size; i++) {
        while (table->buckets[i]) {
            struct sy_table_node *node = table->buckets[i];
            table->buckets[i] = node->next;
            insert(&larger, node);
        }
    }
    free(table->buckets);
    *table = larger;
    return true;
}

struct sy_table_node *sy_table_find(const struct sy_table *table, const char *name,
                                    const char *scope)
{
    if (table->count == 0)
        return NULL;
    /* Most clients talk to one origin, and need no hashing. */
    struct sy_table_node *node = table->count == 1 && table->size == 2
                                     ? table->buckets[table->buckets[0] == NULL]
                                     : *bucket(table, hash_key(name, scope));
    while (node && (strcmp(node->name, name) != 0 || strcmp(node->scope, scope) != 0))
        node = node->next;
    return node;
}

void *sy_table_add(struct sy_table *table, size_t size, const char *name, const char *scope)
{
    if (table->count == table->size && !grow(table))
        return NULL;
    const size_t name_size = strlen(name) + 1;
    const size_t scope_size = strlen(scope) + 1;
    struct sy_table_node *node = calloc(1, size + name_size + scope_size);
    if (!node)
        return NULL;
    node->name = memcpy((char *)node + size, name, name_size);
    node->scope = memcpy((char *)node + size + name_size, scope, scope_size);
    node->hash = hash_key(name, scope);
    insert(table, node);
    table->count++;
    return node;
}

void sy_table_delete(struct sy_table *table, struct sy_table_node *node)
{
    struct sy_table_node **place = bucket(table, node->hash);
    while (*place != node)
        place = &(*place)->next;
    *place = node->next;
    table->count--;
    free(node);
}

void sy_table_free(struct sy_table *table)
{
    for (size_t i = 0; i < table->size; i++) {
        while (table->buckets[i]) {
            struct sy_table_node *node = table->buckets[i];
            table->buckets[i] = node->next;
            free(node);
        }
    }
    free(table->buckets);
    *table = (struct sy_table){0};
}
