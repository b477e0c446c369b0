/* Loading libpq, connecting, running a statement, and telling an outage from a lasting error. */
#include "base/text.h"
#include "journal/postgres/postgres.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A connection that has been silent for this long is given up. */
    SILENCE_MS = 20000,
    MOST_CONFLICTS = 100 /* of one statement with other transactions */
};

#define LOAD(name) is_whole = is_whole && (*(void **)&pq->name = dlsym(library, #name)) != NULL;

/* It stays loaded, since its TLS library cannot be unloaded safely. */
static bool load_libpq(struct sy_libpq *pq, steady_error **error)
{
    void *library = dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library != NULL;
    SY_LIBPQ_FUNCTIONS(LOAD)
    if (!is_whole)
        sy_fail(error, STEADY_FAULT_LOCAL,
                "a journal in PostgreSQL needs libpq, which cannot be loaded: %s",
                dlerror()); /* NOLINT(concurrency-mt-unsafe): it is per thread */
    /* cppcheck-suppress resourceLeak */
    return is_whole;
}

/* libpq would take part of such a password for the host, and its errors quote the URL. */
static bool name_journal(struct sy_postgres *postgres, steady_error **error)
{
    const char *url = postgres->url;
    const bool is_url = sy_has_prefix(url, "postgres://") || sy_has_prefix(url, "postgresql://");
    const char *login = is_url ? strchr(url, '/') + strlen("//") : url;
    const char *at_sign = strrchr(login, '@');
    char *problem = NULL;
    PQconninfoOption *parsed = !is_url || (at_sign && login + strcspn(login, "/?@") < at_sign)
                                   ? NULL
                                   : postgres->pq.PQconninfoParse(url, &problem);
    postgres->pq.PQfreemem(problem);
    if (!parsed)
        return sy_fail(
            error, STEADY_FAULT_INVALID,
            "the journal's URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE"
            "?NAME=VALUE, with libpq's names, and with @, /, ? and %% percent-encoded in "
            "each part");
    postgres->pq.PQconninfoFree(parsed);
    const char *rest = at_sign ? at_sign : login;
    struct sy_buffer name = {0};
    sy_buffer_append(&name, url, (size_t)(login - url) + (at_sign ? strcspn(login, ":@") : 0));
    sy_buffer_append(&name, rest, strcspn(rest, "?"));
    postgres->store.name = sy_buffer_take(&name);
    return postgres->store.name || sy_fail_no_memory(error);
}

struct sy_postgres *sy_postgres_new(const char *url, steady_error **error)
{
    struct sy_postgres *postgres = calloc(1, sizeof *postgres);
    if (!postgres) {
        sy_fail_no_memory(error);
        return NULL;
    }
    postgres->url = strdup(url);
    if (!postgres->url)
        sy_fail_no_memory(error);
    else if (load_libpq(&postgres->pq, error) && name_journal(postgres, error))
        return postgres;
    sy_postgres_free(postgres);
    return NULL;
}

void sy_postgres_disconnect(const struct sy_postgres *postgres,
                            struct sy_postgres_connection *connection)
{
    if (connection->conn)
        postgres->pq.PQfinish(connection->conn);
    *connection = (struct sy_postgres_connection){0};
}

void sy_postgres_free(struct sy_postgres *postgres)
{
    sy_postgres_disconnect(postgres, &postgres->reader);
    sy_postgres_disconnect(postgres, &postgres->writer);
    sy_blob_release(postgres->queue);
    sy_blob_release(postgres->last_report);
    free(postgres->store.name);
    free(postgres->url);
    free(postgres);
}

/* Bad data, a missing right or object, a limit, or an error that the schema raises. */
static bool is_lasting(const char *state)
{
    static const char *const classes[] = {"22", "3F", "42", "54", "P0"};
    for (size_t i = 0; state && i < SY_COUNT(classes); i++)
        if (sy_has_prefix(state, classes[i]))
            return true;
    return false;
}

