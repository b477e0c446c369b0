/* The tables, and reading and writing their rows. Each row carries a checksum, because SQLite
 * notices damage to its own structures but not to the values in them. */
#include "journal/digest.h"
#include "journal/sqlite/sqlite.h"

/* The columns of calls are a record's numbers and then its first blobs. A join adds the others. */
enum column {
    FIRST_BLOB = SY_NUMBER_COUNT,
    CHECKSUM = FIRST_BLOB + SY_BLOB_REQUEST,
    REPORT,
    BODY,
    RUN_CHECKSUM
};

_Static_assert(SY_FIELD_NUMBER == 6 && CHECKSUM == 27, "the statements count on these places");

int sy_sqlite_create_tables(sqlite3 *db, const char *kind)
{
    return sy_sqlite_execute(
        db,
        "CREATE %s TABLE calls (finished INT, final INT, acknowledged INT, holder INT, resolved "
        "INT,"
        " key_generated INT, number INTEGER PRIMARY KEY, revision INT, sender INT, outcome INT,"
        " status INT, key_scope INT, runs INT, attempts INT, rounds INT, retried_ms INT, due_ms "
        "INT,"
        " created_ms INT, updated_ms INT, sent_ms INT, sent_uptime_ms INT, sent_boot INT,"
        " id TEXT NOT NULL UNIQUE, queue TEXT, key TEXT, endpoint TEXT, fingerprint BLOB,"
        " checksum INT);"
        "CREATE INDEX due ON calls (queue, due_ms) WHERE NOT finished;"
        "CREATE %s TABLE requests (call INTEGER PRIMARY KEY, checksum INT, request BLOB);"
        "CREATE %s TABLE runs (call INT, run INT, checksum INT, report TEXT, body BLOB,"
        " UNIQUE (call, run));",
        kind, kind, kind);
}

#define SELECT_CALLS                                                    \
    "SELECT calls.*, report, body, runs.checksum FROM calls LEFT JOIN " \
    "runs ON call = number AND run = runs WHERE "

static const char *const statements[SY_STATEMENT_COUNT] = {
    [SY_SELECT_BY_ID] = SELECT_CALLS "id = ?",
    [SY_SELECT_AFTER] = SELECT_CALLS "number > ?1 AND (?3 IS NULL OR (+queue = ?3 AND NOT "
                                     "acknowledged AND due_ms <= ?4)) ORDER BY number LIMIT ?2",
    [SY_SELECT_DUE] = SELECT_CALLS "queue = ?3 AND NOT finished AND due_ms <= ?4 AND holder != ?1 "
                                   "ORDER BY due_ms LIMIT ?2",
    [SY_SELECT_NEXT_DUE] = "SELECT due_ms FROM calls WHERE queue = ?3 AND NOT finished AND "
                           "holder != ?1 ORDER BY due_ms LIMIT 1",
    [SY_SELECT_REQUEST] = "SELECT request, checksum FROM requests WHERE call = ?",
    [SY_INSERT_CALL] =
        "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?,"
        " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [SY_UPDATE_CALL] =
        "UPDATE calls SET finished = ?1, final = ?2, acknowledged = ?3, holder = ?4, resolved = ?5,"
        " key_generated = ?6, revision = ?8, sender = ?9, outcome = ?10, status = ?11,"
        " key_scope = ?12, runs = ?13, attempts = ?14, rounds = ?15, retried_ms = ?16, due_ms = "
        "?17,"
        " created_ms = ?18, updated_ms = ?19, sent_ms = ?20, sent_uptime_ms = ?21, sent_boot = ?22,"
        " queue = ?24, key = ?25, endpoint = ?26, fingerprint = ?27, checksum = ?28"
        " WHERE number = ?7 AND revision = ?29",
    [SY_PUT_REQUEST] = "INSERT OR REPLACE INTO requests VALUES (?, ?, ?)",
    [SY_PUT_RUN] = "INSERT INTO runs VALUES (?, ?, ?, ?, ?)",
    [SY_BEGIN] = "BEGIN IMMEDIATE",
    [SY_COMMIT] = "COMMIT",
};

int sy_sqlite_prepare(struct sy_sqlite_connection *connection, size_t count)
{
    int code = SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < count; i++)
        code = sqlite3_prepare_v3(connection->db, statements[i], -1, SQLITE_PREPARE_PERSISTENT,
                                  &connection->statements[i], NULL);
    return code;
}

static uint64_t add_blob(uint64_t sum, const struct sy_blob *blob)
{
    return blob ? sy_checksum(sum, blob->bytes, blob->length) : sum + 1;
}

