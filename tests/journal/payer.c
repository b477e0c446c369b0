/* The application that the crash test kills. Its own database is its standard output.
 *
 *     payer JOURNAL URL DEDUPES KILL_AT FULL_AT SYNC_ERROR_AT [ORDER]...
 *
 * It resumes the journal and submits the orders. Once those are on disk it prints "accepted", and
 * is never given them again. It prints each result, and only then acknowledges it. */
#include "faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <steady/journal.h>
#include <steady/steady.h>
#include <string.h>
#include <unistd.h>

enum argument {
    JOURNAL = 1,
    URL,
    DEDUPES,
    KILL_AT,
    FULL_AT,
    SYNC_ERROR_AT,
    FIRST_ORDER
};

static void commit(const steady_entry *entry, void *journal)
{
    if (!steady_entry_is_finished(entry))
        return;
    dprintf(STDOUT_FILENO, "%s %s\n", steady_entry_id(entry),
            steady_outcome_name(steady_entry_outcome(entry)));
    (void)steady_journal_acknowledge(journal, steady_entry_id(entry), NULL);
}

static steady_client *new_client(const char *dedupes)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "server-dedupes", dedupes);
    steady_options_set(options, "concurrency", "4");
    steady_options_set(options, "base-delay", "1ms");
    steady_options_set(options, "throttle", "false");
    steady_client *client = steady_client_new(options, NULL);
    steady_options_free(options);
    return client;
}

static bool pay(steady_journal *journal, const char *url, char **orders, steady_error **error)
{
    bool is_well = steady_journal_resume(journal, NULL, commit, journal, error);
    steady_request *request = steady_request_new("POST", url);
    for (; is_well && *orders; orders++) {
        steady_request_set_body(request, "text/plain", *orders, strlen(*orders));
        is_well = steady_journal_submit(journal, *orders, request, commit, journal, error);
    }
    steady_request_free(request);
    return is_well && steady_journal_flush(journal, error) &&
           dprintf(STDOUT_FILENO, "accepted\n") > 0;
}

int main(int argc, char **argv)
{
    if (argc < FIRST_ORDER)
        return EXIT_FAILURE;
    faults.keeps_synced = true;
    faults.calls_until_kill = (int)strtol(argv[KILL_AT], NULL, 10);
    faults.writes_until_full = (int)strtol(argv[FULL_AT], NULL, 10);
    faults.syncs_until_error = (int)strtol(argv[SYNC_ERROR_AT], NULL, 10);

    steady_client *client = new_client(argv[DEDUPES]);
    steady_error *error = NULL;
    steady_journal *journal =
        steady_journal_open(argv[JOURNAL], client, STEADY_JOURNAL_CREATE, &error);
    bool is_well = journal && pay(journal, argv[URL], argv + FIRST_ORDER, &error);
    steady_client_run(client);
    is_well = is_well && steady_journal_flush(journal, &error);
    if (error)
        dprintf(STDERR_FILENO, "%s\n", steady_error_message(error));
    steady_error_free(error);
    steady_journal_close(journal);
    steady_client_free(client);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
