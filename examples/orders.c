/* An order service on PostgreSQL, from the order's row to a paid order. `steady worker` makes the
 * charges. doc/postgres.md has the table and the reasons. The database is $DATABASE_URL.
 *
 *     orders place ID CENTS CARD   stores an order and its charge, or neither
 *     orders collect               marks orders by the results that have come in
 *     orders webhook EVENT         takes an event whose signature has been checked
 *     orders sweep BASE-URL        looks old unknown charges up at the provider, with $API_KEY
 *
 * Each of them is safe to run again, and beside any other. */
#include <steady/postgres.h>
#include <steady/steady.h>

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A request that is still on its way must have arrived before its absence means anything. */
#define OLD_AND_UNKNOWN \
    "NOT final AND state = 'unknown' AND finished_at < now() - interval '1 hour'"

static bool complain(const char *message)
{
    (void)fprintf(stderr, "orders: %s\n", message);
    return false;
}

static bool run(PGconn *db, const char *sql, int count, const char *const *values)
{
    PGresult *result = PQexecParams(db, sql, count, NULL, values, NULL, NULL, 0);
    const ExecStatusType status = PQresultStatus(result);
    PQclear(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || complain(PQerrorMessage(db));
}

/* After a failure nothing is committed, and closing the connection rolls back. */
static bool place(PGconn *db, const char *id, const char *cents, const char *card)
{
    steady_request *charge = steady_request_new("POST", "/charges");
    steady_request_add_form(charge, "order", id);
    steady_request_add_form(charge, "amount", cents);
    steady_request_add_form(charge, "source", card);
    steady_error *error = NULL;
    const bool is_placed =
        run(db, "BEGIN", 0, NULL) &&
        run(db, "INSERT INTO orders (id, cents) VALUES ($1, $2) ON CONFLICT DO NOTHING", 2,
            (const char *[]){id, cents}) &&
        (steady_postgres_submit(db, id, charge, 0, NULL, &error) ||
         complain(steady_error_message(error))) &&
        run(db, "COMMIT", 0, NULL);
    steady_error_free(error);
    steady_request_free(charge);
    return is_placed;
}

/* The only place where an order changes. A result is acknowledged if and only if this commits. */
static bool collect(PGconn *db)
{
    return run(db,
               "UPDATE orders SET receipt = call.body, state = CASE call.state"
               "    WHEN 'succeeded' THEN 'paid' WHEN 'failed' THEN 'unpaid' ELSE 'pending' END "
               "FROM steady.collect(at_most => 10000) call WHERE orders.id = call.id",
               0, NULL);
}

/* An event may come twice, before the worker has its reply, or for another system's charge. */
static bool webhook(PGconn *db, const char *event)
{
    return run(db,
               "SELECT steady.resolve(id, 'succeeded', 'webhook', $1::json->>'charge') FROM orders "
               "WHERE id = $1::json->'charge'->>'order' AND $1::json->>'type' = 'charge.succeeded'",
               1, &event);
}

/* The provider lists an order's successful charges as {"data": [...]}. Only an empty list shows
 * that there was none: any other reply leaves the call unknown. */
static bool look_up(PGconn *db, steady_client *client, const char *id)
{
    steady_request *request = steady_request_new("GET", "/charges");
    steady_request_add_query(request, "order", id);
    steady_result *result = steady_client_send(client, request);
    bool is_settled = steady_result_outcome(result) == STEADY_SUCCEEDED ||
                      complain(steady_result_message(result));
    is_settled =
        is_settled &&
        run(db,
            "SELECT steady.resolve(id, CASE json_array_length($2::json->'data') WHEN 0"
            "    THEN 'failed' WHEN 1 THEN 'succeeded' END, 'sweep', $2::json->'data'->>0) "
            "FROM steady.calls WHERE id = $1 AND " OLD_AND_UNKNOWN,
            2, (const char *[]){id, steady_result_body(result, NULL)});
    steady_result_free(result);
    steady_request_free(request);
    return is_settled;
}

static bool sweep(PGconn *db, const char *base_url, const char *api_key)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-url", base_url);
    if (api_key)
        steady_options_set(options, "bearer", api_key);
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    PGresult *calls =
        PQexec(db, "SELECT id FROM steady.calls WHERE queue = 'default' AND " OLD_AND_UNKNOWN);
    bool is_swept = (client || complain(steady_error_message(error))) &&
                    (PQresultStatus(calls) == PGRES_TUPLES_OK || complain(PQerrorMessage(db)));
    for (int row = 0; client && row < PQntuples(calls); row++)
        is_swept &= look_up(db, client, PQgetvalue(calls, row, 0));
    PQclear(calls);
    steady_client_free(client);
    steady_error_free(error);
    steady_options_free(options);
    return is_swept;
}

static bool act(PGconn *db, int argc, char **argv)
{
    if (argc == 5 && strcmp(argv[1], "place") == 0)
        return place(db, argv[2], argv[3], argv[4]);
    if (argc == 2 && strcmp(argv[1], "collect") == 0)
        return collect(db);
    if (argc == 3 && strcmp(argv[1], "webhook") == 0)
        return webhook(db, argv[2]);
    if (argc == 3 && strcmp(argv[1], "sweep") == 0)
        return sweep(db, argv[2], getenv("API_KEY")); /* NOLINT(concurrency-mt-unsafe) */
    return complain("usage: orders place ID CENTS CARD | collect | webhook EVENT | sweep BASE-URL");
}

int main(int argc, char **argv)
{
    const char *url = getenv("DATABASE_URL"); /* NOLINT(concurrency-mt-unsafe) */
    PGconn *db = PQconnectdb(url ? url : "");
    const bool is_done =
        PQstatus(db) == CONNECTION_OK ? act(db, argc, argv) : complain(PQerrorMessage(db));
    PQfinish(db);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