static int64_t checksum_of_call(const int64_t numbers[SY_NUMBER_COUNT],
                                const struct sy_record *record)
{
    unsigned char portable[SY_NUMBER_COUNT][sizeof(int64_t)] = {{0}};
    for (size_t i = 0; i < SY_NUMBER_COUNT; i++)
        for (size_t byte = 0; i != SY_FIELD_NUMBER && byte < sizeof(int64_t); byte++)
            portable[i][byte] = (unsigned char)((uint64_t)numbers[i] >> (8 * byte));
    uint64_t sum = sy_checksum(0, portable, sizeof portable);
    for (size_t i = 0; i < SY_BLOB_REQUEST; i++)
        sum = add_blob(sum, record->blobs[i]);
    return (int64_t)sum;
}

static int64_t checksum_of_run(const struct sy_blob *report, const struct sy_blob *body)
{
    return report || body ? (int64_t)add_blob(add_blob(0, report), body) : 0;
}

bool sy_sqlite_read_blob(sqlite3_stmt *row, int column, struct sy_blob **blob)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return true;
    const void *bytes = sqlite3_column_blob(row, column);
    const size_t length = (size_t)sqlite3_column_bytes(row, column);
    *blob = bytes || length == 0 ? sy_blob_new(bytes, length) : NULL;
    return *blob != NULL;
}

static int read_record(const struct sy_sqlite *sqlite, sqlite3_stmt *row, struct sy_record *record)
{
    int64_t numbers[SY_NUMBER_COUNT];
    for (int i = 0; i < SY_NUMBER_COUNT; i++)
        numbers[i] = sqlite3_column_int64(row, i);
    struct sy_blob **blobs = record->blobs;
    bool is_read = sy_sqlite_read_blob(row, REPORT, &blobs[SY_BLOB_REPORT]) &&
                   sy_sqlite_read_blob(row, BODY, &blobs[SY_BLOB_BODY]);
    for (int i = 0; is_read && i < SY_BLOB_REQUEST; i++)
        is_read = sy_sqlite_read_blob(row, FIRST_BLOB + i, &blobs[i]);
    if (!is_read)
        return SQLITE_NOMEM;
    if (sqlite3_column_int64(row, CHECKSUM) != checksum_of_call(numbers, record) ||
        sqlite3_column_int64(row, RUN_CHECKSUM) !=
            checksum_of_run(blobs[SY_BLOB_REPORT], blobs[SY_BLOB_BODY]))
        return SQLITE_CORRUPT;
    sy_record_set_numbers(record, numbers);
    /* A lease lasts as long as its holder has the file locked. */
    record->is_leased = record->is_leased && (numbers[SY_FIELD_IS_LEASED] == sqlite->holder ||
                                              sy_journal_file_is_locked_elsewhere(&sqlite->file));
    record->due_in_ms -= record->due_in_ms != 0 ? sy_stamp_wall_ms() : 0;
    return SQLITE_OK;
}

/* Ends a query at once, since an open one keeps the log from being reused. */
static int end_query(sqlite3_stmt *query, int code)
{
    const int step_code = sqlite3_reset(query);
    return code == SQLITE_OK ? step_code : code;
}

static int read_request(struct sy_sqlite_connection *connection, struct sy_record *record)
{
    sqlite3_stmt *query = connection->statements[SY_SELECT_REQUEST];
    struct sy_blob **request = &record->blobs[SY_BLOB_REQUEST];
    sqlite3_bind_int64(query, 1, record->number);
    if (sqlite3_step(query) != SQLITE_ROW)
        return end_query(query, SQLITE_OK);
    if (!sy_sqlite_read_blob(query, 0, request))
        return end_query(query, SQLITE_NOMEM);
    const bool is_sound = sqlite3_column_int64(query, 1) == (int64_t)add_blob(0, *request);
    return end_query(query, is_sound ? SQLITE_OK : SQLITE_CORRUPT);
}

static int read_all(struct sy_sqlite *sqlite, struct sy_sqlite_connection *connection,
                    sqlite3_stmt *query, bool with_request, struct sy_buffer *list)
{
    int code = SQLITE_OK;
    while (code == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        struct sy_found found = {0};
        code = read_record(sqlite, query, &found.record);
        if (code == SQLITE_OK && (with_request || !found.record.blobs[SY_BLOB_FINGERPRINT]))
            code = read_request(connection, &found.record);
        if (code != SQLITE_OK)
            sy_record_clear(&found.record);
        else if (!sy_found_add(list, &found))
            code = SQLITE_NOMEM;
    }
    return end_query(query, code);
}

static sqlite3_stmt *bind_range(sqlite3_stmt *query, int64_t first, int64_t limit,
                                const char *queue)
{
    sqlite3_bind_int64(query, 1, first);
    sqlite3_bind_int64(query, 2, limit);
    sqlite3_bind_text(query, 3, queue, -1, SQLITE_STATIC);
    if (sqlite3_bind_parameter_count(query) > 3)
        sqlite3_bind_int64(query, 4, sy_stamp_wall_ms());
    return query;
}

