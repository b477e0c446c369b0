/* --dry-run: a line for each row, with what a run would do about it. */
#include "batch.h"

#include "../command.h"
#include "../say.h"

#include <stdlib.h>

static const char *const plan_names[] = {
    [STEADY_PLAN_SEND] = "send", [STEADY_PLAN_REPLAY] = "replay", [STEADY_PLAN_STORED] = "stored"};

static bool show_row(const struct batch *batch, const struct row *row, steady_plan plan)
{
    steady_request *request = row_request(row);
    char *url = steady_client_check(batch->session.client, request, NULL);
    json_t *fields = NULL;
    if (url) {
        char shown[8192];
        steady_redact_url(url, shown, sizeof shown);
        fields = json_pack("{ss ss ss}", "plan", plan_names[plan], "method",
                           steady_request_method(request), "url", shown);
    }
    char *text = fields ? steady_json_dump(fields, NULL) : NULL;
    const bool is_shown = text != NULL;
    if (text)
        printf("{\"id\":%s,\"line\":%zu,%s\n", row->parts[ROW_ID_JSON], row->line, text + 1);
    free(text);
    json_decref(fields);
    free(url);
    steady_request_free(request);
    return is_shown || complain_no_memory();
}

int batch_show(struct batch *batch)
{
    size_t counts[COUNT(plan_names)] = {0};
    for (uint32_t number = 0; number < batch->shelf.count && !ferror(stdout); number++) {
        const steady_plan plan = batch_plan(batch, number);
        struct row row;
        if (!shelf_get(&batch->shelf, number, &row) || !show_row(batch, &row, plan))
            return EXIT_FAILED;
        counts[plan]++;
    }
    const int status = finish_printing();
    if (status == EXIT_SUCCEEDED && !batch->session.is_silent)
        say("Dry run: %zu to send, %zu unknown to repeat if that is safe, %zu settled in the "
            "journal. Nothing was sent.",
            counts[STEADY_PLAN_SEND], counts[STEADY_PLAN_REPLAY], counts[STEADY_PLAN_STORED]);
    return status;
}