/* Takes the result, which may be NULL. The next try gets a new connection, and so finds a new
 * primary after a failover. */
static enum sy_store_status fail(struct sy_postgres *postgres,
                                 struct sy_postgres_connection *connection, PGresult *result,
                                 steady_error **error)
{
    const struct sy_libpq *pq = &postgres->pq;
    const char *state = pq->PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *words = pq->PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    words = words ? words : pq->PQerrorMessage(connection->conn);
    words = *words ? words : "the database does not answer";
    const bool lasts = is_lasting(state);
    if (state && (strcmp(state, "3F000") == 0 || strcmp(state, "42883") == 0))
        sy_fail(error, STEADY_FAULT_INVALID,
                "the database %s has no schema \"steady\", or only part of it: create it with "
                "steady journal init",
                postgres->store.name);
    else
        sy_fail(error, lasts ? STEADY_FAULT_INVALID : STEADY_FAULT_LOCAL,
                "cannot use the journal %s: %.*s", postgres->store.name, (int)strcspn(words, "\n"),
                words);
    pq->PQclear(result);
    sy_postgres_disconnect(postgres, connection);
    return lasts ? SY_STORE_BROKEN : SY_STORE_AWAY;
}

/* Sends what is left to send, and reads, until libpq has a result or knows that none follows. */
static bool await_result(const struct sy_libpq *pq, PGconn *conn)
{
    for (;;) {
        const int unsent = pq->PQflush(conn);
        if (unsent < 0 || (unsent == 0 && !pq->PQisBusy(conn)))
            return unsent == 0;
        struct pollfd socket = {.fd = pq->PQsocket(conn),
                                .events = POLLIN | (unsent ? POLLOUT : 0)};
        const int ready = poll(&socket, 1, SILENCE_MS);
        if (ready == 0 || (ready < 0 && errno != EINTR) || !pq->PQconsumeInput(conn))
            return false;
    }
}

static bool is_good(const struct sy_libpq *pq, const PGresult *result)
{
    return pq->PQresultStatus(result) == PGRES_TUPLES_OK ||
           pq->PQresultStatus(result) == PGRES_COMMAND_OK;
}

/* Sets *last to the statement's rows or its error. False if the answer is not whole. */
static bool exchange(const struct sy_libpq *pq, PGconn *conn, const char *sql,
                     const struct sy_parameters *parameters, PGresult **last)
{
    if (!pq->PQsendQueryParams(conn, sql, parameters->count, NULL, parameters->values,
                               parameters->lengths, parameters->formats, 1))
        return false;
    /* The rows come before the commit, whose failure follows as a result of its own. */
    while (await_result(pq, conn)) {
        PGresult *next = pq->PQgetResult(conn);
        if (!next)
            return pq->PQstatus(conn) == CONNECTION_OK;
        const bool has_failed = *last && !is_good(pq, *last);
        pq->PQclear(has_failed ? next : *last);
        *last = has_failed ? *last : next;
    }
    return false;
}

/* Where the default isolation is above read committed, these are routine and no outage. */
static bool is_conflict(const struct sy_libpq *pq, const PGresult *result)
{
    const char *state = pq->PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state && (strcmp(state, "40001") == 0 || strcmp(state, "40P01") == 0);
}

enum sy_store_status sy_postgres_run(struct sy_postgres *postgres,
                                     struct sy_postgres_connection *connection, const char *sql,
                                     const struct sy_parameters *parameters, PGresult **result,
                                     steady_error **error)
{
    const struct sy_libpq *pq = &postgres->pq;
    for (int conflicts = 0;; conflicts++) {
        PGresult *last = NULL;
        const bool is_whole = exchange(pq, connection->conn, sql, parameters, &last);
        if (is_whole && is_good(pq, last)) {
            *result = last;
            return SY_STORE_DONE;
        }
        if (!is_whole || !is_conflict(pq, last) || conflicts == MOST_CONFLICTS)
            return fail(postgres, connection, last, error);
        pq->PQclear(last);
    }
}

