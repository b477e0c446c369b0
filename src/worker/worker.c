/* `steady worker`: sends the calls of a journal's queue. */
#include "../command.h"
#include "../headers.h"
#include "../say.h"
#include "../session.h"
#include "../signals.h"
#include "monitor.h"

struct work {
    struct session session;
    steady_worker *worker;
};

static void react_to_signal(void *user)
{
    const struct work *work = user;
    steady_worker_stop(work->worker);
    if (signals_caught() > 1)
        steady_client_cancel_all(work->session.client);
}

static void trace(const char *id, steady_request *request, void *work)
{
    (void)id;
    session_trace(&((struct work *)work)->session, request);
}

static void note_result(const steady_entry *entry, void *user)
{
    struct session *session = &((struct work *)user)->session;
    if (session->shows_errors && steady_entry_is_finished(entry) && !steady_entry_is_final(entry)) {
        char message[2048];
        steady_entry_message(entry, message, sizeof message);
        say("%s is a dead letter (%s): %s", steady_entry_id(entry),
            steady_outcome_name(steady_entry_outcome(entry)), message);
    }
    session_flush_spans(session);
}

static int serve(struct work *work, const struct arguments *arguments, steady_journal *journal)
{
    steady_error *error = NULL;
    work->worker = steady_worker_new(
        journal, flag_is_on(arguments, "drain") ? STEADY_WORKER_DRAIN : 0, &error);
    if (!work->worker) {
        complain_of(error);
        return EXIT_USAGE;
    }
    steady_worker_set_callbacks(work->worker, work->session.traceparent ? trace : NULL, note_result,
                                work);
    catch_signals(react_to_signal, work);
    int status = EXIT_USAGE;
    struct monitor monitor;
    if (monitor_start(&monitor, work->worker, flag_value(arguments, "listen"))) {
        const bool has_ended_well = steady_worker_run(work->worker, &error);
        monitor_stop(&monitor);
        status = has_ended_well || complain_of(error) ? EXIT_SUCCEEDED : EXIT_FAILED;
    }
    catch_signals(NULL, NULL);
    steady_worker_free(work->worker);
    return status;
}

static bool choose_defaults(struct arguments *arguments)
{
    const bool has_service = steady_options_is_set(arguments->options, "base-url") ||
                             steady_options_is_set(arguments->options, "endpoints");
    return imply_option(arguments, "deadline-includes-bodies", "false") &&
           (!has_service || imply_option(arguments, "wait-for-ready", "true"));
}

static int run(struct arguments *arguments)
{
    struct work work = {0};
    steady_error *error = NULL;
    steady_journal *journal = NULL;
    if (choose_defaults(arguments) && add_headers_to_options(arguments) &&
        session_open(&work.session, arguments, NULL, NULL))
        journal = steady_journal_open(arguments->operands[0], work.session.client, 0, &error);
    if (error)
        complain_of(error);
    const int status = journal ? serve(&work, arguments, journal) : EXIT_USAGE;
    steady_journal_close(journal);
    session_close(&work.session);
    return status;
}

static const struct flag flags[] = {
    {"drain", 0, NULL, .topic = "Workers", .help = "Exit once the queue has nothing pending."},
    {"listen", 0, "HOST:PORT", .help = "Serve /metrics and /health on this address."},
    {0},
};

const struct command worker_command = {
    .name = "worker",
    .operands = "JOURNAL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Send the calls that were left in a journal's queue.",
    .description =
        "JOURNAL is a postgres:// URL, which any number of workers can serve, or a file. The "
        "worker "
        "sends each call of its --queue when it is due, with the options and credentials that are "
        "given here. With --base-url, a call to any other origin fails unsent.\n"
        "A call that ends for a passing reason is tried again later if that is safe, for "
        "--retry-for. Then it is a dead letter: see steady journal.\n"
        "One SIGTERM or interrupt lets the calls in flight finish, and a second cancels them. The "
        "exit status is then 0, or 1 if results could not be stored; 2 means that it did not "
        "start.",
    .flags = flags,
    .shares = SHARES_SENDING,
    .run = run,
};
