/* Opening and closing the database, and its transactions. */
#include "store.h"

#include "fail.h"

#include <errno.h>
#include <stdio.h>

enum {
    /* Only a program that is opening or closing the file can make another wait. */
    BUSY_TIMEOUT_MS = 10000,
    /* 16 MB: few enough checkpoints that their three extra syncs do not show. */
    LOG_PAGES_LIMIT = 4000,
};

static const char settings[] = "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                               "PRAGMA secure_delete = ON; PRAGMA cache_size = -8000;";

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

static bool check(const struct sy_store *store, sqlite3 *db, const char *verb, int code,
                  steady_error **error)
{
    const char *name = store->file.name;
    switch (code & 0xff) {
    case SQLITE_OK:
        return true;
    case SQLITE_NOMEM:
        return sy_journal_no_memory(error);
    case SQLITE_ERROR: /* our statements do not fit its tables */
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return sy_journal_fail(error, STEADY_FAULT_INVALID, "the journal %s is damaged", name);
    case SQLITE_FULL:
        return sy_journal_cannot(error, verb, name, ENOSPC);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        if (os_error_of(db) != 0)
            return sy_journal_cannot(error, verb, name, os_error_of(db));
        break;
    default:
        break;
    }
    return sy_journal_fail(error, STEADY_FAULT_LOCAL, "cannot %s the journal %s: %s", verb, name,
                           sqlite3_errstr(code));
}

bool sy_store_check_read(const struct sy_store *store, int code, steady_error **error)
{
    return check(store, store->reader, "read", code, error);
}

static int execute(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

int sy_store_run(sqlite3_stmt *statement)
{
    (void)sqlite3_step(statement);
    return sqlite3_reset(statement);
}

static int ask(sqlite3 *db, const char *sql, int64_t *answer)
{
    sqlite3_stmt *statement = NULL;
    const int code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    if (code != SQLITE_OK)
        return code;
    if (sqlite3_step(statement) == SQLITE_ROW)
        *answer = sqlite3_column_int64(statement, 0);
    return sqlite3_finalize(statement);
}

static int set_pragma(sqlite3 *db, const char *name, int value)
{
    char sql[64];
    (void)snprintf(sql, sizeof sql, "PRAGMA %s = %d", name, value);
    return execute(db, sql);
}

static void keep_log_on_close(sqlite3 *db, bool keep)
{
    if (db)
        (void)sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, (int)keep, NULL);
}

/* Even to read, it opens for writing where it may: only then does closing remove an empty log. */
static int connect_to(const char *path, sqlite3 **db)
{
    const int code = sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK)
        return code;
    keep_log_on_close(*db, true);
    return sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MS);
}

/* One transaction, before there is a log: the file is either empty or says what it is. */
static int create_tables(sqlite3 *db)
{
    int code = execute(db, "BEGIN; PRAGMA auto_vacuum = INCREMENTAL");
    if (code == SQLITE_OK)
        code = set_pragma(db, "application_id", SY_JOURNAL_WHOLE);
    if (code == SQLITE_OK)
        code = set_pragma(db, "user_version", SY_JOURNAL_VERSION);
    if (code == SQLITE_OK)
        code = execute(db, sy_store_schema);
    return code == SQLITE_OK ? execute(db, "COMMIT") : code;
}

/* The full check, since an index that has lost an id would let that id be paid again. */
static bool verify(struct sy_store *store, steady_error **error)
{
    int64_t version = 0;
    int64_t is_sound = 0;
    if (!sy_store_check_read(store, ask(store->reader, "PRAGMA user_version", &version), error) ||
        !sy_journal_file_check_version(&store->file, version, error))
        return false;
    int code =
        ask(store->reader, "SELECT integrity_check = 'ok' FROM pragma_integrity_check", &is_sound);
    if (code == SQLITE_OK)
        code = is_sound ? ask(store->reader, "SELECT max(number) FROM calls", &store->last_number)
                        : SQLITE_CORRUPT;
    return sy_store_check_read(store, code, error);
}

static int prepare(struct sy_store *store, sqlite3 *db, size_t first, size_t end)
{
    int code = SQLITE_OK;
    for (size_t i = first; code == SQLITE_OK && i < end; i++)
        code = sqlite3_prepare_v3(db, sy_store_sql[i], -1, SQLITE_PREPARE_PERSISTENT,
                                  &store->statements[i], NULL);
    return code;
}

static int note_log_size(void *user, sqlite3 *db, const char *schema, int pages)
{
    (void)db;
    (void)schema;
    ((struct sy_store *)user)->log_pages = pages;
    return SQLITE_OK;
}

