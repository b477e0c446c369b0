/* A journal as files: its lock, its privacy, and what can be told without running SQL. */
#ifndef SY_JOURNAL_SQLITE_FILE_H
#define SY_JOURNAL_SQLITE_FILE_H

#include "base/error.h"

#include <sqlite3.h>

enum {
    SY_JOURNAL_VERSION = 2,
    /* SQLite's application_id. The main file says SPLIT while its log may hold later records, so
     * that a copy made without the log cannot pass for the whole journal. */
    SY_JOURNAL_WHOLE = 0x53746479, /* "Stdy" */
    SY_JOURNAL_SPLIT = 0x5374642b, /* "Std+" */
};

struct sy_journal_file {
    char *name;  /* as the caller gave it, for messages */
    char *path;  /* absolute, so that SQLite cannot take it for a URI or ":memory:" */
    int lock_fd; /* -1 if read-only */
    bool had_log;
    struct {
        uint32_t version; /* 0 if the file is empty */
        uint32_t schema_version;
        uint32_t pages;
        bool is_whole;
    } header; /* of the main file, whatever the log says */
};

/* Finds the file, or creates it if the STEADY_JOURNAL_ flags say so. Release it always. */
bool sy_journal_file_find(struct sy_journal_file *file, const char *name, unsigned flags,
                          steady_error **error);

/* One process at a time may send a file's calls, create its tables or migrate them. */
bool sy_journal_file_lock(const struct sy_journal_file *file, steady_error **error);
void sy_journal_file_unlock(const struct sy_journal_file *file);
bool sy_journal_file_is_locked_elsewhere(const struct sy_journal_file *file);

/* Refuses a foreign, newer or incomplete file before SQLite can recover or otherwise change it. db
 * is a connection that has run nothing. */
bool sy_journal_file_inspect(struct sy_journal_file *file, sqlite3 *db, steady_error **error);

bool sy_journal_file_check_version(const struct sy_journal_file *file, int64_t version,
                                   steady_error **error);

/* Takes away the group's and others' access to the file and those beside it. */
bool sy_journal_file_make_private(const struct sy_journal_file *file, steady_error **error);

/* While pinned, no connection can fold the log into the file and delete it. */
void sy_journal_file_pin(const struct sy_journal_file *file, bool is_pinned);

void sy_journal_file_release(struct sy_journal_file *file);

/* Says that something cannot be done to the file, and why. */
bool sy_journal_file_cannot(const struct sy_journal_file *file, const char *verb, int os_error,
                            steady_error **error);

#endif
