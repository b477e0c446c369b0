/* --dry-run: a line for each row, with what a run would do about it. */
#include "batch.h"

#include "../command.h"
#include "../say.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

static const char *const plan_names[] = {
    [STEADY_PLAN_SEND] = "send", [STEADY_PLAN_REPLAY] = "replay", [STEADY_PLAN_STORED] = "stored"};

static bool print_plan(const struct batch *batch, const struct row *row,
                       const steady_request *request, const char *url, steady_plan plan)
{
    char redacted[8192];
    steady_redact_url(url, redacted, sizeof redacted);
    char *quoted = steady_json_quote(redacted, strlen(redacted), NULL);
    size_t length = 0;
    char *body = steady_redact_body(request, batch->arguments->options, &length);
    const bool is_printed = quoted && body && report_begin(stdout, row) &&
                            printf("\"plan\":\"%s\",\"method\":\"%s\",\"url\":%s", plan_names[plan],
                                   steady_request_method(request), quoted) > 0 &&
                            report_end(stdout, body, length);
    free(body);
    free(quoted);
    return is_printed || ferror(stdout) || complain_no_memory();
}

static bool show_row(const struct batch *batch, const struct row *row, steady_plan *plan)
{
    steady_request *request = row_request(row);
    steady_error *error = NULL;
    char *url = steady_client_check(batch->session.client, request, &error);
    const bool is_planned =
        url && (!batch->journal || !row->id ||
                steady_journal_check(batch->journal, row->id, request, plan, &error));
    const bool is_shown =
        is_planned ? print_plan(batch, row, request, url, *plan) : complain_of(error);
    free(url);
    steady_request_free(request);
    return is_shown;
}

int batch_show(struct batch *batch)
{
    size_t counts[COUNT(plan_names)] = {0};
    table_select_all(batch->table);
    for (struct row row; !ferror(stdout) && table_next(batch->table, &row);) {
        steady_plan plan = STEADY_PLAN_SEND;
        if (!show_row(batch, &row, &plan))
            return EXIT_FAILED;
        counts[plan]++;
    }
    const int status = table_has_failed(batch->table) ? EXIT_FAILED : finish_printing();
    if (status == EXIT_SUCCEEDED && !batch->session.is_silent)
        say("Dry run: %zu to send, %zu unknown to repeat if that is safe, %zu settled in the "
            "journal. Nothing was sent.",
            counts[STEADY_PLAN_SEND], counts[STEADY_PLAN_REPLAY], counts[STEADY_PLAN_STORED]);
    return status;
}
