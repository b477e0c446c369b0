/* A group's file: file.c opens it, and change.c keeps it whole whenever a member dies. */
#ifndef SY_GROUP_FILE_H
#define SY_GROUP_FILE_H

#include "group/lock.h"
#include "group/table.h"

/* Every version of the format starts with the first two fields. */
struct sy_file_label {
    char magic[16];
    uint32_t version;
    uint32_t size;       /* of the whole file */
    uint32_t mutex_size; /* differs between machines that cannot share one */
    uint32_t is_built;   /* 0 while the file is being made or emptied */
};

/* The boot that the stored times count from. */
struct sy_boot {
    char id[40]; /* "" if the system does not say */
    int64_t seen_at_us;
    uint64_t checksum; /* tells damage from a reboot */
};

/* A row as it was before the change in progress. */
struct sy_undo {
    uint32_t is_pending;
    uint32_t table;
    uint32_t index;
    uint32_t count;
    union sy_any_row row;
};

struct sy_file_layout {
    struct sy_file_label label;
    struct sy_boot boot;
    struct sy_table_use uses[SY_TABLE_COUNT];
    _Alignas(128) pthread_mutex_t mutex;
    _Alignas(64) struct sy_undo undo;
    _Alignas(64) sy_tag guard_tags[SY_MOST_GUARDS + 1];
    _Alignas(64) sy_tag service_tags[SY_MOST_SERVICES + 1];
    _Alignas(64) struct sy_guard_row guards[SY_MOST_GUARDS + 1];
    _Alignas(64) struct sy_service_row services[SY_MOST_SERVICES + 1];
};

/* One thread at a time uses it. */
struct sy_file {
    int fd;
    struct sy_file_layout *map;
    struct sy_process_lock lock;
    struct sy_table tables[SY_TABLE_COUNT];
    uint64_t mark_base;
};

struct sy_file *sy_file_open(const char *path, bool create, steady_error **error);
void sy_file_close(struct sy_file *file);

/* Takes the lock, and undoes any change that a dead member left half made. False, unlocked, as for
 * sy_process_lock_take. */
bool sy_file_lock(struct sy_file *file);
void sy_file_unlock(struct sy_file *file);

/* With the lock held, one row may change between these two. */
void sy_file_begin(struct sy_file *file, enum sy_table_id table, size_t index);
void sy_file_commit(struct sy_file *file, enum sy_table_id table, size_t index);

/* Whether every row matches its checksum. A member that is alone writes nothing to find out. */
bool sy_file_is_whole(struct sy_file *file, bool alone);

/* A number that stays alive for as long as this process does, or 0 if there can be none. */
uint64_t sy_file_mark(const struct sy_file *file);
bool sy_file_mark_is_alive(const struct sy_file *file, uint64_t mark);

#endif
