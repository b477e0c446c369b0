/* libsteady-postgres: submitting on the application's own connection. */
#include "base/error.h"
#include "journal/stored_request.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <steady/postgres.h>
#include <steady/request.h>
#include <string.h>

static bool explain(PGconn *conn, const PGresult *result, steady_error **error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *words = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    words = words ? words : PQerrorMessage(conn);
    const bool is_bad_input =
        state && (strncmp(state, "22", 2) == 0 || strcmp(state, "23505") == 0);
    return sy_fail(error, is_bad_input ? STEADY_FAULT_INVALID : STEADY_FAULT_LOCAL, "%.*s",
                   (int)strcspn(words, "\n"), words);
}

static bool execute(PGconn *conn, const char *id, const steady_request *request,
                    struct sy_blob *const *blobs, int64_t delay_ms, bool *is_new,
                    steady_error **error)
{
    char room[UUID_STR_LEN];
    const char *key = sy_key_for(request, room);
    char delay[32];
    (void)snprintf(delay, sizeof delay, "%lld",
                   (long long)sy_min(sy_max(delay_ms, 0), SY_AGE_UNKNOWN_MS));
    const struct sy_blob *fingerprint = blobs[SY_BLOB_FINGERPRINT];
    const struct sy_blob *stored = blobs[SY_BLOB_REQUEST];
    const char *const values[] = {id,
                                  fingerprint->bytes,
                                  stored->bytes,
                                  blobs[SY_BLOB_QUEUE]->bytes,
                                  key,
                                  key == room ? "true" : "false",
                                  delay};
    const int lengths[SY_COUNT(values)] = {0, (int)fingerprint->length, (int)stored->length};
    const int formats[SY_COUNT(values)] = {0, 1, 1};
    PGresult *result = PQexecParams(conn, "SELECT steady.submit_stored($1, $2, $3, $4, $5, $6, $7)",
                                    SY_COUNT(values), NULL, values, lengths, formats, 0);
    const bool is_done = PQresultStatus(result) == PGRES_TUPLES_OK || explain(conn, result, error);
    if (is_done && is_new)
        *is_new = *PQgetvalue(result, 0, 0) == 't';
    PQclear(result);
    return is_done;
}

bool steady_postgres_submit(PGconn *conn, const char *id, const steady_request *request,
                            int64_t delay_ms, bool *is_new, steady_error **error)
{
    sy_error_reset(error);
    struct sy_description description = {0};
    struct sy_record record = {0};
    struct sy_blob **blobs = record.blobs;
    const bool is_submitted =
        sy_describe_for_worker(&description, &(struct sy_service){0}, request, error) &&
        ((blobs[SY_BLOB_REQUEST] = sy_description_store(&description, request)) &&
                 (blobs[SY_BLOB_FINGERPRINT] = sy_description_fingerprint(&description)) &&
                 (blobs[SY_BLOB_QUEUE] = sy_queue_of(request, NULL))
             ? execute(conn, id, request, blobs, delay_ms, is_new, error)
             : sy_fail_no_memory(error));
    sy_record_clear(&record);
    sy_description_free(&description);
    return is_submitted;
}
