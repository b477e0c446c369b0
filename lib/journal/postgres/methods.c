/* The store's methods, each a call of the schema's functions. */
#include "base/text.h"
#include "journal/postgres/postgres.h"

#include <poll.h>
#include <stdlib.h>
#include <steady/json.h>
#include <string.h>

enum {
    LOCKED_PAUSE_MS = 10,
    FROM_THE_FRONT_EVERY_MS = 1000,
    PRUNED_AT_ONCE = 10000
};

/* The first column says which part of the answer a row is. */
#define PUT "SELECT 0, * FROM steady.put($1, $2, $3)"
static const char put_sql[] = PUT;
static const char put_and_select_sql[] =
    PUT " UNION ALL SELECT 1, * FROM steady.select_records($4, $5, $6, $7, $8)";
static const char put_and_claim_sql[] = PUT
    " UNION ALL SELECT 1, * FROM steady.claim($4, $5, $6, $3, $7, $8, $9, $10, $11, $12, $13, $14)";

static void add_query(struct sy_parameters *parameters, const struct sy_query *query)
{
    sy_parameters_add_text(parameters, query->id);
    sy_parameters_add_bigint(parameters, query->after);
    sy_parameters_add_bigint(parameters, query->limit);
    sy_parameters_add_text(parameters, query->queue);
    sy_parameters_add_flag(parameters, query->with_request);
}

static void add_claim(struct sy_postgres *postgres, struct sy_parameters *parameters,
                      const struct sy_batch *batch, int64_t now_ms)
{
    const struct sy_claim *claim = &batch->claim;
    if (!postgres->last_report || now_ms - postgres->last_start_ms >= FROM_THE_FRONT_EVERY_MS) {
        sy_blob_replace(&postgres->last_report, NULL);
        postgres->last_start_ms = now_ms;
    }
    sy_parameters_add_text(parameters, claim->queue);
    sy_parameters_add_bigint(parameters, claim->limit);
    sy_parameters_add_bigint(parameters, batch->claim_token);
    sy_parameters_add_bigint(parameters, claim->key_scope);
    sy_parameters_add_text(parameters, claim->endpoint);
    sy_parameters_add_real(parameters, claim->rate_per_s);
    sy_parameters_add_bigint(parameters, claim->extra_attempts);
    sy_parameters_add_bigint(parameters, claim->hold_ms);
    sy_parameters_add_flag(parameters, claim->asks_if_empty);
    sy_parameters_add_flag(parameters, batch->is_repeat);
    sy_parameters_add_text(parameters, sy_blob_text(postgres->last_report));
}

static void take_claim_report(struct sy_postgres *postgres, struct sy_claim *claim,
                              struct sy_blob *text)
{
    const steady_json report = steady_json_read(text->bytes, text->length, NULL);
    const steady_json next = steady_json_member(report, "next_due_in_ms");
    claim->next_due_in_ms =
        next.type == STEADY_JSON_NUMBER ? strtoll(next.start, NULL, 10) : SY_NEVER;
    claim->is_empty = steady_json_member(report, "is_empty").type == STEADY_JSON_TRUE;
    const bool goes_on = steady_json_member(report, "after_number").type == STEADY_JSON_NUMBER;
    sy_blob_replace(&postgres->last_report, goes_on ? sy_blob_retain(text) : NULL);
}

/* A change that gets no row was written. So was one that has this batch's revision already. */
static struct sy_link *take_answer(struct sy_batch *batch, struct sy_link *link,
                                   struct sy_record *stored, bool *met_lock)
{
    for (; link != &batch->changes; link = link->next) {
        struct sy_change *change = (struct sy_change *)link;
        if (!sy_blob_equals(change->record.blobs[SY_BLOB_ID], sy_record_text(stored, SY_BLOB_ID)))
            continue;
        change->was_written = change->writes && stored->revision == batch->token;
        *met_lock |= change->writes && stored->revision == change->record.revision;
        change->stored = sy_record_take(stored);
        return link->next;
    }
    return link;
}

