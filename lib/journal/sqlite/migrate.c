/* From format 1, whose fingerprints rested on other guesses about secrets. */
#include "journal/entry.h"
#include "journal/sqlite/sqlite.h"
#include "journal/stored_request.h"

#include <jansson.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <zlib.h>

/* The columns of its calls, and then those of its requests. */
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
    CHECKSUM,
    REQUEST,
    REQUEST_CHECKSUM,
    TRUSTED_A_GATEWAY
};

/* Format 1 took a 408, and a 503 with a hint, for proof that a call had failed. */
#define TRUSTED_A_GATEWAY_SQL                                                      \
    "(recipe IS NULL AND status IN (408, 503)) OR EXISTS (SELECT 1 FROM %sruns u " \
    "WHERE u.call = number AND instr(report, '{\"outcome\":\"failed\"') = 1 AND "  \
    "(instr(report, '\"status\":408,\"sent\"') OR instr(report, '\"status\":503,\"sent\"')))"

static uLong add_blob(uLong sum, const struct sy_blob *blob, bool with_nul)
{
    return blob ? crc32_z(sum, (const Bytef *)blob->bytes, blob->length + with_nul) : sum;
}

static bool is_sound(sqlite3_stmt *row, const int64_t *integers, struct sy_blob *const *blobs)
{
    uLong sum = 0;
    for (size_t i = 0; i < INTEGER_COUNT; i++)
        for (int shift = 56; shift >= 0; shift -= 8)
            sum = crc32_z(sum, &(Bytef){(Bytef)((uint64_t)integers[i] >> (unsigned)shift)}, 1);
    sum = add_blob(add_blob(sum, blobs[SY_BLOB_ID], true), blobs[SY_BLOB_FINGERPRINT], false);
    return sqlite3_column_int64(row, CHECKSUM) ==
               (int64_t)add_blob(sum, blobs[SY_BLOB_KEY], true) &&
           sqlite3_column_int64(row, REQUEST_CHECKSUM) ==
               (int64_t)add_blob(0, blobs[SY_BLOB_REQUEST], false);
}

/* A damaged row stays one, and is refused when it is read. */
static int keep_damage(sqlite3 *db, int64_t number)
{
    return sy_sqlite_execute(db, "UPDATE calls SET checksum = 0 WHERE number = %lld",
                             (long long)number);
}

static int copy_runs(struct sy_sqlite_connection *connection, sqlite3_stmt *runs,
                     int64_t old_number, int64_t number)
{
    int code = SQLITE_OK;
    sqlite3_bind_int64(runs, 1, old_number);
    while (code == SQLITE_OK && sqlite3_step(runs) == SQLITE_ROW) {
        struct sy_blob *report = NULL;
        struct sy_blob *body = NULL;
        code =
            sy_sqlite_read_blob(runs, 1, &report) && sy_sqlite_read_blob(runs, 2, &body)
                ? sy_sqlite_put_run(connection, number, sqlite3_column_int64(runs, 0), report, body)
                : SQLITE_NOMEM;
        if (code == SQLITE_OK && sqlite3_column_int64(runs, 3) !=
                                     (int64_t)add_blob(add_blob(0, report, true), body, false))
            code = keep_damage(connection->db, number);
        sy_blob_release(report);
        sy_blob_release(body);
    }
    const int step_code = sqlite3_reset(runs);
    return code == SQLITE_OK ? step_code : code;
}

/* A rerun would send such a write again, as one that changed nothing. Any POST has a key, unless
 * it was told to go without. */
static bool is_falsely_failed(sqlite3_stmt *row, const struct sy_record *record)
{
    if (record->outcome != STEADY_FAILED || record->is_final ||
        !sqlite3_column_int(row, TRUSTED_A_GATEWAY))
        return false;
    steady_request *request = sy_rebuild(record, &(struct sy_service){0}, NULL);
    const bool is_write =
        request ? steady_request_is_write(request) : record->blobs[SY_BLOB_KEY] != NULL;
    steady_request_free(request);
    return is_write;
}

