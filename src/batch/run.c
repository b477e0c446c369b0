/* The last stage: the loop that submits rows, prints results and obeys signals. */
#include "calls.h"

#include "../command.h"
#include "../say.h"
#include "../signals.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* No row is started while this much output waits for its reader. */
    BACKLOG_PAUSE = 1 << 20,
    /* timeout(1) and sudo pass one signal on twice, which is still one request to stop. */
    SIGNAL_ECHO_MS = 20,
    SPANS_PERIOD_ROWS = 256,
    AUTO_CONCURRENCY = 64
};

struct run {
    struct calls calls;
    steady_client *client;
    steady_waker *waker;
    size_t max_calls;
    bool shows_progress;
    bool is_stopping;
    size_t spans_flushed_rows;
    _Atomic int64_t interrupted_ms; /* 0 until the first signal */
    atomic_bool is_cancelled;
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
    const steady_journal *journal = run->calls.batch->journal;
    return run->calls.has_trouble || run->calls.printer.is_broken ||
           (journal && steady_journal_error(journal));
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

static void start_rows(struct run *run)
{
    struct calls *calls = &run->calls;
    struct feed *feed = &calls->batch->feed;
    while (printer_backlog(&calls->printer) < BACKLOG_PAUSE &&
           feed->pending_rows < run->max_calls) {
        const uint32_t number = feed_take(feed);
        if (number == NO_NUMBER)
            break;
        if (run->is_stopping || calls->has_trouble ||
            batch_plan(calls->batch, number) == STEADY_PLAN_STORED)
            calls_skip(calls, number);
        else
            calls_start(calls, number);
        if (calls->printer.is_broken)
            printer_write(&calls->printer, 0);
    }
}

static void wait_for_work(struct run *run)
{
    const bool has_pending = run->calls.batch->feed.pending_rows > 0;
    if (printer_backlog(&run->calls.printer) == 0) {
        if (has_pending)
            steady_client_run_once(run->client, run->shows_progress ? PROGRESS_PERIOD_MS : -1);
        return;
    }
    struct pollfd watched[] = {{.fd = STDOUT_FILENO, .events = POLLOUT},
                               {.fd = steady_client_fd(run->client), .events = POLLIN}};
    const bool gives_up = run->is_cancelled && !has_pending;
    if (poll(watched, COUNT(watched), gives_up ? 1000 : steady_client_timeout_ms(run->client)) ==
            0 &&
        gives_up)
        printer_give_up(&run->calls.printer, ECANCELED);
    steady_client_step(run->client);
}

static void run_to_the_end(struct run *run)
{
    struct tally *tally = &run->calls.tally;
    struct printer *printer = &run->calls.printer;
    while (tally->ended < tally->rows || printer_backlog(printer) > 0) {
        start_rows(run);
        wait_for_work(run);
        printer_write(printer, 0);
        stop_if_asked(run);
        if (run->shows_progress && printer_backlog(printer) == 0)
            tally_show_progress(tally);
        if (tally->ended - run->spans_flushed_rows >= SPANS_PERIOD_ROWS) {
            run->spans_flushed_rows = tally->ended;
            session_flush_spans(&run->calls.batch->session);
        }
    }
    say_no_more();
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

int batch_run(struct batch *batch)
{
    const struct session *session = &batch->session;
    const int64_t started_ms = now_ms();
    struct run run = {
        .calls = {.batch = batch,
                  .tally = {.rows = batch->shelf.count,
                            .started_ms = started_ms,
                            .shown_ms = started_ms}},
        .client = session->client,
        .max_calls = count_option(batch, "max-calls", SIZE_MAX),
        .shows_progress = !session->is_silent && isatty(STDERR_FILENO),
    };
    run.waker = steady_waker_new(run.client, stop_if_asked, &run);
    if (!run.waker) {
        complain_no_memory();
        return EXIT_USAGE;
    }
    feed_start(&batch->feed, count_option(batch, "concurrency", AUTO_CONCURRENCY));
    printer_start(&run.calls.printer);

    catch_signals(on_signal, &run);
    run_to_the_end(&run);
    catch_signals(NULL, NULL);
    steady_waker_free(run.waker);
    bytes_free(&run.calls.printer.text);

    steady_error *error = NULL;
    if (batch->journal && !steady_journal_flush(batch->journal, &error))
        run.calls.has_trouble = !complain_of(error);
    const int status = exit_status(&run.calls.tally, has_trouble(&run));
    if (!session->is_silent || (session->shows_errors && status != EXIT_SUCCEEDED))
        tally_summarise(&run.calls.tally, batch->journal_path);
    return status;
}
