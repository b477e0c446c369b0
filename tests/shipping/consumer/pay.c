/* A user's program, in the subset that C11 and C++ share. Pays at the URL, and prints the outcome.
 */
#include <steady/steady.h>

#include <stdio.h>
#include <string.h>

#ifdef WITH_JOURNAL
#include <steady/journal.h>
#endif

int main(int argc, char **argv)
{
    static const char order[] = "{\"order\":\"order-1\"}";
    if (argc != 2 || strcmp(steady_version(), STEADY_VERSION) != 0)
        return 2;
    steady_client *client = steady_client_new(NULL, NULL);
    steady_request *request = steady_request_new("POST", argv[1]);
    steady_request_set_body(request, "application/json", order, strlen(order));
#ifdef WITH_JOURNAL
    steady_journal *journal = steady_journal_open("journal", client, STEADY_JOURNAL_CREATE, NULL);
    if (!journal)
        return 1;
    steady_journal_close(journal);
#endif
    steady_result *result = steady_client_send(client, request);
    puts(steady_outcome_name(steady_result_outcome(result)));
    steady_result_free(result);
    steady_request_free(request);
    steady_client_free(client);
    return 0;
}