static bool open_writer(struct sy_store *store, bool is_new, steady_error **error)
{
    if (!sy_journal_file_make_private(&store->file, error))
        return false;
    int code = connect_to(store->file.path, &store->writer);
    if (code == SQLITE_OK)
        code = execute(store->writer, settings);
    if (code == SQLITE_OK && is_new)
        code = create_tables(store->writer);
    /* Reading opens the log. If preparing had to, a full disk would look like missing tables. */
    if (code == SQLITE_OK)
        code = execute(store->writer, "PRAGMA journal_mode = WAL; PRAGMA user_version");
    if (code == SQLITE_OK)
        code = prepare(store, store->writer, SY_PUT_CALL, SY_STATEMENT_COUNT);
    /* A killed process may have left records written but not synced. We are about to act on them.
     */
    sqlite3_file *log = code == SQLITE_OK && store->file.had_log ? log_of(store->writer) : NULL;
    if (log)
        code = log->pMethods->xSync(log, SQLITE_SYNC_FULL);
    if (!check(store, store->writer, "write", code, error))
        return false;
    /* The first write then starts with a checkpoint, which marks the file as split. */
    store->log_pages = LOG_PAGES_LIMIT;
    sqlite3_wal_hook(store->writer, note_log_size, store);
    return true;
}

/* Stands in for an empty file that must stay so. */
static int read_from_nothing(struct sy_store *store)
{
    sqlite3_close(store->reader);
    const int code = connect_to(":memory:", &store->reader);
    return code == SQLITE_OK ? create_tables(store->reader) : code;
}

static bool open_database(struct sy_store *store, bool is_read_only, steady_error **error)
{
    int64_t pages = 0;
    if (!sy_store_check_read(store, connect_to(store->file.path, &store->reader), error) ||
        !sy_journal_file_inspect(&store->file, store->reader, error) ||
        !sy_store_check_read(store, execute(store->reader, settings), error) ||
        !sy_store_check_read(store, ask(store->reader, "PRAGMA page_count", &pages), error) ||
        (pages > 0 && !verify(store, error)))
        return false;
    if (!is_read_only && !open_writer(store, pages == 0, error))
        return false;
    int code = is_read_only && pages == 0 ? read_from_nothing(store) : SQLITE_OK;
    if (code == SQLITE_OK)
        code = prepare(store, store->reader, 0, SY_PUT_CALL);
    sy_journal_file_pin(&store->file, true);
    return sy_store_check_read(store, code, error);
}

static void disconnect(struct sy_store *store, bool keep_log)
{
    sy_journal_file_pin(&store->file, false);
    for (size_t i = 0; i < SY_STATEMENT_COUNT; i++)
        sqlite3_finalize(store->statements[i]);
    keep_log_on_close(store->reader, keep_log);
    keep_log_on_close(store->writer, keep_log);
    sqlite3_close(store->reader);
    sqlite3_close(store->writer);
    sy_journal_file_release(&store->file);
}

bool sy_store_open(struct sy_store *store, const char *name, unsigned flags, steady_error **error)
{
    if (sy_journal_file_claim(&store->file, name, flags, error) &&
        open_database(store, flags & STEADY_JOURNAL_READ_ONLY, error))
        return true;
    disconnect(store, store->file.had_log);
    return false;
}

void sy_store_close(struct sy_store *store, bool is_well)
{
    int64_t application = 0;
    const bool may_tidy = is_well && (store->writer || !store->file.had_log) &&
                          ask(store->reader, "PRAGMA application_id", &application) == SQLITE_OK;
    disconnect(store, !may_tidy || application != SY_JOURNAL_WHOLE);
}

/* Folds the log into the file, which is left marked as split. */
static int checkpoint(sqlite3 *db)
{
    int code = set_pragma(db, "application_id", SY_JOURNAL_SPLIT);
    if (code == SQLITE_OK)
        code = sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return code == SQLITE_BUSY ? SQLITE_OK : code;
}

bool sy_store_transact(struct sy_store *store, int (*write)(struct sy_store *store, void *user),
                       void *user, steady_error **error)
{
    sqlite3 *db = store->writer;
    const bool is_log_full = store->log_pages >= LOG_PAGES_LIMIT;
    int code = is_log_full ? checkpoint(db) : SQLITE_OK;
    if (code == SQLITE_OK)
        code = sy_store_run(store->statements[SY_BEGIN]);
    /* Only the log says "whole", until closing folds it in. */
    if (code == SQLITE_OK && is_log_full)
        code = set_pragma(db, "application_id", SY_JOURNAL_WHOLE);
    if (code == SQLITE_OK)
        code = write(store, user);
    if (code == SQLITE_OK)
        code = sy_store_run(store->statements[SY_COMMIT]);
    if (check(store, db, "write", code, error))
        return true;
    (void)execute(db, "ROLLBACK");
    return false;
}
