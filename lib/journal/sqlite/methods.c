/* The store's methods. */
#include "journal/sqlite/sqlite.h"

#include <unistd.h>

static int answer(struct sy_sqlite *sqlite, struct sy_change *change)
{
    const struct sy_query query = {.id = sy_record_text(&change->record, SY_BLOB_ID),
                                   .with_request = true};
    struct sy_buffer found = {0};
    const int code = sy_sqlite_select(sqlite, &sqlite->writer, &query, &found);
    if (sy_found_count(&found) > 0)
        change->stored = sy_record_take(&sy_found_at(&found, 0)->record);
    sy_found_free(&found);
    return code;
}

static int put_changes(struct sy_sqlite *sqlite, void *user)
{
    struct sy_batch *batch = user;
    int code = SQLITE_OK;
    SY_LIST_EACH(link, &batch->changes) {
        struct sy_change *change = (struct sy_change *)link;
        if (code == SQLITE_OK && change->writes)
            code = sy_sqlite_put(&sqlite->writer, change, batch->token, sqlite->holder);
        if (code == SQLITE_OK && !change->was_written)
            code = answer(sqlite, change);
    }
    return code;
}

static enum sy_store_status commit(struct sy_store *store, struct sy_batch *batch,
                                   steady_error **error)
{
    struct sy_sqlite *sqlite = (struct sy_sqlite *)store;
    if (!sy_list_is_empty(&batch->changes) &&
        !sy_sqlite_transact(sqlite, put_changes, batch, error))
        return SY_STORE_BROKEN;
    int code = SQLITE_OK;
    if (batch->query.limit > 0)
        code = sy_sqlite_select(sqlite, &sqlite->writer, &batch->query, &batch->found);
    else if (batch->claim.limit > 0)
        code = sy_sqlite_claim(sqlite, &batch->claim, &batch->found);
    return sy_sqlite_check(sqlite, &sqlite->writer, code, error) ? SY_STORE_DONE : SY_STORE_BROKEN;
}

static bool select_records(struct sy_store *store, const struct sy_query *query,
                           struct sy_buffer *found, steady_error **error)
{
    struct sy_sqlite *sqlite = (struct sy_sqlite *)store;
    return sy_sqlite_check(sqlite, &sqlite->reader,
                           sy_sqlite_select(sqlite, &sqlite->reader, query, found), error);
}

static int append_report(void *reports, int count, char **values, char **names)
{
    (void)count;
    (void)names;
    sy_buffer_printf(reports, "%s,", values[0] ? values[0] : "null");
    return 0;
}

static bool select_reports(struct sy_store *store, int64_t number, int64_t runs,
                           struct sy_buffer *reports, steady_error **error)
{
    struct sy_sqlite *sqlite = (struct sy_sqlite *)store;
    char sql[128];
    sqlite3_snprintf(sizeof sql, sql,
                     "SELECT report FROM runs WHERE call = %lld AND run <= %lld ORDER BY run",
                     (long long)number, (long long)runs);
    return sy_sqlite_check(sqlite, &sqlite->reader,
                           sqlite3_exec(sqlite->reader.db, sql, append_report, reports, NULL),
                           error);
}

static bool measure(struct sy_store *store, const char *queue, struct sy_depth *depth,
                    steady_error **error)
{
    struct sy_sqlite *sqlite = (struct sy_sqlite *)store;
    int64_t numbers[5] = {0};
    const int code = sy_sqlite_ask(
        sqlite->reader.db, numbers, SY_COUNT(numbers),
        "SELECT sum(NOT finished), sum(due), max(due * (now - max(due_ms, updated_ms))),"
        " sum(finished AND outcome = 1), sum(finished AND outcome = 2) FROM (SELECT *, NOT finished"
        " AND due_ms <= now AND holder != %lld AS due FROM calls, (SELECT %lld AS now)"
        " WHERE queue = %Q AND NOT final)",
        (long long)sqlite->holder, (long long)sy_stamp_wall_ms(), queue);
    *depth = (struct sy_depth){numbers[0], numbers[1], numbers[2], {0, numbers[3], numbers[4]}};
    return sy_sqlite_check(sqlite, &sqlite->reader, code, error);
}

struct pruning {
    int64_t until_ms;
    size_t count;
};

static int delete_details(struct sy_sqlite *sqlite, void *user)
{
    static const char *const tables[] = {"runs", "requests"};
    struct pruning *pruning = user;
    int code = SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < SY_COUNT(tables); i++)
        code = sy_sqlite_execute(sqlite->writer.db,
                                 "DELETE FROM %s WHERE (SELECT final AND acknowledged AND "
                                 "updated_ms <= %lld FROM calls WHERE number = call)",
                                 tables[i], (long long)pruning->until_ms);
    pruning->count = (size_t)sqlite3_changes(sqlite->writer.db);
    return code == SQLITE_OK ? sy_sqlite_execute(sqlite->writer.db, "PRAGMA incremental_vacuum")
                             : code;
}

static bool prune(struct sy_store *store, int64_t age_ms, size_t *count, steady_error **error)
{
    struct pruning pruning = {.until_ms = sy_stamp_wall_ms() - age_ms};
    const bool is_done =
        sy_sqlite_transact((struct sy_sqlite *)store, delete_details, &pruning, error);
    *count = is_done ? pruning.count : 0;
    return is_done;
}

static void disown(struct sy_store *store)
{
    const int fd = ((struct sy_sqlite *)store)->file.lock_fd;
    if (fd >= 0)
        close(fd);
}

const struct sy_store_methods sy_sqlite_methods = {.commit = commit,
                                                   .select = select_records,
                                                   .select_reports = select_reports,
                                                   .measure = measure,
                                                   .prune = prune,
                                                   .disown = disown};
