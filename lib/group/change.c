#include "group/file.h"

#include <string.h>

/* A kill stops a process between two instructions, and all that it stored until then arrives. So
 * only the compiler needs to be kept from reordering. */
static void set_pending(struct sy_undo *undo, bool pending)
{
    atomic_signal_fence(memory_order_seq_cst);
    undo->is_pending = pending;
    atomic_signal_fence(memory_order_seq_cst);
}

/* It can be cut short and repeated. */
static void roll_back(struct sy_file *file)
{
    const struct sy_undo undo = file->map->undo;
    if (undo.table < SY_TABLE_COUNT && undo.index < file->tables[undo.table].capacity) {
        struct sy_table *table = &file->tables[undo.table];
        memcpy(sy_table_row(table, undo.index), &undo.row, table->row_size);
        table->tags[undo.index] = sy_tag_of(undo.row.head.key);
        table->use->count = undo.count;
    }
    set_pending(&file->map->undo, false);
}

bool sy_file_lock(struct sy_file *file)
{
    if (!sy_process_lock_take(&file->lock))
        return false;
    if (file->map->undo.is_pending)
        roll_back(file);
    return true;
}

void sy_file_unlock(struct sy_file *file)
{
    sy_process_lock_release(&file->lock);
}

void sy_file_begin(struct sy_file *file, enum sy_table_id table, size_t index)
{
    const struct sy_table *rows = &file->tables[table];
    struct sy_undo *undo = &file->map->undo;
    undo->table = table;
    undo->index = (uint32_t)index;
    undo->count = rows->use->count;
    memcpy(&undo->row, sy_table_row(rows, index), rows->row_size);
    set_pending(undo, true);
}

void sy_file_commit(struct sy_file *file, enum sy_table_id table, size_t index)
{
    struct sy_row *row = sy_table_row(&file->tables[table], index);
    row->checksum = sy_row_checksum(row, file->tables[table].row_size);
    set_pending(&file->map->undo, false);
}

/* Judges a row as it will be once any pending change is undone. */
static bool row_is_whole(const struct sy_file *file, enum sy_table_id id, size_t index)
{
    const struct sy_table *table = &file->tables[id];
    const struct sy_undo *undo = &file->map->undo;
    const bool is_pending = undo->is_pending && undo->table == id && undo->index == index;
    if (is_pending && index >= undo->count)
        return true;
    const struct sy_row *row = is_pending ? &undo->row.head : sy_table_row(table, index);
    return row->checksum == sy_row_checksum(row, table->row_size) &&
           (is_pending || table->tags[index] == sy_tag_of(row->key));
}

bool sy_file_is_whole(struct sy_file *file, bool alone)
{
    bool whole = true;
    for (enum sy_table_id id = 0; id < SY_TABLE_COUNT; id++) {
        const struct sy_table *table = &file->tables[id];
        bool more = true;
        /* A row at a time, to hold nobody up. Without the lock, rows cannot be judged. */
        for (size_t index = 0; whole && more && (alone || sy_file_lock(file)); index++) {
            more = index < sy_table_count(table);
            whole = more ? row_is_whole(file, id, index) : table->use->count <= table->capacity;
            if (!alone)
                sy_file_unlock(file);
        }
    }
    return whole;
}
