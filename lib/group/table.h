/* A bounded table of named rows. It trusts nothing that it reads, since a file may hold it. */
#ifndef SY_GROUP_TABLE_H
#define SY_GROUP_TABLE_H

#include "group/rows.h"

#include <wchar.h>

#define SY_NO_ROW SIZE_MAX

/* 32 bits of a row's key, never 0. The type lets wmemchr search thousands at a time. */
typedef wchar_t sy_tag;

struct sy_table_use {
    uint32_t count;
    uint32_t next_search; /* where the search for an idle row goes on */
};

struct sy_table {
    struct sy_table_use *use;
    sy_tag *tags;
    void *rows;
    uint32_t row_size;
    uint32_t capacity;
    uint32_t limit; /* of named rows; the row at this index is the shared one */
    bool owns_rows;
};

struct sy_name {
    const char *name;
    const char *scope;
    uint64_t key;
};

/* An empty table with no room yet. */
struct sy_table sy_table_of(enum sy_table_id id, struct sy_table_use *use);
void sy_table_free(struct sy_table *table);

static inline size_t sy_table_count(const struct sy_table *table)
{
    return (size_t)sy_min(table->use->count, table->capacity);
}

static inline struct sy_row *sy_table_row(const struct sy_table *table, size_t index)
{
    return (void *)((char *)table->rows + index * table->row_size);
}

static inline sy_tag sy_tag_of(uint64_t key)
{
    return (sy_tag)(key >> 33U | 1U);
}

struct sy_name sy_name_of(const char *name, const char *scope);

/* The index of a name's row, or SY_NO_ROW. */
size_t sy_table_find(const struct sy_table *table, const struct sy_name *name);

/* Where a newcomer can go: a new row, else one that can be spared, else the shared row's index,
 * which may be new too. SY_NO_ROW without memory. */
size_t sy_table_make_room(struct sy_table *table, int64_t now_us);

/* Empties the row at an index from sy_table_make_room, and gives it to this name. */
void sy_table_assign(struct sy_table *table, size_t index, const struct sy_name *name);

uint64_t sy_row_checksum(const struct sy_row *row, size_t row_size);

#endif
