/* Opening and closing the database. */
#include "journal/sqlite/sqlite.h"
#include "os/clock.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* Others hold the database for a moment: to open or close it, or to resolve a call. */
    BUSY_TIMEOUT_MS = 10000,
    /* Each page of a large body costs four system calls on its way through the log. */
    PAGE_BYTES = 16384
};

static const char settings[] = "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                               "PRAGMA secure_delete = ON; PRAGMA cache_size = -8000;";

static bool is_read(const struct sy_sqlite *sqlite, int code, steady_error **error)
{
    return sy_sqlite_check(sqlite, &sqlite->reader, code, error);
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
static int create(sqlite3 *db)
{
    int code = sy_sqlite_execute(db,
                                 "PRAGMA page_size = %d; BEGIN; PRAGMA auto_vacuum = INCREMENTAL;"
                                 "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                 PAGE_BYTES, SY_JOURNAL_WHOLE, SY_JOURNAL_VERSION);
    if (code == SQLITE_OK)
        code = sy_sqlite_create_tables(db, "");
    return code == SQLITE_OK ? sy_sqlite_execute(db, "COMMIT") : code;
}

/* SQLite would lay any log over the file. Format 1 did not count its logs, so there only a smaller
 * size gives an old one away. */
static bool check_log_is_current(struct sy_sqlite *sqlite, steady_error **error)
{
    const struct sy_journal_file *file = &sqlite->file;
    int64_t schema_version = 0;
    int64_t pages = 0;
    int code = sy_sqlite_ask(sqlite->reader.db, &schema_version, 1, "PRAGMA schema_version");
    const bool counts_pages = file->header.version == 1 && file->header.is_whole && file->had_log;
    if (code == SQLITE_OK && counts_pages && schema_version == file->header.schema_version)
        code = sy_sqlite_ask(sqlite->reader.db, &pages, 1, "PRAGMA page_count");
    return is_read(sqlite, code, error) &&
           ((schema_version >= file->header.schema_version &&
             (pages == 0 || pages >= file->header.pages)) ||
            sy_fail(error, STEADY_FAULT_INVALID,
                    "the log %s-wal is older than the journal %s, and would make it forget calls: "
                    "put back the log that belongs to it, or if it was closed, delete this one",
                    file->name, file->name));
}

/* The full check, since an index that has lost an id would let that id be paid again. Gives the
 * format's version, or 0 for an empty file. */
static bool verify(struct sy_sqlite *sqlite, int64_t *version, steady_error **error)
{
    sqlite3 *db = sqlite->reader.db;
    int64_t pages = 0;
    int64_t is_sound = 0;
    if (!check_log_is_current(sqlite, error) ||
        !is_read(sqlite, sy_sqlite_execute(db, settings), error) ||
        !is_read(sqlite, sy_sqlite_ask(db, &pages, 1, "PRAGMA page_count"), error) ||
        !is_read(sqlite, sy_sqlite_ask(db, version, 1, "PRAGMA user_version"), error))
        return false;
    if (pages == 0)
        return true;
    return sy_journal_file_check_version(&sqlite->file, *version, error) &&
           is_read(sqlite,
                   sy_sqlite_ask(db, &is_sound, 1,
                                 "SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
                   error) &&
           is_read(sqlite, is_sound ? SQLITE_OK : SQLITE_CORRUPT, error);
}

static int fill_from_format_1(struct sy_sqlite_connection *connection, const char *kind,
                              const char *prefix)
{
    int code = sy_sqlite_create_tables(connection->db, kind);
    if (code == SQLITE_OK)
        code = sy_sqlite_prepare(connection, SY_STATEMENT_COUNT);
    return code == SQLITE_OK ? sy_sqlite_migrate(connection, prefix) : code;
}

static int migrate(struct sy_sqlite *sqlite, void *unused)
{
    (void)unused;
    sqlite3 *db = sqlite->writer.db;
    int code = sy_sqlite_execute(db, "ALTER TABLE calls RENAME TO old_calls;"
                                     "ALTER TABLE requests RENAME TO old_requests;"
                                     "ALTER TABLE runs RENAME TO old_runs");
    if (code == SQLITE_OK)
        code = fill_from_format_1(&sqlite->writer, "", "old_");
    if (code != SQLITE_OK)
        return code;
    return sy_sqlite_execute(db,
                             "DROP TABLE old_calls; DROP TABLE old_requests; DROP TABLE old_runs;"
                             "PRAGMA incremental_vacuum; PRAGMA user_version = %d",
                             SY_JOURNAL_VERSION);
}

static bool open_to_write(struct sy_sqlite *sqlite, int64_t version, steady_error **error)
{
    struct sy_sqlite_connection *writer = &sqlite->writer;
    if (!sy_journal_file_make_private(&sqlite->file, error))
        return false;
    int code = connect_to(sqlite->file.path, &writer->db);
    if (code == SQLITE_OK)
        code = sy_sqlite_execute(writer->db, settings);
    if (code == SQLITE_OK && version == 0)
        code = create(writer->db);
    /* Reading opens the log. If preparing had to, a full disk would look like missing tables. */
    if (code == SQLITE_OK)
        code = sy_sqlite_execute(writer->db, "PRAGMA journal_mode = WAL; PRAGMA user_version");
    if (code == SQLITE_OK && version != 1)
        code = sy_sqlite_prepare(writer, SY_STATEMENT_COUNT);
    if (code == SQLITE_OK && sqlite->file.had_log)
        code = sy_sqlite_sync_log(writer->db);
    if (!sy_sqlite_check(sqlite, writer, code, error))
        return false;
    sy_sqlite_watch_log(sqlite);
    if (version == 1 && !sy_sqlite_transact(sqlite, migrate, NULL, error))
        return false;
    /* Any query brings the reader's idea of the tables up to date. */
    code = sy_sqlite_execute(sqlite->reader.db, "SELECT 1 FROM sqlite_master LIMIT 1");
    return is_read(
        sqlite, code == SQLITE_OK ? sy_sqlite_prepare(&sqlite->reader, SY_READER_STATEMENTS) : code,
        error);
}

/* Temporary tables stand in for those of an empty or older file, which must stay as it is. */
static int open_to_read(struct sy_sqlite_connection *reader, int64_t version)
{
    if (version != 1) {
        const int code = version == 0 ? sy_sqlite_create_tables(reader->db, "TEMP") : SQLITE_OK;
        return code == SQLITE_OK ? sy_sqlite_prepare(reader, SY_READER_STATEMENTS) : code;
    }
    int code = sy_sqlite_execute(reader->db, "PRAGMA temp_store = FILE; BEGIN");
    if (code == SQLITE_OK)
        code = fill_from_format_1(reader, "TEMP", "main.");
    return code == SQLITE_OK ? sy_sqlite_execute(reader->db, "COMMIT") : code;
}

static bool open_database(struct sy_sqlite *sqlite, bool is_read_only, bool sends,
                          steady_error **error)
{
    struct sy_journal_file *file = &sqlite->file;
    if (!sy_os_random(&sqlite->holder, sizeof sqlite->holder))
        return sy_journal_file_cannot(file, "open", errno, error);
    if ((sends && !sy_journal_file_lock(file, error)) ||
        !is_read(sqlite, connect_to(file->path, &sqlite->reader.db), error) ||
        !sy_journal_file_inspect(file, sqlite->reader.db, error))
        return false;
    const bool needs_lock = !is_read_only && !sends && file->header.version != SY_JOURNAL_VERSION &&
                            !sy_journal_file_is_locked_elsewhere(file);
    int64_t version = 0;
    if ((needs_lock && !sy_journal_file_lock(file, error)) || !verify(sqlite, &version, error))
        return false;
    if (is_read_only)
        return is_read(sqlite, open_to_read(&sqlite->reader, version), error);
    if ((version != SY_JOURNAL_VERSION && !sy_journal_file_lock(file, error)) ||
        !open_to_write(sqlite, version, error))
        return false;
    if (!sends)
        sy_journal_file_unlock(file);
    sy_journal_file_pin(file, true);
    return true;
}

static void disconnect(struct sy_sqlite *sqlite, bool keep_log)
{
    struct sy_sqlite_connection *connections[] = {&sqlite->reader, &sqlite->writer};
    sy_journal_file_pin(&sqlite->file, false);
    for (size_t i = 0; i < SY_COUNT(connections); i++) {
        for (size_t each = 0; each < SY_STATEMENT_COUNT; each++)
            sqlite3_finalize(connections[i]->statements[each]);
        keep_log_on_close(connections[i]->db, keep_log);
        sqlite3_close(connections[i]->db);
    }
    sy_journal_file_release(&sqlite->file);
    free(sqlite);
}

/* If all is well, this leaves the journal as one file. */
static void close_store(struct sy_store *store, bool is_well)
{
    struct sy_sqlite *sqlite = (struct sy_sqlite *)store;
    const bool has_log = sqlite->has_written || sqlite->file.had_log;
    int64_t application = 0;
    const bool may_tidy =
        is_well &&
        (!has_log ||
         (sqlite->writer.db && sy_sqlite_transact(sqlite, sy_sqlite_outdate_log, NULL, NULL))) &&
        sy_sqlite_ask(sqlite->reader.db, &application, 1, "PRAGMA application_id") == SQLITE_OK;
    disconnect(sqlite, !may_tidy || application != SY_JOURNAL_WHOLE);
}

struct sy_store *sy_sqlite_open(const char *path, unsigned flags, bool sends, steady_error **error)
{
    struct sy_sqlite *sqlite = calloc(1, sizeof *sqlite);
    if (!sqlite) {
        sy_fail_no_memory(error);
        return NULL;
    }
    const bool is_read_only = flags & STEADY_JOURNAL_READ_ONLY;
    if (!sy_journal_file_find(&sqlite->file, path, flags, error) ||
        !open_database(sqlite, is_read_only, sends && !is_read_only, error)) {
        disconnect(sqlite, sqlite->file.had_log);
        return NULL;
    }
    sqlite->store = (struct sy_store){
        .methods = &sy_sqlite_methods, .close = close_store, .name = sqlite->file.name};
    return &sqlite->store;
}
