#include "group/table.h"

#include "base/text.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_US (120 * SY_SECOND)

enum {
    IDLE_SEARCH_ROWS = 32
};

struct sy_table sy_table_of(enum sy_table_id id, struct sy_table_use *use)
{
    return (struct sy_table){
        .use = use,
        .row_size = id == SY_GUARDS ? sizeof(struct sy_guard_row) : sizeof(struct sy_service_row),
        .limit = id == SY_GUARDS ? SY_MOST_GUARDS : SY_MOST_SERVICES,
    };
}

void sy_table_free(struct sy_table *table)
{
    if (table->owns_rows)
        free(table->rows);
}

struct sy_name sy_name_of(const char *name, const char *scope)
{
    return (struct sy_name){name, scope, sy_hash_text(sy_hash_text(0, name), scope)};
}

static bool has_name(const struct sy_row *row, const struct sy_name *name)
{
    return row->key == name->key && strncmp(row->name, name->name, sizeof row->name - 1) == 0 &&
           strncmp(row->scope, name->scope, sizeof row->scope - 1) == 0;
}

size_t sy_table_find(const struct sy_table *table, const struct sy_name *name)
{
    const size_t count = sy_table_count(table);
    for (size_t index = 0; index < count; index++) {
        const sy_tag *tag = wmemchr(table->tags + index, sy_tag_of(name->key), count - index);
        if (!tag)
            break;
        index = (size_t)(tag - table->tags);
        if (has_name(sy_table_row(table, index), name))
            return index;
    }
    return SY_NO_ROW;
}

/* Not realloc: a child that another thread forks at any point here must find a usable table. */
static bool grow(struct sy_table *table)
{
    struct sy_table old = *table;
    const size_t capacity = (size_t)sy_min(sy_max(2 * (int64_t)old.capacity, 1), old.limit + 1);
    void *rows = calloc(capacity, old.row_size + sizeof(sy_tag));
    if (!rows)
        return false;
    sy_tag *tags = (void *)((char *)rows + capacity * old.row_size);
    if (old.capacity > 0) {
        memcpy(rows, old.rows, (size_t)old.capacity * old.row_size);
        wmemcpy(tags, old.tags, old.capacity);
    }
    atomic_signal_fence(memory_order_seq_cst);
    table->rows = rows;
    table->tags = tags;
    atomic_signal_fence(memory_order_seq_cst);
    table->capacity = (uint32_t)capacity;
    table->owns_rows = true;
    sy_table_free(&old);
    return true;
}

static bool is_dispensable(const struct sy_table *table, struct sy_row *row, int64_t now_us)
{
    const bool is_idle = sy_span_us(row->used_at_us, now_us) >= IDLE_US;
    if (table->limit != SY_MOST_GUARDS)
        return is_idle;
    const struct sy_guard *guard = &SY_OWNER(row, struct sy_guard_row, head)->guard;
    return is_idle ? sy_guard_view(guard, now_us).held_for_us == 0
                   : sy_guard_is_at_rest(guard, now_us);
}

size_t sy_table_make_room(struct sy_table *table, int64_t now_us)
{
    const size_t count = sy_table_count(table);
    for (int step = 0; count >= table->limit && step < IDLE_SEARCH_ROWS; step++) {
        const size_t index = table->use->next_search++ % table->limit;
        if (is_dispensable(table, sy_table_row(table, index), now_us))
            return index;
    }
    if (count > table->limit)
        return table->limit;
    return count < table->capacity || grow(table) ? count : SY_NO_ROW;
}

void sy_table_assign(struct sy_table *table, size_t index, const struct sy_name *name)
{
    struct sy_row *row = sy_table_row(table, index);
    const bool is_new = index >= sy_table_count(table);
    const size_t kept = is_new ? 0 : sizeof row->debt;
    memset((char *)row + kept, 0, table->row_size - kept);
    row->key = name->key;
    sy_copy_text(row->name, sizeof row->name, name->name, strlen(name->name));
    sy_copy_text(row->scope, sizeof row->scope, name->scope, strlen(name->scope));
    table->tags[index] = sy_tag_of(name->key);
    if (is_new)
        table->use->count = (uint32_t)index + 1;
}

/* A plain sum, as every change to a file pays for it. It is there to notice accidents. */
uint64_t sy_row_checksum(const struct sy_row *row, size_t row_size)
{
    uint64_t sum = 1;
#pragma GCC unroll 8
    for (size_t at = offsetof(struct sy_row, key); at < row_size; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, (const char *)row + at, sizeof word);
        sum += word;
    }
    return sum;
}
