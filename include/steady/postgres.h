/* libsteady-postgres: a call that commits with the application's own rows. Link with
 * `pkg-config libsteady-postgres`. To open a journal by its URL, libsteady-journal is enough. */
#ifndef STEADY_POSTGRES_H
#define STEADY_POSTGRES_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* libpq's PGconn. */
struct pg_conn;

/* Leaves a call for a worker of the request's "queue", due after delay_ms, with one statement in
 * the connection's present transaction. is_new may be NULL; it is false if the id has this request
 * already. False, with *error set if error is not NULL, for a request that is bad or holds a
 * secret, for another request under a known id, and for any error of the database: roll back then.
 */
bool steady_postgres_submit(struct pg_conn *conn, const char *id, const steady_request *request,
                            int64_t delay_ms, bool *is_new, steady_error **error);

STEADY_END_DECLS

#endif
