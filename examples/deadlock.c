/* Retries work that is not HTTP. Two threads move money between two PostgreSQL accounts in
 * opposite directions, so their transactions deadlock; each victim is retried until all commit.
 *
 *     deadlock CONNINFO
 *
 * The database needs: CREATE TABLE accounts (name text PRIMARY KEY, cents bigint);
 *                     INSERT INTO accounts VALUES ('a', 0), ('b', 0); */
#include <steady/steady.h>

#include <inttypes.h>
#include <libpq-fe.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRANSFERS = 3
};

struct teller {
    const char *conninfo;
    const steady_options *options;
    const char *from, *to;
    int cents;
    PGconn *database;
    size_t committed, retries;
};

static steady_work_status classify(PGconn *database, const PGresult *reply)
{
    if (PQresultStatus(reply) == PGRES_COMMAND_OK)
        return STEADY_WORK_DONE;
    /* The connection broke, perhaps just after the commit. */
    if (PQstatus(database) != CONNECTION_OK)
        return STEADY_WORK_UNKNOWN;
    /* A deadlock's victim and a serialisation failure are both rolled back whole. */
    const char *state = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    const bool transient = state && (strcmp(state, "40P01") == 0 || strcmp(state, "40001") == 0);
    return transient ? STEADY_WORK_RETRY : STEADY_WORK_FAILED;
}

/* One try is one whole transaction. The pause between its two locks invites the deadlock. */
static steady_work_status transfer(steady_work *work, void *user)
{
    struct teller *teller = user;
    char sql[512];
    (void)snprintf(sql, sizeof sql,
                   "BEGIN; SET LOCAL statement_timeout = %" PRId64 ";"
                   "UPDATE accounts SET cents = cents - %d WHERE name = '%s';"
                   "SELECT pg_sleep(0.05);"
                   "UPDATE accounts SET cents = cents + %d WHERE name = '%s'; COMMIT",
                   steady_work_remaining_ms(work), teller->cents, teller->from, teller->cents,
                   teller->to);
    PGresult *reply = PQexec(teller->database, sql);
    const steady_work_status status = classify(teller->database, reply);
    PQclear(reply);
    if (status != STEADY_WORK_DONE) {
        steady_work_set_detail(work, PQerrorMessage(teller->database));
        PQclear(PQexec(teller->database, "ROLLBACK"));
    }
    return status;
}

static void make_transfers(struct teller *teller, steady_client *client)
{
    steady_request *request = steady_request_new_work("postgresql", transfer, teller);
    for (int i = 0; i < TRANSFERS; i++) {
        steady_result *result = steady_client_send(client, request);
        if (steady_result_outcome(result) == STEADY_SUCCEEDED) {
            teller->committed++;
            teller->retries += steady_result_attempt_count(result) - 1;
        } else {
            (void)fprintf(stderr, "deadlock: %s\n", steady_result_message(result));
        }
        steady_result_free(result);
    }
    steady_request_free(request);
}

static void *run_teller(void *user)
{
    struct teller *teller = user;
    steady_client *client = steady_client_new(teller->options, NULL);
    teller->database = PQconnectdb(teller->conninfo);
    if (PQstatus(teller->database) != CONNECTION_OK)
        (void)fprintf(stderr, "deadlock: %s", PQerrorMessage(teller->database));
    else if (client)
        make_transfers(teller, client);
    PQfinish(teller->database);
    steady_client_free(client);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: deadlock CONNINFO\n", stderr);
        return 2;
    }
    /* Each thread has its own client; the group gives them one retry budget. */
    steady_group *group = steady_group_new();
    steady_options *options = steady_options_new();
    steady_options_set_group(options, group);
    steady_options_set(options, "max-attempts", "5");

    struct teller one = {
        .conninfo = argv[1], .options = options, .from = "a", .to = "b", .cents = 100};
    struct teller other = {
        .conninfo = argv[1], .options = options, .from = "b", .to = "a", .cents = 1};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_teller, &one) == 0) {
        run_teller(&other);
        pthread_join(thread, NULL);
    }
    const size_t committed = one.committed + other.committed;
    printf("%zu transactions committed after %zu retries\n", committed,
           one.retries + other.retries);

    steady_options_free(options);
    steady_group_free(group);
    return committed == (size_t)2 * TRANSFERS ? EXIT_SUCCESS : EXIT_FAILURE;
}
