/* Errors, transactions, and the care of the log. */
#include "journal/sqlite/sqlite.h"

#include <errno.h>

enum {
    /* 16 MB, or 4 in a migrated file: few enough checkpoints that their three extra syncs do not
     * show. */
    LOG_PAGES_LIMIT = 1000
};

/* NULL unless it is open. */
static sqlite3_file *log_of(sqlite3 *db)
{
    sqlite3_file *log = NULL;
    if (db)
        (void)sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return log && log->pMethods ? log : NULL;
}

/* SQLite does not pass on the reason for a failed commit, but its log remembers. */
static int os_error_of(sqlite3 *db)
{
    sqlite3_file *log = log_of(db);
    int os_error = 0;
    if (log)
        (void)log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &os_error);
    return os_error != 0 ? os_error : sqlite3_system_errno(db);
}

bool sy_sqlite_check(const struct sy_sqlite *sqlite, const struct sy_sqlite_connection *connection,
                     int code, steady_error **error)
{
    const char *verb = connection == &sqlite->writer ? "write" : "read";
    switch (code & 0xff) {
    case SQLITE_OK:
        return true;
    case SQLITE_NOMEM:
        return sy_fail_no_memory(error);
    case SQLITE_ERROR: /* our statements do not fit its tables */
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return sy_fail(error, STEADY_FAULT_INVALID, "the journal %s is damaged", sqlite->file.name);
    case SQLITE_FULL:
        return sy_journal_file_cannot(&sqlite->file, verb, ENOSPC, error);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        if (os_error_of(connection->db) != 0)
            return sy_journal_file_cannot(&sqlite->file, verb, os_error_of(connection->db), error);
        break;
    default:
        break;
    }
    return sy_fail(error, STEADY_FAULT_LOCAL, "cannot %s the journal %s: %s", verb,
                   sqlite->file.name, sqlite3_errstr(code));
}

int sy_sqlite_execute(sqlite3 *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    const int code = sql ? sqlite3_exec(db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

int sy_sqlite_ask(sqlite3 *db, int64_t *answers, size_t count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = NULL;
    const int code = sql ? sqlite3_prepare_v2(db, sql, -1, &statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (code != SQLITE_OK)
        return code;
    if (sqlite3_step(statement) == SQLITE_ROW)
        for (size_t i = 0; i < count; i++)
            answers[i] = sqlite3_column_int64(statement, (int)i);
    return sqlite3_finalize(statement);
}

int sy_sqlite_run(sqlite3_stmt *statement)
{
    (void)sqlite3_step(statement);
    return sqlite3_reset(statement);
}

int sy_sqlite_sync_log(sqlite3 *db)
{
    sqlite3_file *log = log_of(db);
    return log ? log->pMethods->xSync(log, SQLITE_SYNC_FULL) : SQLITE_OK;
}

static int note_log_size(void *sqlite, sqlite3 *db, const char *schema, int pages)
{
    (void)db;
    (void)schema;
    ((struct sy_sqlite *)sqlite)->log_pages = pages;
    return SQLITE_OK;
}

void sy_sqlite_watch_log(struct sy_sqlite *sqlite)
{
    sqlite->log_pages = LOG_PAGES_LIMIT;
    sqlite3_wal_hook(sqlite->writer.db, note_log_size, sqlite);
}

/* The schema's version only grows. It is in the first page, which every log holds. */
int sy_sqlite_outdate_log(struct sy_sqlite *sqlite, void *unused)
{
    (void)unused;
    return sy_sqlite_execute(sqlite->writer.db, "CREATE VIEW step AS SELECT 1; DROP VIEW step");
}

/* Folds the log into the file, which is left marked as split. */
static int checkpoint(sqlite3 *db)
{
    int code = sy_sqlite_execute(db, "PRAGMA application_id = %d", SY_JOURNAL_SPLIT);
    if (code == SQLITE_OK)
        code = sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return code == SQLITE_BUSY ? SQLITE_OK : code;
}

bool sy_sqlite_transact(struct sy_sqlite *sqlite,
                        int (*write)(struct sy_sqlite *sqlite, void *user), void *user,
                        steady_error **error)
{
    struct sy_sqlite_connection *writer = &sqlite->writer;
    const bool is_log_full = sqlite->log_pages >= LOG_PAGES_LIMIT;
    sqlite->has_written = true;
    int code = is_log_full ? checkpoint(writer->db) : SQLITE_OK;
    if (code == SQLITE_OK)
        code = writer->statements[SY_BEGIN] ? sy_sqlite_run(writer->statements[SY_BEGIN])
                                            : sy_sqlite_execute(writer->db, "BEGIN IMMEDIATE");
    /* Only the log says "whole", until closing folds it in. */
    if (code == SQLITE_OK && is_log_full)
        code = sy_sqlite_execute(writer->db, "PRAGMA application_id = %d", SY_JOURNAL_WHOLE);
    if (code == SQLITE_OK && is_log_full)
        code = sy_sqlite_outdate_log(sqlite, NULL);
    if (code == SQLITE_OK)
        code = write(sqlite, user);
    if (code == SQLITE_OK)
        code = sy_sqlite_run(writer->statements[SY_COMMIT]);
    if (sy_sqlite_check(sqlite, writer, code, error))
        return true;
    (void)sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}
