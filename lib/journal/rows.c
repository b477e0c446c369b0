/* The tables, and reading and writing their rows. Each row carries a checksum, its seal, because
 * SQLite notices damage to its own structures but not to the values in them. */
#include "store.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const char sy_store_schema[] =
    "CREATE TABLE calls (number INTEGER PRIMARY KEY, outcome INT, finished INT, final INT,"
    " acknowledged INT, status INT, runs INT, key_generated INT, key_scope INT, sent_ms INT,"
    " sent_boot INT, sent_uptime_ms INT, created_ms INT, updated_ms INT,"
    " id TEXT NOT NULL UNIQUE, fingerprint BLOB, key TEXT, seal INT);"
    "CREATE TABLE requests (call INTEGER PRIMARY KEY, recipe BLOB, seal INT);"
    "CREATE TABLE runs (call INT, run INT, report TEXT, body BLOB, seal INT, UNIQUE (call, run));";

/* The columns of calls, and then those that the join adds. */
enum column {
    NUMBER,
    OUTCOME,
    FINISHED,
    FINAL,
    ACKNOWLEDGED,
    STATUS,
    RUNS,
    KEY_GENERATED,
    KEY_SCOPE,
    SENT_MS,
    SENT_BOOT,
    SENT_UPTIME_MS,
    CREATED_MS,
    UPDATED_MS,
    INTEGER_COUNT,
    ID = INTEGER_COUNT,
    FINGERPRINT,
    KEY,
    SEAL,
    REPORT,
    BODY,
    RUN_SEAL
};

_Static_assert(STEADY_SUCCEEDED == 0 && STEADY_FAILED == 1 && STEADY_UNKNOWN == 2,
               "outcomes are stored by number");

#define SELECT_CALLS                                                \
    "SELECT calls.*, report, body, runs.seal FROM calls LEFT JOIN " \
    "runs ON call = number AND run = runs WHERE "

const char *const sy_store_sql[SY_STATEMENT_COUNT] = {
    [SY_SELECT_BY_ID] = SELECT_CALLS "id = ?",
    [SY_SELECT_NEXT] = SELECT_CALLS "number > ? AND NOT (acknowledged AND ?) ORDER BY number",
    [SY_SELECT_REQUEST] = "SELECT recipe, seal FROM requests WHERE call = ?",
    [SY_SELECT_REPORTS] = "SELECT report FROM runs WHERE call = ? AND run <= ? ORDER BY run",
    [SY_PUT_CALL] =
        "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (number) DO UPDATE SET outcome = ?2, finished = ?3, final = ?4,"
        " acknowledged = ?5, status = ?6, runs = ?7, key_generated = ?8, key_scope = ?9,"
        " sent_ms = ?10, sent_boot = ?11, sent_uptime_ms = ?12, updated_ms = ?14, key = ?17,"
        " seal = ?18",
    [SY_PUT_REQUEST] = "INSERT OR REPLACE INTO requests VALUES (?, ?, ?)",
    [SY_PUT_RUN] = "INSERT INTO runs VALUES (?, ?, ?, ?, ?)",
    [SY_BEGIN] = "BEGIN IMMEDIATE",
    [SY_COMMIT] = "COMMIT",
};

static int64_t seal(int64_t so_far, const void *bytes, size_t length)
{
    return bytes ? (int64_t)crc32_z((uLong)so_far, bytes, length) : so_far;
}

static int64_t seal_text(int64_t so_far, const char *text)
{
    return seal(so_far, text, text ? strlen(text) + 1 : 0);
}

static int64_t seal_call(const int64_t integers[INTEGER_COUNT], const struct sy_record *record)
{
    uint64_t portable[INTEGER_COUNT];
    for (size_t i = 0; i < INTEGER_COUNT; i++)
        portable[i] = htobe64((uint64_t)integers[i]);
    const int64_t sum = seal_text(seal(0, portable, sizeof portable), record->id);
    return seal_text(seal(sum, record->fingerprint, sizeof record->fingerprint), record->key);
}

static int64_t seal_run(const struct sy_run *run)
{
    return seal(seal_text(0, run->report), run->body, run->body_length);
}

/* Copies a column and adds a NUL, leaving *copy alone for NULL. False without memory. */
static bool copy_column(sqlite3_stmt *row, int column, char **copy, size_t *length)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return true;
    const void *bytes = sqlite3_column_blob(row, column);
    const size_t size = (size_t)sqlite3_column_bytes(row, column);
    *copy = bytes || size == 0 ? calloc(1, size + 1) : NULL;
    if (*copy && bytes)
        memcpy(*copy, bytes, size);
    if (length)
        *length = size;
    return *copy != NULL;
}