static bool take_answers(struct sy_postgres *postgres, struct sy_batch *batch,
                         const PGresult *result, int64_t asked_ms)
{
    const struct sy_libpq *pq = &postgres->pq;
    SY_LIST_EACH(link, &batch->changes)
        ((struct sy_change *)link)->was_written = ((struct sy_change *)link)->writes;
    struct sy_link *link = batch->changes.next;
    bool met_lock = false;
    bool is_read = true;
    for (int row = 0; is_read && row < pq->PQntuples(result); row++) {
        struct sy_found found = {.is_marked = batch->claim.limit > 0};
        is_read = sy_postgres_read_record(pq, result, row, asked_ms, &found);
        if (is_read && sy_postgres_number(pq, result, row, 0) == 0)
            link = take_answer(batch, link, &found.record, &met_lock);
        else if (is_read && !found.record.blobs[SY_BLOB_ID])
            take_claim_report(postgres, &batch->claim, found.record.blobs[SY_BLOB_REPORT]);
        else if (is_read)
            is_read = sy_found_add(&batch->found, &found);
        sy_record_clear(&found.record);
    }
    if (met_lock)
        (void)poll(NULL, 0, LOCKED_PAUSE_MS);
    return is_read;
}

/* A notification only shortens a worker's wait, so it does no harm that a pooler drops it. */
static enum sy_store_status listen_for_calls(struct sy_postgres *postgres, const char *queue,
                                             steady_error **error)
{
    if (!sy_blob_equals(postgres->queue, queue))
        sy_blob_set_text(&postgres->queue, queue);
    if (postgres->writer.listens)
        return SY_STORE_DONE;
    PGresult *result = NULL;
    const enum sy_store_status status =
        sy_postgres_run(postgres, &postgres->writer, "LISTEN steady_due",
                        &(struct sy_parameters){0}, &result, error);
    postgres->pq.PQclear(result);
    postgres->writer.listens = status == SY_STORE_DONE;
    return status;
}

static enum sy_store_status commit(struct sy_store *store, struct sy_batch *batch,
                                   steady_error **error)
{
    struct sy_postgres *postgres = (struct sy_postgres *)store;
    struct sy_postgres_connection *writer = &postgres->writer;
    enum sy_store_status status = sy_postgres_connect(postgres, writer, error);
    if (status == SY_STORE_DONE && batch->claim.limit > 0)
        status = listen_for_calls(postgres, batch->claim.queue, error);
    if (status != SY_STORE_DONE)
        return status;

    struct sy_buffer array = {0};
    bool has_memory = sy_postgres_write_changes(&array, &batch->changes, writer->record_type);
    const int64_t asked_ms = sy_stamp_uptime_ms();
    struct sy_parameters parameters = {0};
    sy_parameters_add_bytes(&parameters, array.bytes, array.length);
    sy_parameters_add_bigint(&parameters, batch->token);
    sy_parameters_add_bigint(&parameters, batch->lease_ms);
    const char *sql = put_sql;
    if (batch->claim.limit > 0) {
        sql = put_and_claim_sql;
        add_claim(postgres, &parameters, batch, asked_ms);
    } else if (batch->query.limit > 0) {
        sql = put_and_select_sql;
        add_query(&parameters, &batch->query);
    }
    PGresult *result = NULL;
    if (has_memory)
        status = sy_postgres_run(postgres, writer, sql, &parameters, &result, error);
    batch->is_repeat = true;
    sy_buffer_free(&array);
    has_memory = has_memory && (!result || take_answers(postgres, batch, result, asked_ms));
    postgres->pq.PQclear(result);
    return has_memory || sy_fail_no_memory(error) ? status : SY_STORE_BROKEN;
}

static int news_fd(struct sy_store *store)
{
    const struct sy_postgres *postgres = (struct sy_postgres *)store;
    return postgres->writer.listens ? postgres->pq.PQsocket(postgres->writer.conn) : -1;
}

static bool take_news(struct sy_store *store)
{
    struct sy_postgres *postgres = (struct sy_postgres *)store;
    const struct sy_libpq *pq = &postgres->pq;
    if (!postgres->writer.listens)
        return false;
    if (!pq->PQconsumeInput(postgres->writer.conn)) {
        sy_postgres_disconnect(postgres, &postgres->writer);
        return true;
    }
    bool has_news = false;
    for (PGnotify *news = NULL; (news = pq->PQnotifies(postgres->writer.conn)); pq->PQfreemem(news))
        has_news |= sy_blob_equals(postgres->queue, news->extra);
    return has_news;
}

/* NULL on failure. A connection that has lain idle may be dead, so it gets a successor. */
static PGresult *ask(struct sy_postgres *postgres, const char *sql,
                     const struct sy_parameters *parameters, steady_error **error)
{
    PGresult *result = NULL;
    if (postgres->reader.conn)
        sy_postgres_run(postgres, &postgres->reader, sql, parameters, &result, NULL);
    if (!result && sy_postgres_connect(postgres, &postgres->reader, error) == SY_STORE_DONE)
        sy_postgres_run(postgres, &postgres->reader, sql, parameters, &result, error);
    return result;
}

