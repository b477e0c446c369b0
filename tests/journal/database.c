#include "database.h"

#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_POSTGRES
#include <libpq-fe.h>

bool database_run(const char *sql)
{
    static PGconn *conn;
    conn = conn ? conn : PQconnectdb(database_url());
    PGresult *result = PQexec(conn, sql);
    ck_assert_msg(!*PQresultErrorMessage(result) && result, "%s", PQerrorMessage(conn));
    const bool has_row = PQntuples(result) > 0;
    PQclear(result);
    return has_row;
}
#else
bool database_run(const char *sql)
{
    ck_abort_msg("built without libpq, so it cannot run %s", sql);
    return false;
}
#endif

const char *database_url(void)
{
    return getenv("TEST_POSTGRES"); /* NOLINT(concurrency-mt-unsafe) */
}

void database_empty(void)
{
    database_run(
        "DELETE FROM steady.requests; DELETE FROM steady.pending;"
        "DELETE FROM steady.finished; DELETE FROM steady.results; DELETE FROM steady.queues");
}

void database_remember(void)
{
    database_run(
        "BEGIN ISOLATION LEVEL REPEATABLE READ;"
        "CREATE TEMP TABLE r AS TABLE steady.requests; CREATE TEMP TABLE s AS TABLE steady.states;"
        "CREATE TEMP TABLE x AS TABLE steady.results; COMMIT");
}

void database_restore(void)
{
    database_empty();
    database_run("UPDATE s SET due_at = now() WHERE is_leased;"
                 "INSERT INTO steady.requests OVERRIDING SYSTEM VALUE TABLE r;"
                 "INSERT INTO steady.pending SELECT * FROM s WHERE NOT is_finished;"
                 "INSERT INTO steady.finished SELECT * FROM s WHERE is_finished;"
                 "INSERT INTO steady.results TABLE x; DROP TABLE r, s, x");
}

bool database_holds(const char *text)
{
    char sql[512];
    (void)snprintf(sql, sizeof sql,
                   "SET bytea_output = escape; SELECT FROM (SELECT r::text FROM steady.requests r"
                   " UNION ALL SELECT s::text FROM steady.states s UNION ALL SELECT x::text FROM"
                   " steady.results x) stored (line) WHERE strpos(line, '%s') > 0",
                   text);
    return database_run(sql);
}