static int read_entry(sqlite3_stmt *row, steady_entry *entry)
{
    int64_t integers[INTEGER_COUNT];
    for (int i = 0; i < INTEGER_COUNT; i++)
        integers[i] = sqlite3_column_int64(row, i);
    struct sy_record *record = &entry->record;
    *record = (struct sy_record){
        .number = integers[NUMBER],
        .outcome = (steady_outcome)integers[OUTCOME],
        .is_finished = integers[FINISHED],
        .is_final = integers[FINAL],
        .is_acknowledged = integers[ACKNOWLEDGED],
        .status = (int)integers[STATUS],
        .runs = integers[RUNS],
        .key_is_generated = integers[KEY_GENERATED],
        .key_scope = integers[KEY_SCOPE],
        .first_sent = {integers[SENT_MS], integers[SENT_BOOT], integers[SENT_UPTIME_MS]},
        .created_ms = integers[CREATED_MS],
        .updated_ms = integers[UPDATED_MS],
    };
    const void *fingerprint = sqlite3_column_blob(row, FINGERPRINT);
    if (fingerprint && sqlite3_column_bytes(row, FINGERPRINT) == sizeof record->fingerprint)
        memcpy(record->fingerprint, fingerprint, sizeof record->fingerprint);
    if (!copy_column(row, ID, &record->id, NULL) || !copy_column(row, KEY, &record->key, NULL) ||
        !copy_column(row, REPORT, &entry->run.report, NULL) ||
        !copy_column(row, BODY, &entry->run.body, &entry->run.body_length))
        return SQLITE_NOMEM;
    const bool is_sealed = sqlite3_column_int64(row, SEAL) == seal_call(integers, record) &&
                           sqlite3_column_int64(row, RUN_SEAL) == seal_run(&entry->run);
    return is_sealed ? SQLITE_OK : SQLITE_CORRUPT;
}

/* Ends a query at once, since an open one keeps the log from being reused. */
static bool end_query(struct sy_store *store, sqlite3_stmt *query, int code, steady_error **error)
{
    const int step_code = sqlite3_reset(query);
    return sy_store_check_read(store, code == SQLITE_OK ? step_code : code, error);
}

static bool load_entry(struct sy_store *store, sqlite3_stmt *query, steady_entry *entry,
                       steady_error **error)
{
    const int code = sqlite3_step(query) == SQLITE_ROW ? read_entry(query, entry) : SQLITE_OK;
    return end_query(store, query, code, error);
}

bool sy_store_load(struct sy_store *store, const char *id, steady_entry *entry,
                   steady_error **error)
{
    sqlite3_stmt *query = store->statements[SY_SELECT_BY_ID];
    sqlite3_bind_text(query, 1, id, -1, SQLITE_STATIC);
    return load_entry(store, query, entry, error);
}

bool sy_store_load_next(struct sy_store *store, int64_t after, bool skip_acknowledged,
                        steady_entry *entry, steady_error **error)
{
    sqlite3_stmt *query = store->statements[SY_SELECT_NEXT];
    sqlite3_bind_int64(query, 1, after);
    sqlite3_bind_int(query, 2, skip_acknowledged);
    return load_entry(store, query, entry, error);
}

bool sy_store_load_recipe(struct sy_store *store, int64_t number, char **recipe, size_t *length,
                          steady_error **error)
{
    sqlite3_stmt *query = store->statements[SY_SELECT_REQUEST];
    sqlite3_bind_int64(query, 1, number);
    int code = SQLITE_OK;
    *recipe = NULL;
    *length = 0;
    if (sqlite3_step(query) == SQLITE_ROW) {
        if (!copy_column(query, 0, recipe, length))
            code = SQLITE_NOMEM;
        else if (sqlite3_column_int64(query, 1) != seal(0, *recipe, *length))
            code = SQLITE_CORRUPT;
    }
    if (end_query(store, query, code, error))
        return true;
    free(*recipe);
    *recipe = NULL;
    return false;
}

bool sy_store_load_reports(struct sy_store *store, int64_t number, int64_t count, json_t *reports,
                           steady_error **error)
{
    sqlite3_stmt *query = store->statements[SY_SELECT_REPORTS];
    sqlite3_bind_int64(query, 1, number);
    sqlite3_bind_int64(query, 2, count);
    int code = SQLITE_OK;
    while (code == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(query, 0);
        if (json_array_append_new(reports, json_loads(text, JSON_ALLOW_NUL, NULL)) != 0)
            code = SQLITE_NOMEM;
    }
    return end_query(store, query, code, error);
}

