#include "table.h"

#include "../say.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <steady/journal.h>
#include <string.h>

/* The pages stay in memory until there are 8 MB of them. The body comes last, so that a scan of
 * the other columns does not read it. */
static const char schema[] =
    "PRAGMA page_size = 16384; PRAGMA cache_size = -8000; PRAGMA journal_mode = MEMORY; BEGIN;"
    "CREATE TABLE rows (line INTEGER PRIMARY KEY, is_write, origin, scope, id, key, typed_id,"
    "meta, head, body)";

enum statement {
    ADD,
    FLAWS,
    QUEUES,
    ONLY_QUEUE,
    ALL_ROWS,
    ID_ROW,
    QUEUE_ROWS,
    QUEUE_ROWS_BACKWARDS,
    REMOVE,
    STATEMENTS
};

#define IN_QUEUE "(origin, scope) = (SELECT origin, scope FROM rows WHERE line = ?)"

static const char *const texts[STATEMENTS] = {
    [ADD] = "INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    /* A server would answer the second row under one key with the first row's success. */
    [FLAWS] = "SELECT max(line), 'duplicate id: line ' || min(line) || ' has the same' FROM rows "
              "WHERE ?3 AND id NOT NULL GROUP BY id HAVING count(*) > 1 UNION ALL "
              "SELECT max(line), 'duplicate idempotency key: line ' || min(line) || "
              "' has the same' FROM rows NOT INDEXED WHERE key NOT NULL GROUP BY origin, key "
              "HAVING count(*) > 1 UNION ALL "
              "SELECT line, CASE WHEN id NOT NULL THEN '\"id\" is longer than ' || ?2 || ' bytes' "
              "ELSE 'a write needs a unique \"id\", by which the journal knows it when the batch "
              "is run again; --no-journal does without' END FROM rows "
              "WHERE ?1 AND coalesce(length(CAST(id AS BLOB)) > ?2, is_write) ORDER BY 1 LIMIT 10",
    [QUEUES] = "SELECT min(line), max(line), count(*) FROM rows GROUP BY origin, scope ORDER BY 1",
    [ONLY_QUEUE] = ("SELECT line, (SELECT max(line) FROM rows), (SELECT count(*) FROM rows) "
                    "FROM rows ORDER BY line LIMIT 1"),
    [ALL_ROWS] = "SELECT * FROM rows ORDER BY line",
    [ID_ROW] = "SELECT * FROM rows WHERE id = ?",
    [QUEUE_ROWS] = ("SELECT * FROM rows WHERE " IN_QUEUE " AND line >= ? ORDER BY line"),
    [QUEUE_ROWS_BACKWARDS] =
        ("SELECT * FROM rows WHERE " IN_QUEUE " AND line <= ? ORDER BY line DESC"),
    [REMOVE] = "DELETE FROM rows WHERE line = ?",
};

struct table {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENTS];
    sqlite3_stmt *selection;
    bool has_one_queue;
    bool has_repeated_id;
    bool has_failed;
};

