#include "group/group.h"

#include "base/error.h"
#include "group/file.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

#define SHARED_NAME "(other)"
#define ALL_DRAWN (UINT64_MAX / 2)

struct steady_group {
    struct sy_thread_lock lock;
    struct {
        struct sy_table *tables; /* the file's, or those below */
        enum sy_table_id table;
        size_t index;
    } locked;
    struct sy_file *file; /* NULL for a group in memory */
    int64_t fake_now_us;  /* 0 in real time */

    /* Beside a file, these stand in while its lock cannot be had. */
    struct sy_table tables[SY_TABLE_COUNT];
    struct sy_table_use uses[SY_TABLE_COUNT];
    atomic_size_t references;

    /* Most groups need no more, and with it there is always a guard to return. */
    sy_tag first_tag;
    struct sy_guard_row first_guard;
};

steady_group *steady_group_new(void)
{
    steady_group *group = calloc(1, sizeof *group);
    if (!group)
        return NULL;
    atomic_init(&group->references, 1);
    sy_thread_lock_adopt(&group->lock);
    for (enum sy_table_id id = 0; id < SY_TABLE_COUNT; id++)
        group->tables[id] = sy_table_of(id, &group->uses[id]);
    group->tables[SY_GUARDS].tags = &group->first_tag;
    group->tables[SY_GUARDS].rows = &group->first_guard;
    group->tables[SY_GUARDS].capacity = 1;
    return group;
}

steady_group *steady_group_open(const char *path, bool create, steady_error **error)
{
    sy_error_reset(error);
    if (!path || !*path) {
        sy_fail(error, STEADY_FAULT_INVALID, "a group's file needs a name");
        return NULL;
    }
    steady_group *group = steady_group_new();
    if (!group) {
        sy_fail_no_memory(error);
        return NULL;
    }
    group->file = sy_file_open(path, create, error);
    if (group->file)
        return group;
    steady_group_free(group);
    return NULL;
}

steady_group *sy_group_retain(steady_group *group)
{
    if (group)
        atomic_fetch_add(&group->references, 1);
    return group;
}

void steady_group_free(steady_group *group)
{
    if (!group || atomic_fetch_sub(&group->references, 1) != 1)
        return;
    sy_file_close(group->file);
    for (enum sy_table_id id = 0; id < SY_TABLE_COUNT; id++)
        sy_table_free(&group->tables[id]);
    free(group);
}

void sy_group_after_fork(steady_group *group)
{
    sy_thread_lock_adopt(&group->lock);
}

static void lock(steady_group *group)
{
    sy_thread_lock_take(&group->lock);
    group->locked.tables =
        group->file && sy_file_lock(group->file) ? group->file->tables : group->tables;
    group->locked.index = SY_NO_ROW;
}

static bool holds_file(const steady_group *group)
{
    return group->locked.tables != group->tables;
}

void sy_group_unlock(steady_group *group)
{
    if (holds_file(group)) {
        if (group->locked.index != SY_NO_ROW)
            sy_file_commit(group->file, group->locked.table, group->locked.index);
        sy_file_unlock(group->file);
    }
    sy_thread_lock_release(&group->lock);
}

static void begin_change(steady_group *group, enum sy_table_id id, size_t index)
{
    group->locked.table = id;
    group->locked.index = index;
    if (holds_file(group))
        sy_file_begin(group->file, id, index);
}

static struct sy_guard_row *guard_row(const struct sy_table *table, size_t index)
{
    return SY_OWNER(sy_table_row(table, index), struct sy_guard_row, head);
}

static uint64_t *debt_of(const struct sy_table *table, uint64_t key)
{
    return &sy_table_row(table, key % table->limit)->debt;
}

/* An origin must not get a new reserve by being forgotten, so its debt stays behind. Nor may a
 * stand-in for a file's guard add to that guard's budget. */
static void assign_guard(steady_group *group, size_t index, const struct sy_name *name)
{
    struct sy_table *table = &group->locked.tables[SY_GUARDS];
    struct sy_guard_row *row = guard_row(table, index);
    const bool is_reused = index < sy_table_count(table);
    if (is_reused && *debt_of(table, row->head.key) < row->guard.budget.drawn)
        *debt_of(table, row->head.key) = row->guard.budget.drawn;
    sy_table_assign(table, index, name);
    row->guard.is_shared = index == table->limit;
    if (group->file && !holds_file(group))
        row->guard.budget.drawn = ALL_DRAWN;
    else if (is_reused)
        row->guard.budget.drawn = *debt_of(table, name->key);
}

