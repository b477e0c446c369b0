#include "calls.h"

#include "../say.h"
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A row that was submitted and has not ended. */
struct pending {
    struct calls *calls;
    struct place place;
    struct row row; /* only what its result shows */
    char text[];
};

/* Where a row's line goes, with the progress line out of its way. */
static FILE *results(const struct calls *calls)
{
    if (calls->shares_output)
        say_no_more();
    return calls->results.stream;
}

static void count(struct calls *calls, const struct row *row, bool is_printed, struct ending ending)
{
    if (!is_printed && !calls->results.error)
        calls->results.error = ENOMEM;
    ending.line = row->line;
    ending.is_write = row->is_write;
    tally_count(&calls->tally, &ending);
}

static void finish(struct pending *pending, bool is_printed, size_t reply_bytes,
                   struct ending ending)
{
    count(pending->calls, &pending->row, is_printed, ending);
    window_leave(&pending->calls->windows, &pending->place, reply_bytes);
    free(pending);
}

static void on_result(const steady_result *result, void *user)
{
    struct pending *pending = user;
    size_t reply_bytes = 0;
    steady_result_body(result, &reply_bytes);
    finish(pending, report_result(results(pending->calls), &pending->row, result), reply_bytes,
           (struct ending){.outcome = steady_result_outcome(result), .result = result});
}

static struct ending ending_of(const steady_entry *entry)
{
    const steady_result *result = steady_entry_result(entry);
    return (struct ending){.outcome = steady_entry_outcome(entry),
                           .is_from_journal = !result,
                           .result = result,
                           .entry = entry};
}

static void on_entry(const steady_entry *entry, void *user)
{
    struct pending *pending = user;
    size_t reply_bytes = 0;
    steady_entry_body(entry, &reply_bytes);
    finish(pending, report_entry(results(pending->calls), &pending->row, entry), reply_bytes,
           ending_of(entry));
}

static void log_row_event(const struct row *row, const steady_event *event)
{
    char label[128] = "";
    if (row && strcmp(row->typed_id, "null") != 0)
        (void)snprintf(label, sizeof label, "id %.100s: ", row->typed_id);
    else if (row)
        (void)snprintf(label, sizeof label, "line %" PRId64 ": ", row->line);
    log_labelled_event(label, event);
}

void calls_watch(const steady_event *event, void *user)
{
    const struct session *session = user;
    struct pending *pending = steady_event_tag(event);
    if (pending && steady_event_kind(event) == STEADY_EVENT_ATTEMPT_ENDED)
        window_note_attempt(&pending->place, steady_event_attempt(event));
    if (session->is_verbose)
        log_row_event(pending ? &pending->row : NULL, event);
}

static struct pending *pending_new(struct calls *calls, const struct row *row,
                                   struct window *window)
{
    const size_t id_size = strlen(row->typed_id) + 1;
    const size_t meta_size = row->meta ? strlen(row->meta) + 1 : 0;
    struct pending *pending = malloc(sizeof *pending + id_size + meta_size);
    if (!pending)
        return NULL;
    const size_t bytes = id_size + meta_size + strlen(row->head) + row->body_length;
    *pending = (struct pending){.calls = calls,
                                .place = {.window = window, .line = row->line, .bytes = bytes},
                                .row = {.line = row->line, .is_write = row->is_write}};
    pending->row.typed_id = memcpy(pending->text, row->typed_id, id_size);
    if (row->meta)
        pending->row.meta = memcpy(pending->text + id_size, row->meta, meta_size);
    return pending;
}

static bool submit(struct batch *batch, const struct row *row, struct pending *pending,
                   steady_error **error)
{
    steady_request *request = row_request(row);
    steady_request_set_tag(request, pending);
    session_trace(&batch->session, request);
    const bool is_accepted =
        request &&
        (batch->journal && row->id
             ? steady_journal_submit(batch->journal, row->id, request, on_entry, pending, error)
             : steady_client_submit(batch->session.client, request, on_result, pending));
    steady_request_free(request);
    return is_accepted;
}

void calls_start(struct calls *calls, const struct row *row, struct window *window)
{
    struct pending *pending = pending_new(calls, row, window);
    steady_error *error = NULL;
    if (pending && submit(calls->batch, row, pending, &error)) {
        window_enter(&calls->windows, &pending->place);
        return;
    }
    complain("line %" PRId64 " cannot be started: %s", row->line,
             error ? steady_error_message(error) : "out of memory");
    steady_error_free(error);
    free(pending);
    calls->has_trouble = true;
    calls_skip(calls, row);
}

/* An earlier run may have paid this row, so not sending it now does not make it failed. */
void calls_skip(struct calls *calls, const struct row *row)
{
    const struct batch *batch = calls->batch;
    FILE *stream = results(calls);
    steady_error *error = NULL;
    steady_entry *entry =
        batch->is_rerun && row->id ? steady_journal_find(batch->journal, row->id, &error) : NULL;
    if (entry && (steady_entry_is_final(entry) || steady_entry_outcome(entry) != STEADY_FAILED)) {
        count(calls, row, report_entry(stream, row, entry), ending_of(entry));
    } else if (!error || steady_error_fault(error) == STEADY_FAULT_INVALID) {
        const char *why = "not sent: the batch stopped before this row";
        count(calls, row, report_unsent(stream, row, STEADY_FAILED, why),
              (struct ending){.outcome = STEADY_FAILED});
    } else {
        const char *why = "not sent by this run, and an earlier run's result cannot be read";
        count(calls, row, report_unsent(stream, row, STEADY_UNKNOWN, why),
              (struct ending){.outcome = STEADY_UNKNOWN, .is_from_journal = true});
        if (!calls->has_trouble)
            complain("%s", steady_error_message(error));
        calls->has_trouble = true;
    }
    steady_error_free(error);
    steady_entry_free(entry);
}
