/* The journal in SQLite. Unless they take an error, these functions return an SQLite code. */
#ifndef SY_JOURNAL_SQLITE_SQLITE_H
#define SY_JOURNAL_SQLITE_SQLITE_H

#include "journal/sqlite/file.h"
#include "journal/store.h"

enum sy_statement {
    SY_SELECT_BY_ID,
    SY_SELECT_AFTER,
    SY_SELECT_REQUEST,
    SY_READER_STATEMENTS, /* those before it */
    SY_SELECT_DUE = SY_READER_STATEMENTS,
    SY_SELECT_NEXT_DUE,
    SY_INSERT_CALL,
    SY_UPDATE_CALL,
    SY_PUT_REQUEST,
    SY_PUT_RUN,
    SY_BEGIN,
    SY_COMMIT,
    SY_STATEMENT_COUNT
};

struct sy_sqlite_connection {
    sqlite3 *db;
    sqlite3_stmt *statements[SY_STATEMENT_COUNT];
};

struct sy_sqlite {
    struct sy_store store;
    struct sy_journal_file file;
    struct sy_sqlite_connection reader;
    struct sy_sqlite_connection writer; /* without a db if read-only */
    int64_t holder;                     /* marks the calls that this opening has taken */
    int log_pages;
    bool has_written;
};

/* database.c */

/* Explains a code. True for SQLITE_OK. */
bool sy_sqlite_check(const struct sy_sqlite *sqlite, const struct sy_sqlite_connection *connection,
                     int code, steady_error **error);

/* Runs SQL that is made from a format as sqlite3_mprintf does. */
int sy_sqlite_execute(sqlite3 *db, const char *format, ...);

/* Runs a query, and reads the first numbers of its first row. */
int sy_sqlite_ask(sqlite3 *db, int64_t *answers, size_t count, const char *format, ...);

/* Runs a bound statement that gives no rows. */
int sy_sqlite_run(sqlite3_stmt *statement);

/* Syncs what a killed process may have written to the log but not synced. */
int sy_sqlite_sync_log(sqlite3 *db);

/* Has the next write fold the log into the file first, and later ones whenever it is long. */
void sy_sqlite_watch_log(struct sy_sqlite *sqlite);

/* Makes every copy of the log so far recognisable as older than the file. */
int sy_sqlite_outdate_log(struct sy_sqlite *sqlite, void *unused);

/* Runs write in a transaction and syncs it. */
bool sy_sqlite_transact(struct sy_sqlite *sqlite,
                        int (*write)(struct sy_sqlite *sqlite, void *user), void *user,
                        steady_error **error);

/* rows.c */

/* kind is "" or "TEMP". */
int sy_sqlite_create_tables(sqlite3 *db, const char *kind);
int sy_sqlite_prepare(struct sy_sqlite_connection *connection, size_t count);

/* Copies a column, leaving the blob alone for NULL. False without memory. */
bool sy_sqlite_read_blob(sqlite3_stmt *row, int column, struct sy_blob **blob);

/* Writes the change if the stored record allows it, and says so in the change. */
int sy_sqlite_put(struct sy_sqlite_connection *connection, struct sy_change *change,
                  int64_t revision, int64_t holder);
int sy_sqlite_put_run(struct sy_sqlite_connection *connection, int64_t number, int64_t run,
                      const struct sy_blob *report, const struct sy_blob *body);

int sy_sqlite_select(struct sy_sqlite *sqlite, struct sy_sqlite_connection *connection,
                     const struct sy_query *query, struct sy_buffer *found);
int sy_sqlite_claim(struct sy_sqlite *sqlite, struct sy_claim *claim, struct sy_buffer *found);

/* migrate.c: copies the tables of format 1, whose names start with prefix, into the present ones.
 */
int sy_sqlite_migrate(struct sy_sqlite_connection *connection, const char *prefix);

/* methods.c */
extern const struct sy_store_methods sy_sqlite_methods;

#endif