static int add_doubt(struct sy_sqlite_connection *connection, const struct sy_change *change)
{
    json_t *report = sy_entry_bare_report(
        &change->record, STEADY_STOP_UNSAFE,
        "it may have been applied: version 0.1.0 took its HTTP 408 or 503 for a failure, but a "
        "gateway sends those also after the work was done");
    char *text = steady_json_dump(report, NULL);
    struct sy_blob *blob = NULL;
    const int code =
        text && sy_blob_set_text(&blob, text)
            ? sy_sqlite_put_run(connection, change->stored.number, change->record.runs, blob, NULL)
            : SQLITE_NOMEM;
    sy_blob_release(blob);
    free(text);
    json_decref(report);
    return code;
}

static int copy_call(struct sy_sqlite_connection *connection, sqlite3_stmt *row, sqlite3_stmt *runs)
{
    int64_t old[INTEGER_COUNT];
    for (int i = 0; i < INTEGER_COUNT; i++)
        old[i] = sqlite3_column_int64(row, i);
    struct sy_change change = {
        .record = {.outcome = (steady_outcome)old[OUTCOME],
                   .is_finished = old[FINISHED],
                   .is_final = old[FINAL],
                   .is_acknowledged = old[ACKNOWLEDGED],
                   .key_is_generated = old[KEY_GENERATED],
                   .status = (int)old[STATUS],
                   .key_scope = old[KEY_SCOPE],
                   .runs = old[RUNS],
                   .created_ms = old[CREATED_MS],
                   .updated_ms = old[UPDATED_MS],
                   .first_sent = {old[SENT_MS], old[SENT_BOOT], old[SENT_UPTIME_MS]}}};
    struct sy_blob **blobs = change.record.blobs;
    const bool is_read = sy_sqlite_read_blob(row, ID, &blobs[SY_BLOB_ID]) &&
                         sy_sqlite_read_blob(row, KEY, &blobs[SY_BLOB_KEY]) &&
                         sy_sqlite_read_blob(row, FINGERPRINT, &blobs[SY_BLOB_FINGERPRINT]) &&
                         sy_sqlite_read_blob(row, REQUEST, &blobs[SY_BLOB_REQUEST]) &&
                         sy_blob_set_text(&blobs[SY_BLOB_QUEUE], "default");
    const bool was_sound = is_read && is_sound(row, old, blobs);
    sy_blob_replace(&blobs[SY_BLOB_FINGERPRINT], NULL);
    const bool is_in_doubt = was_sound && is_falsely_failed(row, &change.record);
    if (is_in_doubt) {
        change.record.outcome = STEADY_UNKNOWN;
        change.record.first_sent.wall_ms = change.record.created_ms;
        change.record.runs++;
    }
    int code = is_read && sy_record_fingerprint(&change.record, NULL)
                   ? sy_sqlite_put(connection, &change, 0, 0)
                   : SQLITE_NOMEM;
    if (code == SQLITE_OK && !was_sound)
        code = keep_damage(connection->db, change.stored.number);
    if (code == SQLITE_OK && is_in_doubt)
        code = add_doubt(connection, &change);
    sy_record_clear(&change.record);
    return code == SQLITE_OK ? copy_runs(connection, runs, old[NUMBER], change.stored.number)
                             : code;
}

static int prepare(sqlite3 *db, const char *format, const char *prefix, sqlite3_stmt **statement)
{
    char *sql = sqlite3_mprintf(format, prefix, prefix, prefix);
    const int code = sql ? sqlite3_prepare_v2(db, sql, -1, statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

int sy_sqlite_migrate(struct sy_sqlite_connection *connection, const char *prefix)
{
    sqlite3_stmt *calls = NULL;
    sqlite3_stmt *runs = NULL;
    int code = prepare(connection->db,
                       "SELECT c.*, recipe, r.seal, " TRUSTED_A_GATEWAY_SQL
                       " FROM %scalls c LEFT JOIN %srequests r "
                       "ON r.call = number ORDER BY number",
                       prefix, &calls);
    if (code == SQLITE_OK)
        code = prepare(connection->db, "SELECT run, report, body, seal FROM %sruns WHERE call = ?",
                       prefix, &runs);
    while (code == SQLITE_OK && sqlite3_step(calls) == SQLITE_ROW)
        code = copy_call(connection, calls, runs);
    sqlite3_finalize(runs);
    const int step_code = sqlite3_finalize(calls);
    return code == SQLITE_OK ? step_code : code;
}
