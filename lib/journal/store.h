/* The journal in SQLite. The client's thread reads; writing is for one thread at a time. */
#ifndef SY_JOURNAL_STORE_H
#define SY_JOURNAL_STORE_H

#include "entry.h"
#include "file.h"

enum sy_statement {
    /* On the reading connection. */
    SY_SELECT_BY_ID,
    SY_SELECT_NEXT,
    SY_SELECT_REQUEST,
    SY_SELECT_REPORTS,
    /* On the writing one. */
    SY_PUT_CALL,
    SY_PUT_REQUEST,
    SY_PUT_RUN,
    SY_BEGIN,
    SY_COMMIT,
    SY_STATEMENT_COUNT
};

struct sy_store {
    struct sy_journal_file file;
    sqlite3 *reader;
    sqlite3 *writer; /* NULL if read-only */
    sqlite3_stmt *statements[SY_STATEMENT_COUNT];
    int log_pages;
    int64_t last_number; /* when it was opened */
};

/* What one commit writes about one call. Its pointers are borrowed. */
struct sy_change {
    struct sy_change *next;
    struct sy_record record;
    const char *recipe; /* or NULL */
    size_t recipe_length;
    const struct sy_run *run; /* or NULL */
};

/* store.c: the database. On failure, opening leaves nothing to close. */
bool sy_store_open(struct sy_store *store, const char *name, unsigned flags, steady_error **error);

/* If all is well, this leaves the journal as one file. */
void sy_store_close(struct sy_store *store, bool is_well);

/* Runs write in a transaction and syncs it. write returns an SQLite code. */
bool sy_store_transact(struct sy_store *store, int (*write)(struct sy_store *store, void *user),
                       void *user, steady_error **error);

/* Runs a bound statement that gives no rows, and returns an SQLite code. */
int sy_store_run(sqlite3_stmt *statement);

/* Explains an SQLite code that the reading connection gave. True for SQLITE_OK. */
bool sy_store_check_read(const struct sy_store *store, int code, steady_error **error);

/* rows.c: the rows. */
extern const char sy_store_schema[];
extern const char *const sy_store_sql[SY_STATEMENT_COUNT];

/* Each fills a zeroed entry, whose number stays 0 if there is no such call. Clear it always. */
bool sy_store_load(struct sy_store *store, const char *id, steady_entry *entry,
                   steady_error **error);
bool sy_store_load_next(struct sy_store *store, int64_t after, bool skip_acknowledged,
                        steady_entry *entry, steady_error **error);

/* Sets *recipe, for the caller to free(); NULL if it was pruned. */
bool sy_store_load_recipe(struct sy_store *store, int64_t number, char **recipe, size_t *length,
                          steady_error **error);

/* Appends the reports of a call's first count runs. */
bool sy_store_load_reports(struct sy_store *store, int64_t number, int64_t count, json_t *reports,
                           steady_error **error);

bool sy_store_commit(struct sy_store *store, struct sy_change *changes, steady_error **error);
bool sy_store_prune(struct sy_store *store, int64_t until_ms, size_t *count, steady_error **error);

#endif
