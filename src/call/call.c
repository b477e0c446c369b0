#include "call.h"

#include "../command.h"
#include "../pages.h"
#include "../say.h"
#include "../session.h"
#include "../signals.h"
#include "netrc.h"
#include "progress.h"
#include "reply.h"
#include "request.h"
#include "url.h"
#include "way_out.h"
#include "write_out.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_SIZE = 1024
};

struct call {
    const struct arguments *arguments;
    struct session session;
    steady_cancel *cancel;
    steady_request *request;
    struct reply reply;
    struct pages pages;
    struct progress progress;
    bool shows_progress;
    struct output report;
    const char *format; /* of -w */
    struct transfer transfer;
    char cause[LINE_SIZE + 2]; /* how the attempt before a wait ended */
};

/* The event's line without its "call 1: ", which tells nothing where there is one call. */
static const char *describe(const steady_event *event, char line[LINE_SIZE])
{
    steady_event_format(event, line, LINE_SIZE);
    const char *colon = strstr(line, ": ");
    return colon ? colon + 2 : line;
}

/* Says why the call waits and for how long, in one line with the attempt that led to it. */
static void watch(const steady_event *event, void *user)
{
    struct call *call = user;
    char line[LINE_SIZE];
    if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_STARTED)
        heads_start_attempt(&call->reply.heads);
    if (call->session.is_verbose) {
        log_event(event, NULL);
    } else if (steady_event_kind(event) == STEADY_EVENT_ATTEMPT_ENDED) {
        (void)snprintf(call->cause, sizeof call->cause, "%s; ", describe(event, line));
    } else {
        if (steady_event_kind(event) == STEADY_EVENT_WAIT && !call->session.is_silent)
            complain("%s%s", call->cause, describe(event, line));
        call->cause[0] = '\0';
    }
}

static void count_bytes(bool uploading, int64_t done, int64_t total, void *user)
{
    struct call *call = user;
    *(uploading ? &call->transfer.uploaded : &call->transfer.downloaded) = done;
    if (call->shows_progress)
        show_progress(uploading, done, total, &call->progress);
}

static void cancel_on_signal(void *cancel)
{
    steady_cancel_trigger(cancel);
}

static bool wants_progress(const struct call *call, const struct arguments *arguments)
{
    return !call->session.is_silent && !flag_is_on(arguments, "no-progress-meter") &&
           isatty(STDERR_FILENO) && !call->reply.is_on_terminal;
}

/* Does all that can go wrong before anything is sent. */
static bool prepare(struct call *call, struct arguments *arguments)
{
    call->request = start_request(arguments);
    if (!call->request || !write_out_prepare(arguments, &call->format) ||
        !apply_netrc(arguments, call->request) ||
        !choose_output(arguments, steady_request_url(call->request)) ||
        !pages_open(&call->pages, arguments) ||
        !output_open(&call->report, flag_value(arguments, "report"), OUTPUT_REPLACE) ||
        !reply_open(&call->reply, arguments, call->pages.is_wanted, call->request) ||
        !session_open(&call->session, arguments, watch, call))
        return false;
    session_trace(&call->session, call->request);
    call->shows_progress = wants_progress(call, arguments);
    steady_request_set_progress(call->request, count_bytes, call);

    call->cancel = steady_cancel_new(call->session.client);
    if (!call->cancel)
        return complain_no_memory();
    steady_request_set_cancel(call->request, call->cancel);
    catch_signals(cancel_on_signal, call->cancel);
    /* A signal that cuts the reading of a body short has cancelled the call already. Sending it
     * then reaches no server, and gives the result to report. */
    const bool is_finished = finish_request(arguments, call->request);
    call->reply.heads.asks_for_part =
        steady_headers_get(steady_request_headers(call->request), "Range");
    return is_finished || signals_caught() > 0;
}

/* To the library a redirect that is not followed is a failure, but to -I it is the answer. */
static bool takes_redirect(const struct call *call, const steady_result *result)
{
    return reply_is_answer(&call->reply, result) &&
           steady_result_outcome(result) != STEADY_SUCCEEDED;
}

static bool write_report(struct call *call, const steady_result *result, bool is_complete)
{
    if (!call->report.path)
        return true;
    json_t *report = steady_result_report(result);
    size_t length = 0;
    char *text = NULL;
    const bool is_made =
        report &&
        (!takes_redirect(call, result) ||
         json_object_update_new(report, json_pack("{s:s, s:s, s:s}", "outcome",
                                                  steady_outcome_name(STEADY_SUCCEEDED), "stop",
                                                  steady_stop_name(STEADY_STOP_DONE), "message",
                                                  "the call succeeded")) == 0);
    if (is_made && (is_complete || json_object_set_new(report, "incomplete", json_true()) == 0))
        text = steady_json_dump(report, &length);
    json_decref(report);
    if (!text)
        return complain("cannot write %s: out of memory", call->report.path);
    text[length] = '\n';
    const bool is_written = output_write(&call->report, text, length + 1);
    free(text);
    return is_written;
}

