/* The last stage: the loop that submits rows, prints results and obeys signals. */
#include "calls.h"

#include "../command.h"
#include "../say.h"
#include "../signals.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* timeout(1) and sudo pass one signal on twice, which is still one request to stop. */
    SIGNAL_ECHO_MS = 20,
    SPANS_PERIOD_ROWS = 256,
    AUTO_CONCURRENCY = 64
};

struct run {
    steady_client *client;
    steady_waker *waker;
    bool shows_progress;
    bool is_stopping;
    size_t spans_flushed_rows;
    _Atomic int64_t interrupted_ms; /* 0 until the first signal */
    atomic_bool is_cancelled;
    struct printer messages;
    struct calls calls;
};

static void on_signal(void *user)
{
    struct run *run = user;
    if (!run->interrupted_ms)
        run->interrupted_ms = now_ms();
    else if (now_ms() - run->interrupted_ms >= SIGNAL_ECHO_MS)
        run->is_cancelled = true;
    steady_waker_wake(run->waker);
}

static bool has_trouble(const struct run *run)
{
    const struct batch *batch = run->calls.batch;
    return run->calls.has_trouble || run->calls.results.error || table_has_failed(batch->table) ||
           (batch->journal && steady_journal_error(batch->journal));
}

/* Also the waker's function, so that a signal takes effect before the client starts more rows. */
static void stop_if_asked(void *user)
{
    struct run *run = user;
    if (!run->is_stopping && (run->interrupted_ms || has_trouble(run))) {
        run->is_stopping = true;
        steady_client_cancel_unstarted(run->client);
        if (!run->calls.batch->session.is_silent)
            say("Stopping: rows in flight will finish. Interrupt %sto cancel them.",
                run->interrupted_ms ? "again " : "twice ");
    }
    if (run->is_cancelled)
        steady_client_cancel_all(run->client);
}

static size_t backlog(struct run *run)
{
    return printer_backlog(&run->calls.results) + printer_backlog(&run->messages);
}

static size_t take_row(const struct row *row, struct window *window, void *user)
{
    struct run *run = user;
    if (run->is_stopping || run->calls.has_trouble)
        calls_skip(&run->calls, row);
    else
        calls_start(&run->calls, row, window);
    return backlog(run);
}

static struct pollfd watch_output(struct printer *printer)
{
    return (struct pollfd){.fd = printer_backlog(printer) ? printer->fd : -1, .events = POLLOUT};
}

static void wait_for_work(struct run *run)
{
    const bool has_pending = run->calls.windows.pending.rows > 0;
    if (backlog(run) == 0) {
        if (has_pending)
            steady_client_run_once(run->client, run->shows_progress ? PROGRESS_PERIOD_MS : -1);
        return;
    }
    struct pollfd watched[] = {watch_output(&run->calls.results),
                               watch_output(&run->messages),
                               {.fd = steady_client_fd(run->client), .events = POLLIN}};
    const bool gives_up = run->is_cancelled && !has_pending;
    const int timeout_ms = gives_up ? 1000 : steady_client_timeout_ms(run->client);
    if (poll(watched, COUNT(watched), timeout_ms) == 0 && gives_up)
        (watched[0].fd >= 0 ? &run->calls.results : &run->messages)->error = ECANCELED;
    steady_client_step(run->client);
}

static void run_to_the_end(struct run *run)
{
    struct tally *tally = &run->calls.tally;
    while (!windows_are_done(&run->calls.windows) || backlog(run) > 0) {
        windows_refill(&run->calls.windows, backlog(run));
        wait_for_work(run);
        printer_write(&run->calls.results);
        stop_if_asked(run);
        if (run->shows_progress && tally->ended < tally->rows && backlog(run) == 0)
            tally_show_progress(tally);
        printer_write(&run->messages);
        if (tally->ended - run->spans_flushed_rows >= SPANS_PERIOD_ROWS) {
            run->spans_flushed_rows = tally->ended;
            session_flush_spans(&run->calls.batch->session);
        }
    }
}

/* Two writers would cut into each other's lines. */
static bool outputs_are_one(void)
{
    struct stat out;
    struct stat err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

/* 1 would tell a script that the failed rows are all there is to redo. When results were lost it
 * cannot know which those are, so once a write may have been applied the answer is 3. */
static int exit_status(const struct tally *tally, bool has_lost_results)
{
    if (tally->outcomes[STEADY_UNKNOWN] > 0 || (has_lost_results && tally->may_have_written))
        return EXIT_UNKNOWN;
    return tally->outcomes[STEADY_FAILED] > 0 || has_lost_results ? EXIT_FAILED : EXIT_SUCCEEDED;
}

static size_t count_option(const struct batch *batch, const char *name, size_t if_auto)
{
    char text[32];
    steady_options_get(batch->arguments->options, name, text, sizeof text);
    const size_t count = strtoul(text, NULL, 10);
    return count > 0 ? count : if_auto;
}

static int summarise(struct run *run)
{
    struct calls *calls = &run->calls;
    const struct batch *batch = calls->batch;
    if (calls->results.error)
        complain("cannot write the results to standard output: %s", strerror(calls->results.error));
    steady_error *error = NULL;
    if (batch->journal && !steady_journal_flush(batch->journal, &error))
        calls->has_trouble = !complain_of(error);
    /* Rows that could not be read back were not sent now, but may have been before. */
    calls->tally.outcomes[batch->is_rerun ? STEADY_UNKNOWN : STEADY_FAILED] +=
        calls->tally.rows - calls->tally.ended;
    const int status = exit_status(&calls->tally, has_trouble(run));
    if (!batch->session.is_silent || (batch->session.shows_errors && status != EXIT_SUCCEEDED))
        tally_summarise(&calls->tally, batch->journal ? steady_journal_name(batch->journal) : NULL);
    return status;
}

int batch_run(struct batch *batch)
{
    const int64_t started_ms = now_ms();
    struct run run = {
        .client = batch->session.client,
        .shows_progress = !batch->session.is_silent && isatty(STDERR_FILENO),
        .calls = {.batch = batch,
                  .shares_output = outputs_are_one(),
                  .tally = {.rows = batch->rows, .started_ms = started_ms, .shown_ms = started_ms},
                  .windows = {.table = batch->table,
                              .concurrency = count_option(batch, "concurrency", AUTO_CONCURRENCY),
                              .max_calls = count_option(batch, "max-calls", SIZE_MAX),
                              .take = take_row,
                              .user = &run}},
    };
    int status = EXIT_USAGE;
    run.waker = steady_waker_new(run.client, stop_if_asked, &run);
    if (run.waker && printer_open(&run.calls.results, STDOUT_FILENO) &&
        printer_open(&run.messages, STDERR_FILENO)) {
        say_into(run.calls.shares_output ? run.calls.results.stream : run.messages.stream);
        catch_signals(on_signal, &run);
        run_to_the_end(&run);
        catch_signals(NULL, NULL);
        say_into(NULL);
        say_no_more();
        status = summarise(&run);
    } else {
        complain_no_memory();
    }
    steady_waker_free(run.waker);
    printer_close(&run.messages);
    printer_close(&run.calls.results);
    return status;
}