static bool select_records(struct sy_store *store, const struct sy_query *query,
                           struct sy_buffer *list, steady_error **error)
{
    struct sy_postgres *postgres = (struct sy_postgres *)store;
    struct sy_parameters parameters = {0};
    add_query(&parameters, query);
    const int64_t asked_ms = sy_stamp_uptime_ms();
    PGresult *result = ask(postgres, "SELECT * FROM steady.select_records($1, $2, $3, $4, $5)",
                           &parameters, error);
    bool is_read = result != NULL;
    for (int row = 0; is_read && row < postgres->pq.PQntuples(result); row++) {
        struct sy_found found = {0};
        is_read = (sy_postgres_read_record(&postgres->pq, result, row, asked_ms, &found) &&
                   sy_found_add(list, &found)) ||
                  sy_fail_no_memory(error);
        sy_record_clear(&found.record);
    }
    postgres->pq.PQclear(result);
    return is_read;
}

static bool select_reports(struct sy_store *store, int64_t number, int64_t runs,
                           struct sy_buffer *reports, steady_error **error)
{
    struct sy_postgres *postgres = (struct sy_postgres *)store;
    struct sy_parameters parameters = {0};
    sy_parameters_add_bigint(&parameters, number);
    sy_parameters_add_bigint(&parameters, runs);
    PGresult *result = ask(postgres, "SELECT steady.select_reports($1, $2)", &parameters, error);
    if (!result)
        return false;
    sy_buffer_append_text(reports, postgres->pq.PQgetvalue(result, 0, 0));
    postgres->pq.PQclear(result);
    return true;
}

static bool measure(struct sy_store *store, const char *queue, struct sy_depth *depth,
                    steady_error **error)
{
    struct sy_postgres *postgres = (struct sy_postgres *)store;
    struct sy_parameters parameters = {0};
    sy_parameters_add_text(&parameters, queue);
    PGresult *result = ask(postgres, "SELECT * FROM steady.measure($1)", &parameters, error);
    if (!result)
        return false;
    int64_t *const columns[] = {&depth->pending, &depth->due, &depth->oldest_due_ms,
                                &depth->dead_letters[STEADY_FAILED],
                                &depth->dead_letters[STEADY_UNKNOWN]};
    for (size_t i = 0; i < SY_COUNT(columns); i++)
        *columns[i] = sy_postgres_number(&postgres->pq, result, 0, (int)i);
    postgres->pq.PQclear(result);
    return true;
}

static bool prune(struct sy_store *store, int64_t age_ms, size_t *count, steady_error **error)
{
    struct sy_postgres *postgres = (struct sy_postgres *)store;
    struct sy_parameters parameters = {0};
    sy_parameters_add_bigint(&parameters, age_ms);
    sy_parameters_add_bigint(&parameters, PRUNED_AT_ONCE);
    for (int64_t pruned = PRUNED_AT_ONCE; pruned == PRUNED_AT_ONCE; *count += (size_t)pruned) {
        PGresult *result =
            ask(postgres, "SELECT steady.prune($1::bigint * interval '1 ms', $2::bigint::integer)",
                &parameters, error);
        if (!result)
            return false;
        pruned = sy_postgres_number(&postgres->pq, result, 0, 0);
        postgres->pq.PQclear(result);
    }
    return true;
}

static void close_store(struct sy_store *store, bool is_well)
{
    (void)is_well;
    sy_postgres_free((struct sy_postgres *)store);
}

struct sy_store *sy_postgres_open(const char *url, unsigned flags, bool sends, steady_error **error)
{
    static const struct sy_store_methods methods = {.commit = commit,
                                                    .news_fd = news_fd,
                                                    .take_news = take_news,
                                                    .select = select_records,
                                                    .select_reports = select_reports,
                                                    .measure = measure,
                                                    .prune = prune};
    struct sy_postgres *postgres = sy_postgres_new(url, error);
    if (!postgres)
        return NULL;
    postgres->store.methods = &methods;
    postgres->store.close = close_store;
    postgres->store.is_shared = true;
    postgres->is_read_only = flags & STEADY_JOURNAL_READ_ONLY;
    sends = sends && !postgres->is_read_only;
    if (sy_postgres_connect(postgres, sends ? &postgres->writer : &postgres->reader, error) ==
        SY_STORE_DONE)
        return &postgres->store;
    sy_postgres_free(postgres);
    return NULL;
}