static bool print_variables(struct call *call, const steady_result *result, int exit_status)
{
    struct transfer *transfer = &call->transfer;
    transfer->request = call->request;
    transfer->path = call->reply.is_standard_output ? NULL : call->reply.path;
    transfer->heads = &call->reply.heads;
    transfer->exit_status = exit_status;
    transfer->takes_redirect = takes_redirect(call, result);
    size_t length = 0;
    if (steady_request_body(call->request, &length) && steady_result_was_sent(result))
        transfer->uploaded = (int64_t)length;
    steady_result_body(result, &length);
    const int status = steady_result_status(result);
    if (status / 100 != 2 || call->reply.route == REPLY_IN_RESULT)
        transfer->downloaded = (int64_t)length;
    else if (status == 206)
        transfer->downloaded -= call->reply.partial.kept_bytes;
    return !call->format || write_out(call->format, result, transfer);
}

/* Tells how the last request ended. 1 and 2 invite a second run, so they never follow a write that
 * may have been applied. */
static int conclude(struct call *call, const steady_result *result, bool is_complete)
{
    const steady_outcome outcome = steady_result_outcome(result);
    const bool is_answer = reply_is_answer(&call->reply, result);
    if (outcome == STEADY_FAILED && call->pages.count == 0 &&
        steady_result_fault(result) == STEADY_FAULT_INVALID && !steady_result_was_sent(result)) {
        complain("%s", steady_result_message(result));
        return EXIT_USAGE;
    }
    if (!is_answer && call->session.shows_errors)
        complain("%s%s", steady_result_message(result),
                 way_out(call->arguments, call->request, result));
    const bool wrote = steady_request_is_write(call->request) &&
                       (outcome == STEADY_SUCCEEDED || call->pages.count > 0);
    const int failure = wrote || outcome == STEADY_UNKNOWN ? EXIT_UNKNOWN : EXIT_FAILED;
    is_complete &=
        print_variables(call, result, is_answer && is_complete ? EXIT_SUCCEEDED : failure);
    if (write_report(call, result, is_complete) && is_complete && is_answer)
        return EXIT_SUCCEEDED;
    if (wrote && outcome == STEADY_SUCCEEDED) {
        const char *key = steady_result_idempotency_key(result);
        complain("the write itself succeeded (status %d%s%s); do not send it again",
                 steady_result_status(result), key ? ", idempotency key " : "", key ? key : "");
    }
    return failure;
}

static int send_once(struct call *call)
{
    steady_result *result = steady_client_send(call->session.client, call->request);
    const int status = conclude(call, result, reply_deliver(&call->reply, result));
    steady_result_free(result);
    return status;
}

static int send_for_each_page(struct call *call)
{
    struct pages *pages = &call->pages;
    steady_pager *pager = pages_start(pages, call->session.client, call->request);
    steady_result *last = NULL; /* a copy, since the pager frees a page to look for the next */
    bool is_delivered = pager != NULL;
    for (const steady_result *page = NULL;
         is_delivered && pages->count < pages->max_count && (page = steady_pager_next(pager));) {
        pages->count += steady_result_outcome(page) == STEADY_SUCCEEDED ? 1 : 0;
        steady_result_free(last);
        last = steady_result_copy(page);
        is_delivered = reply_deliver(&call->reply, page) && (last || complain_no_memory());
        session_flush_spans(&call->session);
    }
    const int without_result =
        pager && steady_request_is_write(call->request) ? EXIT_UNKNOWN : EXIT_FAILED;
    const int status =
        last ? conclude(call, last, is_delivered && !pages->has_failed) : without_result;
    steady_result_free(last);
    steady_pager_free(pager);
    return status;
}

int run_call(struct arguments *arguments)
{
    struct call call = {.arguments = arguments};
    int status = EXIT_USAGE;
    if (prepare(&call, arguments))
        status = call.pages.is_wanted ? send_for_each_page(&call) : send_once(&call);
    session_close(&call.session);
    steady_cancel_free(call.cancel);
    steady_request_free(call.request);
    reply_close(&call.reply);
    pages_close(&call.pages);
    output_close(&call.report);
    return status;
}
