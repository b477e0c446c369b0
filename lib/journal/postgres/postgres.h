/* The journal in PostgreSQL. */
#ifndef SY_JOURNAL_POSTGRES_POSTGRES_H
#define SY_JOURNAL_POSTGRES_POSTGRES_H

#include "base/error.h"
#include "journal/store.h"

#include <libpq-fe.h>

enum {
    SY_SCHEMA_VERSION = 1
};

/* libpq is loaded when a URL is first opened, so no other program links it or waits for it. */
#define SY_LIBPQ_FUNCTIONS(apply)                                                                \
    apply(PQclear) apply(PQconnectdbParams) apply(PQconninfoFree) apply(PQconninfoParse)         \
        apply(PQconsumeInput) apply(PQerrorMessage) apply(PQexec) apply(PQfinish) apply(PQflush) \
            apply(PQfreemem) apply(PQgetisnull) apply(PQgetlength) apply(PQgetResult)            \
                apply(PQgetvalue) apply(PQisBusy) apply(PQnfields) apply(PQnotifies)             \
                    apply(PQntuples) apply(PQresultErrorField) apply(PQresultStatus)             \
                        apply(PQsendQueryParams) apply(PQsetnonblocking)                         \
                            apply(PQsetNoticeProcessor) apply(PQsocket) apply(PQstatus)

#define SY_LIBPQ_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

struct sy_libpq {
    SY_LIBPQ_FUNCTIONS(SY_LIBPQ_POINTER)
};

struct sy_postgres_connection {
    PGconn *conn; /* NULL while there is none */
    uint32_t record_type;
    bool listens;
};

struct sy_postgres {
    struct sy_store store;
    struct sy_libpq pq;
    char *url;
    bool is_read_only;
    struct sy_postgres_connection reader;
    struct sy_postgres_connection writer; /* the committer's, like all below */
    struct sy_blob *queue;                /* of the last claim */
    struct sy_blob *last_report;          /* if the next claim goes on from there */
    int64_t last_start_ms;                /* when one last began from the front */
};

enum {
    SY_MAX_PARAMETERS = 16
};

/* Zeroed, there are none. They are borrowed. */
struct sy_parameters {
    int count;
    const char *values[SY_MAX_PARAMETERS];
    int lengths[SY_MAX_PARAMETERS];
    int formats[SY_MAX_PARAMETERS];
    unsigned char numbers[SY_MAX_PARAMETERS][sizeof(int64_t)];
};

/* connection.c */

/* Loads libpq and checks the URL. NULL on failure. */
struct sy_postgres *sy_postgres_new(const char *url, steady_error **error);
void sy_postgres_free(struct sy_postgres *postgres);

/* Connects unless it is connected, and checks the schema. */
enum sy_store_status sy_postgres_connect(struct sy_postgres *postgres,
                                         struct sy_postgres_connection *connection,
                                         steady_error **error);
void sy_postgres_disconnect(const struct sy_postgres *postgres,
                            struct sy_postgres_connection *connection);

/* Runs one statement as a transaction. Once that has committed, sets *result, in binary, for the
 * caller to clear. */
enum sy_store_status sy_postgres_run(struct sy_postgres *postgres,
                                     struct sy_postgres_connection *connection, const char *sql,
                                     const struct sy_parameters *parameters, PGresult **result,
                                     steady_error **error);

/* wire.c: PostgreSQL's binary forms. */

/* Text may be NULL. */
void sy_parameters_add_text(struct sy_parameters *parameters, const char *text);
void sy_parameters_add_bytes(struct sy_parameters *parameters, const void *bytes, size_t length);
void sy_parameters_add_bigint(struct sy_parameters *parameters, int64_t number);
void sy_parameters_add_real(struct sy_parameters *parameters, double number);
void sy_parameters_add_flag(struct sy_parameters *parameters, bool flag);

/* A boolean or an integer of any width; 0 for null. */
int64_t sy_postgres_number(const struct sy_libpq *pq, const PGresult *result, int row, int column);

/* Appends the changes as an array of steady.records. */
bool sy_postgres_write_changes(struct sy_buffer *array, const struct sy_link *changes,
                               uint32_t record_type);

/* Reads a row whose columns are a part of the answer and then those of steady.records. asked_ms is
 * the uptime before the question left. False without memory; clear the record either way. */
bool sy_postgres_read_record(const struct sy_libpq *pq, const PGresult *result, int row,
                             int64_t asked_ms, struct sy_found *found);

#endif