static bool check(struct table *table, int code)
{
    if (!table->has_failed && code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        table->has_failed = !complain("cannot keep the rows in a temporary file in TMPDIR: %s",
                                      sqlite3_errstr(code));
    return !table->has_failed;
}

static int execute(struct table *table, const char *sql)
{
    return sqlite3_exec(table->db, sql, NULL, NULL, NULL);
}

/* NULL after trouble, which SQLite's functions refuse harmlessly. */
static sqlite3_stmt *prepared(struct table *table, enum statement which)
{
    sqlite3_stmt **statement = &table->statements[which];
    if (!*statement && !table->has_failed)
        check(table, sqlite3_prepare_v2(table->db, texts[which], -1, statement, NULL));
    return *statement;
}

static bool step(struct table *table, sqlite3_stmt *statement)
{
    const int code = table->has_failed ? SQLITE_DONE : sqlite3_step(statement);
    return check(table, code) && code == SQLITE_ROW;
}

struct table *table_new(void)
{
    struct table *table = calloc(1, sizeof *table);
    if (!table) {
        complain_no_memory();
        return NULL;
    }
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (check(table, sqlite3_open_v2("", &table->db, flags, NULL)) &&
        check(table, execute(table, schema)))
        return table;
    table_free(table);
    return NULL;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(table->statements[i]);
    sqlite3_close(table->db);
    free(table);
}

bool table_has_failed(const struct table *table)
{
    return table->has_failed;
}

bool table_add(struct table *table, const struct row *row)
{
    sqlite3_stmt *add = prepared(table, ADD);
    const char *const words[] = {row->origin,   row->scope, row->id,  row->key,
                                 row->typed_id, row->meta,  row->head};
    int column = 0;
    sqlite3_bind_int64(add, ++column, row->line);
    sqlite3_bind_int(add, ++column, row->is_write);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        sqlite3_bind_text(add, ++column, words[i], -1, SQLITE_STATIC);
    sqlite3_bind_blob64(add, ++column, row->body, row->body_length, SQLITE_STATIC);
    step(table, add);
    return check(table, sqlite3_reset(add));
}

/* Sorting once is much cheaper than keeping an index in order. */
bool table_index(struct table *table, bool has_one_queue)
{
    const int code = execute(table, "CREATE UNIQUE INDEX ids ON rows (id) WHERE id NOT NULL");
    table->has_repeated_id = code == SQLITE_CONSTRAINT;
    table->has_one_queue = has_one_queue;
    return (table->has_repeated_id || check(table, code)) &&
           (has_one_queue ||
            check(table, execute(table, "CREATE INDEX queues ON rows (origin, scope)")));
}

/* Without memory a column reads as NULL, which must not pass for a row that has no id. */
static const char *read_text(struct table *table, sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (!text)
        check(table, sqlite3_errcode(table->db));
    return text;
}

bool table_next_flaw(struct table *table, bool has_journal, int64_t *line, const char **cause)
{
    sqlite3_stmt *flaws = prepared(table, FLAWS);
    if (!sqlite3_stmt_busy(flaws)) {
        sqlite3_bind_int(flaws, 1, has_journal);
        sqlite3_bind_int(flaws, 2, STEADY_JOURNAL_ID_MAX);
        sqlite3_bind_int(flaws, 3, table->has_repeated_id);
    }
    if (!step(table, flaws))
        return false;
    *line = sqlite3_column_int64(flaws, 0);
    *cause = read_text(table, flaws, 1);
    return *cause != NULL;
}

bool table_next_queue(struct table *table, struct queue *queue)
{
    sqlite3_stmt *queues = prepared(table, table->has_one_queue ? ONLY_QUEUE : QUEUES);
    if (!step(table, queues))
        return false;
    *queue = (struct queue){sqlite3_column_int64(queues, 0), sqlite3_column_int64(queues, 1),
                            (size_t)sqlite3_column_int64(queues, 2)};
    return true;
}

static void select_rows(struct table *table, enum statement which)
{
    sqlite3_reset(table->selection);
    table->selection = prepared(table, which);
}

void table_select_all(struct table *table)
{
    select_rows(table, ALL_ROWS);
}

void table_select_id(struct table *table, const char *id)
{
    select_rows(table, ID_ROW);
    sqlite3_bind_text(table->selection, 1, id, -1, SQLITE_STATIC);
}

static void bind_queue(struct table *table, const struct queue *queue, int64_t from_line)
{
    sqlite3_bind_int64(table->selection, 1, queue->first_line);
    sqlite3_bind_int64(table->selection, 2, from_line);
}

void table_select_queue(struct table *table, const struct queue *queue, int64_t from_line)
{
    select_rows(table, QUEUE_ROWS);
    bind_queue(table, queue, from_line);
}

void table_select_queue_backwards(struct table *table, const struct queue *queue, int64_t from_line)
{
    select_rows(table, QUEUE_ROWS_BACKWARDS);
    bind_queue(table, queue, from_line);
}

bool table_next(struct table *table, struct row *row)
{
    sqlite3_stmt *rows = table->selection;
    if (!step(table, rows))
        return false;
    const char **const words[] = {&row->origin,   &row->scope, &row->id,  &row->key,
                                  &row->typed_id, &row->meta,  &row->head};
    int column = 0;
    row->line = sqlite3_column_int64(rows, column++);
    row->is_write = sqlite3_column_int(rows, column++);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        *words[i] = read_text(table, rows, column++);
    row->body = sqlite3_column_blob(rows, column);
    row->body_length = (size_t)sqlite3_column_bytes(rows, column);
    return check(table, row->body ? SQLITE_OK : sqlite3_errcode(table->db));
}

void table_remove(struct table *table, int64_t line)
{
    select_rows(table, REMOVE);
    sqlite3_bind_int64(table->selection, 1, line);
    step(table, table->selection);
}

steady_request *row_request(const struct row *row)
{
    steady_request *request = steady_request_from_json(row->head, strlen(row->head), NULL);
    if (row->body_length > 0)
        steady_request_set_body(request, NULL, row->body, row->body_length);
    return request;
}