static void ignore_notice(void *user, const char *message)
{
    (void)user;
    (void)message;
}

/* What stands before the URL is a default, and what follows it overrides it. */
static enum sy_store_status dial(struct sy_postgres *postgres,
                                 struct sy_postgres_connection *connection, steady_error **error)
{
    const struct sy_libpq *pq = &postgres->pq;
    const char *const names[] = {"connect_timeout",
                                 "keepalives_idle",
                                 "fallback_application_name",
                                 "target_session_attrs",
                                 "dbname",
                                 "client_encoding",
                                 NULL};
    const char *const values[] = {
        "5",           "30",   "steady", postgres->is_read_only ? NULL : "read-write",
        postgres->url, "UTF8", NULL};
    connection->conn = pq->PQconnectdbParams(names, values, 1);
    if (pq->PQstatus(connection->conn) != CONNECTION_OK ||
        pq->PQsetnonblocking(connection->conn, 1) != 0)
        return fail(postgres, connection, NULL, error);
    pq->PQsetNoticeProcessor(connection->conn, ignore_notice, NULL);
    return SY_STORE_DONE;
}

static enum sy_store_status check_schema(struct sy_postgres *postgres,
                                         struct sy_postgres_connection *connection,
                                         steady_error **error)
{
    PGresult *result = NULL;
    const enum sy_store_status status = sy_postgres_run(
        postgres, connection, "SELECT steady.version(), to_regtype('steady.records')::oid",
        &(struct sy_parameters){0}, &result, error);
    if (status != SY_STORE_DONE)
        return status;
    const int64_t version = sy_postgres_number(&postgres->pq, result, 0, 0);
    connection->record_type = (uint32_t)sy_postgres_number(&postgres->pq, result, 0, 1);
    postgres->pq.PQclear(result);
    if (version <= SY_SCHEMA_VERSION)
        return SY_STORE_DONE;
    sy_fail(error, STEADY_FAULT_INVALID,
            "the schema \"steady\" of %s has version %lld, which is newer than this program's %d",
            postgres->store.name, (long long)version, SY_SCHEMA_VERSION);
    sy_postgres_disconnect(postgres, connection);
    return SY_STORE_BROKEN;
}

enum sy_store_status sy_postgres_connect(struct sy_postgres *postgres,
                                         struct sy_postgres_connection *connection,
                                         steady_error **error)
{
    if (connection->conn)
        return SY_STORE_DONE;
    const enum sy_store_status status = dial(postgres, connection, error);
    return status == SY_STORE_DONE ? check_schema(postgres, connection, error) : status;
}

/* Running the SQL again would do no harm, but would lock the tables of a journal in use. */
static bool create_schema(struct sy_postgres *postgres, struct sy_postgres_connection *connection,
                          steady_error **error)
{
    const struct sy_libpq *pq = &postgres->pq;
    PGresult *result = pq->PQexec(
        connection->conn,
        "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(1400136825, 1);"
        "SELECT FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace"
        " WHERE nspname = 'steady' AND proname = 'version'");
    const char *steps[] = {pq->PQntuples(result) == 0 ? steady_journal_schema() : "SELECT",
                           "COMMIT"};
    for (size_t i = 0; i < SY_COUNT(steps) && is_good(pq, result); i++) {
        pq->PQclear(result);
        result = pq->PQexec(connection->conn, steps[i]);
    }
    if (!is_good(pq, result))
        return fail(postgres, connection, result, error) == SY_STORE_DONE;
    pq->PQclear(result);
    return true;
}

bool sy_postgres_init(const char *url, steady_error **error)
{
    struct sy_postgres *postgres = sy_postgres_new(url, error);
    if (!postgres)
        return false;
    const bool is_ready = dial(postgres, &postgres->writer, error) == SY_STORE_DONE &&
                          create_schema(postgres, &postgres->writer, error) &&
                          check_schema(postgres, &postgres->writer, error) == SY_STORE_DONE;
    sy_postgres_free(postgres);
    return is_ready;
}
