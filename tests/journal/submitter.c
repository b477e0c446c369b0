/* submitter URL ID AMOUNT COMMIT|ROLLBACK: submits a charge in a transaction, and says how it went.
 */
#include <libpq-fe.h>
#include <stdio.h>
#include <steady/postgres.h>
#include <steady/steady.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    PGconn *conn = PQconnectdb(argv[1]);
    steady_request *request = steady_request_new("POST", "/pay");
    steady_request_add_form(request, "amount", argv[3]);
    PQclear(PQexec(conn, "BEGIN"));
    bool is_new = false;
    steady_error *error = NULL;
    if (steady_postgres_submit(conn, argv[2], request, 0, &is_new, &error))
        puts(is_new ? "new" : "known");
    else
        puts(steady_error_message(error));
    PQclear(PQexec(conn, argv[4]));
    steady_error_free(error);
    steady_request_free(request);
    PQfinish(conn);
    return 0;
}
