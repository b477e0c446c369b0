/* Kills a payment run half-way, runs it again, and shows the server's ledger. */
#include "demo/orders.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/journal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPLY_DELAY_MS = 20
};

struct run {
    const char *title;
    bool is_journalled;
    bool server_dedupes;
};

/* The application, in a process of its own. It starts from the first order every time. */
static int pay_orders(const char *url, const char *journal_path, const char *server_dedupes)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "server-dedupes", server_dedupes);
    steady_options_set_integer(options, "concurrency", ORDERS_AT_ONCE);
    steady_options_set(options, "proxy", "");
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    steady_options_free(options);
    steady_journal *journal = NULL;
    if (client && *journal_path)
        journal = steady_journal_open(journal_path, client, STEADY_JOURNAL_CREATE, &error);

    steady_request *request = steady_request_new("POST", url);
    for (int i = 0; !error && i < ORDER_COUNT; i++) {
        const struct order order = order_numbered(i + 1);
        steady_request_set_body(request, "application/json", order.body, strlen(order.body));
        if (journal)
            steady_journal_submit(journal, order.name, request, NULL, NULL, &error);
        else if (!steady_client_submit(client, request, NULL, NULL))
            error = steady_error_new(STEADY_FAULT_NO_MEMORY, "out of memory");
    }
    if (error)
        (void)fprintf(stderr, "demo: %s\n", steady_error_message(error));
    else
        steady_client_run(client);
    const int status = error ? EXIT_FAILURE : EXIT_SUCCESS;
    steady_error_free(error);
    steady_request_free(request);
    steady_journal_close(journal);
    steady_client_free(client);
    return status;
}

/* Runs the application to its end, or until the server has had half of the orders. */
static bool run_application(struct payments *payments, char **arguments, bool kills)
{
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) != 0)
        return false;
    while (kills && payments_requests(payments) < ORDER_COUNT / 2) {
        if (waitpid(child, &status, WNOHANG) != 0)
            return false;
        usleep(500);
    }
    if (kills)
        kill(child, SIGKILL);
    return waitpid(child, &status, 0) == child && (kills || status == 0);
}

static bool count_unknown(const steady_entry *entry, void *count)
{
    *(size_t *)count += steady_entry_outcome(entry) == STEADY_UNKNOWN;
    return true;
}

static void print_ledger(const char *title, struct payments *payments, const char *journal_path)
{
    size_t paid = 0;
    size_t charged_twice = 0;
    size_t unknown = 0;
    for (int i = 0; i < ORDER_COUNT; i++) {
        const struct order order = order_numbered(i + 1);
        paid += payments_charges(payments, order.name) > 0;
        charged_twice += payments_charges(payments, order.name) > 1;
    }
    steady_journal *journal =
        *journal_path ? steady_journal_open(journal_path, NULL, 0, NULL) : NULL;
    if (journal)
        steady_journal_list(journal, count_unknown, &unknown, NULL);
    steady_journal_close(journal);
    printf("  %-28s  %4zu  %13zu  %7zu  %8zu\n", title, paid, charged_twice, unknown,
           payments_requests(payments));
    (void)fflush(stdout);
}

static bool show(const struct run *run, char *program)
{
    char journal_path[] = "demo-journal-XXXXXX";
    if (!run->is_journalled)
        *journal_path = '\0';
    else if (close(mkstemp(journal_path)) != 0)
        return false;
    struct payments *payments = payments_start(
        &(struct payments_settings){.dedupes = run->server_dedupes, .delay_ms = REPLY_DELAY_MS});
    char url[128];
    char dedupes[sizeof "false"];
    (void)snprintf(url, sizeof url, "%s", payments ? payments_url(payments) : "");
    (void)snprintf(dedupes, sizeof dedupes, "%s", run->server_dedupes ? "true" : "false");
    char *arguments[] = {program, url, journal_path, dedupes, NULL};
    const bool ran = payments && run_application(payments, arguments, true) &&
                     run_application(payments, arguments, false);
    if (ran)
        print_ledger(run->title, payments, journal_path);
    if (payments)
        payments_stop(payments);
    if (run->is_journalled)
        unlink(journal_path);
    return ran;
}

int main(int argc, char **argv)
{
    static const struct run runs[] = {{"no journal", false, true},
                                      {"journal", true, true},
                                      {"journal, keys not honoured", true, false}};
    if (argc == 4)
        return pay_orders(argv[1], argv[2], argv[3]);

    printf("A run of %d payments gets kill -9 half-way, and is then started again.\n\n"
           "  %-28s  paid  charged twice  unknown  requests\n",
           ORDER_COUNT, "");
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        if (!show(&runs[i], argv[0])) {
            (void)fprintf(stderr, "demo: the run \"%s\" could not be made\n", runs[i].title);
            return EXIT_FAILURE;
        }
    }
    puts("\nWithout a journal the keys die with the process. With one, the calls that were in "
         "flight\n"
         "are repeated under their keys, or else left unknown for `steady journal resolve`.");
    return EXIT_SUCCESS;
}