/* Begins a change to the row that a name without one gets, if there is any. */
static void add_row(steady_group *group, enum sy_table_id id, struct sy_name name, int64_t now_us)
{
    struct sy_table *table = &group->locked.tables[id];
    const size_t index = sy_table_make_room(table, now_us);
    if (index == SY_NO_ROW) {
        if (id == SY_GUARDS)
            begin_change(group, id, sy_table_count(table) - 1);
        return;
    }
    begin_change(group, id, index);
    if (index == table->limit) {
        if (index < sy_table_count(table))
            return;
        name = sy_name_of(SHARED_NAME, "");
    }
    if (id == SY_GUARDS)
        assign_guard(group, index, &name);
    else
        sy_table_assign(table, index, &name);
}

static void search(steady_group *group, enum sy_table_id id, struct sy_row_ref *ref,
                   struct sy_name name, int64_t now_us)
{
    const size_t index = sy_table_find(&group->locked.tables[id], &name);
    if (index != SY_NO_ROW)
        begin_change(group, id, index);
    else
        add_row(group, id, name, now_us);
    /* A shared row has another tag, so its users keep looking for one of their own. */
    *ref = (struct sy_row_ref){(uint32_t)group->locked.index, (int32_t)sy_tag_of(name.key)};
}

static struct sy_row *lock_row(steady_group *group, enum sy_table_id id, struct sy_row_ref *ref,
                               const char *name, const char *scope, int64_t now_us)
{
    lock(group);
    const struct sy_table *table = &group->locked.tables[id];
    if (ref->tag && ref->index < sy_table_count(table) &&
        (int32_t)table->tags[ref->index] == ref->tag)
        begin_change(group, id, ref->index);
    else
        search(group, id, ref, sy_name_of(name, scope), now_us);
    if (group->fake_now_us)
        group->fake_now_us = now_us;
    if (group->locked.index == SY_NO_ROW)
        return NULL;
    /* Seldom written, so that cores can share its cache line. */
    struct sy_row *row = sy_table_row(table, group->locked.index);
    if (sy_span_us(row->used_at_us, now_us) >= SY_SECOND)
        row->used_at_us = now_us;
    return row;
}

static void free_dead_probe(const struct sy_file *file, struct sy_guard_row *row)
{
    if (sy_guard_is_probing(&row->guard) && row->probe_owner &&
        !sy_file_mark_is_alive(file, row->probe_owner))
        sy_guard_abandon_probe(&row->guard);
}

struct sy_guard *sy_group_lock_guard(steady_group *group, struct sy_row_ref *ref,
                                     const char *origin, const char *scope, int64_t now_us)
{
    struct sy_row *head = lock_row(group, SY_GUARDS, ref, origin, scope, now_us);
    struct sy_guard_row *row = SY_OWNER(head, struct sy_guard_row, head);
    if (holds_file(group))
        free_dead_probe(group->file, row);
    return &row->guard;
}

void sy_group_own_probe(steady_group *group)
{
    if (holds_file(group))
        guard_row(&group->file->tables[SY_GUARDS], group->locked.index)->probe_owner =
            sy_file_mark(group->file);
}

struct sy_counters *sy_group_lock_counters(steady_group *group, struct sy_row_ref *ref,
                                           const char *service, int64_t now_us)
{
    struct sy_row *head = lock_row(group, SY_SERVICES, ref, service, "", now_us);
    return head ? &SY_OWNER(head, struct sy_service_row, head)->counters : NULL;
}

void sy_group_leave_real_time(steady_group *group)
{
    sy_thread_lock_take(&group->lock);
    group->fake_now_us = sy_max(group->fake_now_us, 1);
    sy_thread_lock_release(&group->lock);
}

int64_t sy_group_now_us(steady_group *group)
{
    sy_thread_lock_take(&group->lock);
    const int64_t fake_now_us = group->fake_now_us;
    sy_thread_lock_release(&group->lock);
    return fake_now_us ? fake_now_us : sy_clock_monotonic_us();
}

bool sy_group_copy_row(steady_group *group, enum sy_table_id table, size_t index,
                       union sy_any_row *copy)
{
    lock(group);
    /* To someone who only looks, a file whose lock is stuck says more than its stand-in. */
    const struct sy_table *rows = group->file ? &group->file->tables[table] : &group->tables[table];
    const bool exists = index < sy_table_count(rows);
    if (exists) {
        memcpy(copy, sy_table_row(rows, index), rows->row_size);
        copy->head.name[sizeof copy->head.name - 1] = '\0';
        copy->head.scope[sizeof copy->head.scope - 1] = '\0';
    }
    sy_group_unlock(group);
    return exists;
}