static int put_call(sqlite3_stmt *put, const struct sy_record *record)
{
    const int64_t integers[INTEGER_COUNT] = {
        [NUMBER] = record->number,
        [OUTCOME] = record->outcome,
        [FINISHED] = record->is_finished,
        [FINAL] = record->is_final,
        [ACKNOWLEDGED] = record->is_acknowledged,
        [STATUS] = record->status,
        [RUNS] = record->runs,
        [KEY_GENERATED] = record->key_is_generated,
        [KEY_SCOPE] = record->key_scope,
        [SENT_MS] = record->first_sent.wall_ms,
        [SENT_BOOT] = record->first_sent.boot,
        [SENT_UPTIME_MS] = record->first_sent.uptime_ms,
        [CREATED_MS] = record->created_ms,
        [UPDATED_MS] = record->updated_ms,
    };
    for (int i = 0; i < INTEGER_COUNT; i++)
        sqlite3_bind_int64(put, i + 1, integers[i]);
    sqlite3_bind_text(put, ID + 1, record->id, -1, SQLITE_STATIC);
    sqlite3_bind_blob(put, FINGERPRINT + 1, record->fingerprint, sizeof(uuid_t), SQLITE_STATIC);
    sqlite3_bind_text(put, KEY + 1, record->key, -1, SQLITE_STATIC);
    sqlite3_bind_int64(put, SEAL + 1, seal_call(integers, record));
    return sy_store_run(put);
}

static int put_request(sqlite3_stmt *put, const struct sy_change *change)
{
    sqlite3_bind_int64(put, 1, change->record.number);
    sqlite3_bind_int64(put, 3, seal(0, change->recipe, change->recipe_length));
    const int code =
        sqlite3_bind_blob64(put, 2, change->recipe, change->recipe_length, SQLITE_STATIC);
    return code == SQLITE_OK ? sy_store_run(put) : code;
}

static int put_run(sqlite3_stmt *put, const struct sy_record *record, const struct sy_run *run)
{
    sqlite3_bind_int64(put, 1, record->number);
    sqlite3_bind_int64(put, 2, record->runs);
    sqlite3_bind_text(put, 3, run->report, -1, SQLITE_STATIC);
    sqlite3_bind_int64(put, 5, seal_run(run));
    const int code = sqlite3_bind_blob64(put, 4, run->body, run->body_length, SQLITE_STATIC);
    return code == SQLITE_OK ? sy_store_run(put) : code;
}

static int put_changes(struct sy_store *store, void *changes)
{
    int code = SQLITE_OK;
    for (const struct sy_change *each = changes; each && code == SQLITE_OK; each = each->next) {
        code = put_call(store->statements[SY_PUT_CALL], &each->record);
        if (code == SQLITE_OK && each->recipe)
            code = put_request(store->statements[SY_PUT_REQUEST], each);
        if (code == SQLITE_OK && each->run)
            code = put_run(store->statements[SY_PUT_RUN], &each->record, each->run);
    }
    return code;
}

bool sy_store_commit(struct sy_store *store, struct sy_change *changes, steady_error **error)
{
    return sy_store_transact(store, put_changes, changes, error);
}

struct pruning {
    int64_t until_ms;
    size_t count;
};

static int delete_settled(sqlite3 *db, const char *table, int64_t until_ms)
{
    char *sql = sqlite3_mprintf("DELETE FROM %s WHERE (SELECT final AND acknowledged AND "
                                "updated_ms <= %lld FROM calls WHERE number = call)",
                                table, (long long)until_ms);
    const int code = sql ? sqlite3_exec(db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

static int delete_details(struct sy_store *store, void *user)
{
    struct pruning *pruning = user;
    int code = delete_settled(store->writer, "runs", pruning->until_ms);
    if (code == SQLITE_OK)
        code = delete_settled(store->writer, "requests", pruning->until_ms);
    if (code != SQLITE_OK)
        return code;
    pruning->count = (size_t)sqlite3_changes(store->writer);
    return sqlite3_exec(store->writer, "PRAGMA incremental_vacuum", NULL, NULL, NULL);
}

bool sy_store_prune(struct sy_store *store, int64_t until_ms, size_t *count, steady_error **error)
{
    struct pruning pruning = {.until_ms = until_ms};
    const bool is_done = sy_store_transact(store, delete_details, &pruning, error);
    *count = is_done ? pruning.count : 0;
    return is_done;
}
