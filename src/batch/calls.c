#include "calls.h"

#include "../say.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Past this much unread output, waiting for the reader is the lesser evil. */
    BACKLOG_LIMIT = 32 << 20
};

/* What a pending row's completion needs to know. */
struct ticket {
    struct calls *calls;
    uint32_t number;
    bool is_write;
    size_t line;
    size_t size;
    char id_json[];
};

static void close_ticket(struct ticket *ticket, struct ending ending)
{
    struct calls *calls = ticket->calls;
    ending.line = ticket->line;
    ending.is_write = ticket->is_write;
    tally_count(&calls->tally, &ending);
    feed_release(&calls->batch->feed, ticket->number, ticket->size);
    free(ticket);
    if (printer_backlog(&calls->printer) > BACKLOG_LIMIT)
        printer_write(&calls->printer, -1);
}

static void on_result(const steady_result *result, void *user)
{
    struct ticket *ticket = user;
    report_begin(&ticket->calls->printer.text, ticket->id_json, ticket->line);
    report_result(&ticket->calls->printer.text, result);
    close_ticket(ticket,
                 (struct ending){.outcome = steady_result_outcome(result), .result = result});
}

static void on_entry(const steady_entry *entry, void *user)
{
    struct ticket *ticket = user;
    report_begin(&ticket->calls->printer.text, ticket->id_json, ticket->line);
    report_entry(&ticket->calls->printer.text, entry);
    const steady_result *result = steady_entry_result(entry);
    close_ticket(ticket, (struct ending){.outcome = steady_entry_outcome(entry),
                                         .is_from_journal = !result,
                                         .result = result});
}

static bool submit(struct batch *batch, const struct row *row, struct ticket *ticket)
{
    steady_request *request = row_request(row);
    session_trace(&batch->session, request);
    steady_error *error = NULL;
    const bool is_accepted =
        batch->journal && row->parts[ROW_ID]
            ? steady_journal_submit(batch->journal, row->parts[ROW_ID], request, on_entry, ticket,
                                    &error)
            : steady_client_submit(batch->session.client, request, on_result, ticket);
    if (!is_accepted)
        complain("line %zu cannot be started: %s", row->line,
                 error ? steady_error_message(error) : "out of memory");
    steady_error_free(error);
    steady_request_free(request);
    return is_accepted;
}

static bool try_to_start(struct calls *calls, uint32_t number)
{
    struct row row;
    if (!shelf_get(&calls->batch->shelf, number, &row))
        return false;
    const size_t id_size = strlen(row.parts[ROW_ID_JSON]) + 1;
    struct ticket *ticket = malloc(sizeof *ticket + id_size);
    if (!ticket)
        return complain_no_memory();
    *ticket = (struct ticket){calls, number, row.is_write, row.line, row.size};
    memcpy(ticket->id_json, row.parts[ROW_ID_JSON], id_size);
    if (!submit(calls->batch, &row, ticket)) {
        free(ticket);
        return false;
    }
    feed_hold(&calls->batch->feed, number, row.size);
    return true;
}

void calls_start(struct calls *calls, uint32_t number)
{
    if (!try_to_start(calls, number)) {
        calls->has_trouble = true;
        calls_skip(calls, number);
    }
}

static void report_skipped(struct calls *calls, const struct row *row, struct ending *ending)
{
    struct bytes *text = &calls->printer.text;
    report_begin(text, row->parts[ROW_ID_JSON], row->line);
    if (!ending->is_from_journal) {
        report_unsent(text, ending->outcome, "not sent: the batch stopped before this row");
        return;
    }
    steady_error *error = NULL;
    steady_entry *entry = steady_journal_find(calls->batch->journal, row->parts[ROW_ID], &error);
    if (entry) {
        ending->outcome = steady_entry_outcome(entry);
        report_entry(text, entry);
    } else {
        report_unsent(text, ending->outcome,
                      "not sent by this run, and an earlier run's result cannot be read");
        if (!calls->has_trouble)
            complain("%s", steady_error_message(error));
        calls->has_trouble = true;
    }
    steady_error_free(error);
    steady_entry_free(entry);
}

void calls_skip(struct calls *calls, uint32_t number)
{
    struct batch *batch = calls->batch;
    /* An earlier run may have paid this row, so not sending it now does not make it failed. */
    const bool has_past = batch_plan(batch, number) != STEADY_PLAN_SEND;
    struct ending ending = {.outcome = has_past ? STEADY_UNKNOWN : STEADY_FAILED,
                            .is_from_journal = has_past};
    struct row row;
    if (shelf_get(&batch->shelf, number, &row)) {
        ending.is_write = row.is_write;
        report_skipped(calls, &row, &ending);
    } else {
        calls->has_trouble = true;
    }
    tally_count(&calls->tally, &ending);
    feed_hold(&batch->feed, number, 0);
    feed_release(&batch->feed, number, 0);
}