int sy_sqlite_select(struct sy_sqlite *sqlite, struct sy_sqlite_connection *connection,
                     const struct sy_query *query, struct sy_buffer *found)
{
    sqlite3_stmt *select = connection->statements[query->id ? SY_SELECT_BY_ID : SY_SELECT_AFTER];
    if (query->id)
        sqlite3_bind_text(select, 1, query->id, -1, SQLITE_STATIC);
    else
        bind_range(select, query->after, query->limit, query->queue);
    return read_all(sqlite, connection, select, query->with_request, found);
}

/* With one sender, a claim need not change anything. */
int sy_sqlite_claim(struct sy_sqlite *sqlite, struct sy_claim *claim, struct sy_buffer *found)
{
    struct sy_sqlite_connection *writer = &sqlite->writer;
    sqlite3_stmt *due =
        bind_range(writer->statements[SY_SELECT_DUE], sqlite->holder, claim->limit, claim->queue);
    const int code = read_all(sqlite, writer, due, true, found);
    sqlite3_stmt *next =
        bind_range(writer->statements[SY_SELECT_NEXT_DUE], sqlite->holder, 1, claim->queue);
    claim->is_empty = sqlite3_step(next) != SQLITE_ROW;
    claim->next_due_in_ms =
        claim->is_empty ? SY_NEVER : sqlite3_column_int64(next, 0) - sy_stamp_wall_ms();
    return end_query(next, code);
}

static int bind_blob(sqlite3_stmt *put, int place, const struct sy_blob *blob, bool is_text)
{
    const char *bytes = sy_blob_text(blob);
    const size_t length = blob ? blob->length : 0;
    return is_text ? sqlite3_bind_text64(put, place, bytes, length, SQLITE_STATIC, SQLITE_UTF8)
                   : sqlite3_bind_blob64(put, place, bytes, length, SQLITE_STATIC);
}

int sy_sqlite_put_run(struct sy_sqlite_connection *connection, int64_t number, int64_t run,
                      const struct sy_blob *report, const struct sy_blob *body)
{
    sqlite3_stmt *put = connection->statements[SY_PUT_RUN];
    sqlite3_bind_int64(put, 1, number);
    sqlite3_bind_int64(put, 2, run);
    sqlite3_bind_int64(put, 3, checksum_of_run(report, body));
    bind_blob(put, 4, report, true);
    const int code = bind_blob(put, 5, body, false);
    return code == SQLITE_OK ? sy_sqlite_run(put) : code;
}

static int put_request(sqlite3_stmt *put, int64_t number, const struct sy_blob *request)
{
    sqlite3_bind_int64(put, 1, number);
    sqlite3_bind_int64(put, 2, (int64_t)add_blob(0, request));
    const int code = bind_blob(put, 3, request, false);
    return code == SQLITE_OK ? sy_sqlite_run(put) : code;
}

static int put_call(sqlite3_stmt *put, const struct sy_record *record, int64_t revision,
                    int64_t holder)
{
    int64_t numbers[SY_NUMBER_COUNT];
    sy_record_get_numbers(record, numbers);
    numbers[SY_FIELD_REVISION] = revision;
    numbers[SY_FIELD_IS_LEASED] = record->is_leased ? holder : 0;
    /* What is due now stays due, even if the date is set back. */
    numbers[SY_FIELD_DUE_MS] = record->due_in_ms > 0 ? sy_stamp_wall_ms() + record->due_in_ms : 0;
    for (int i = 0; i < SY_NUMBER_COUNT; i++)
        sqlite3_bind_int64(put, i + 1, numbers[i]);
    for (int i = 0; i < SY_BLOB_REQUEST; i++)
        bind_blob(put, FIRST_BLOB + i + 1, record->blobs[i], i != SY_BLOB_FINGERPRINT);
    sqlite3_bind_int64(put, CHECKSUM + 1, checksum_of_call(numbers, record));
    if (record->number != 0)
        sqlite3_bind_int64(put, CHECKSUM + 2, record->revision);
    return sy_sqlite_run(put);
}

int sy_sqlite_put(struct sy_sqlite_connection *connection, struct sy_change *change,
                  int64_t revision, int64_t holder)
{
    const struct sy_record *record = &change->record;
    int code = put_call(connection->statements[record->number ? SY_UPDATE_CALL : SY_INSERT_CALL],
                        record, revision, holder);
    change->was_written = code == SQLITE_OK && sqlite3_changes(connection->db) == 1;
    if (!change->was_written)
        return code;
    const int64_t number =
        record->number ? record->number : sqlite3_last_insert_rowid(connection->db);
    change->stored.number = number;
    if (record->blobs[SY_BLOB_REQUEST])
        code = put_request(connection->statements[SY_PUT_REQUEST], number,
                           record->blobs[SY_BLOB_REQUEST]);
    if (code == SQLITE_OK && record->blobs[SY_BLOB_REPORT])
        code = sy_sqlite_put_run(connection, number, record->runs, record->blobs[SY_BLOB_REPORT],
                                 record->blobs[SY_BLOB_BODY]);
    return code;
}
