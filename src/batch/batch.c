#include "batch.h"

#include "../command.h"
#include "../headers.h"
#include "../input.h"
#include "../say.h"
#include "calls.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *value;
} defaults[] = {
    {"concurrency", "auto"},
    {"deadline-includes-bodies", "false"},
    {"deadline-includes-queue", "false"},
    {"queue", "batch"},
    {"wait-for-ready", "true"},
};

static bool open_session(struct batch *batch, struct arguments *arguments)
{
    const char *journal = flag_value(arguments, "journal");
    if (journal && !*journal)
        return complain("--journal was given an empty path");
    if (journal && flag_is_on(arguments, "no-journal"))
        return complain("--journal and --no-journal contradict each other");
    if ((fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return complain("standard output is closed, so the results would be lost");
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (!imply_option(arguments, defaults[i].name, defaults[i].value))
            return false;
    return add_headers_to_options(arguments) &&
           session_open(&batch->session, arguments, calls_watch, &batch->session);
}

static int run(struct arguments *arguments)
{
    struct batch batch = {.arguments = arguments,
                          .path = arguments->operands[0],
                          .is_dry_run = flag_is_on(arguments, "dry-run")};
    const bool is_ready =
        open_session(&batch, arguments) && batch_load(&batch) && batch_check(&batch);
    int status = EXIT_USAGE;
    if (is_ready && batch.rows == 0 && batch.session.shows_errors)
        complain("%s is empty: it has no rows", input_name(batch.path));
    if (is_ready)
        status = batch.is_dry_run ? batch_show(&batch) : batch_run(&batch);
    else if (batch.bad_lines > 0)
        complain("nothing was sent%s",
                 batch.bad_lines < BAD_LINES_SHOWN ? "" : "; the later lines were not checked");
    /* The metrics of an earlier run stay, unless this one made calls. */
    if (!is_ready || batch.is_dry_run)
        output_close(&batch.session.metrics);

    steady_journal_close(batch.journal);
    session_close(&batch.session);
    table_free(batch.table);
    free(batch.journal_path);
    return status;
}

static const struct flag flags[] = {
    {"journal", 0, "PATH", .help = "Keep the journal here.", .initial = "FILE.journal",
     .topic = "Batches"},
    {"no-journal", 0, NULL, .help = "Keep no journal: running again sends every row again."},
    {"dry-run", 0, NULL, .help = "Check the rows and print what would be sent, without sending."},
    {0},
};

const struct command batch_command = {
    .name = "batch",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Make a call for each line of a JSON Lines file, and never pay twice.",
    .description =
        "FILE, or - for standard input, holds an object on each line: url, and optionally id, "
        "method, headers, idempotency_key, scope, meta, and one of json, form and body.\n"
        " {\"id\": \"order-7\", \"url\": \"https://api.example/charges\", \"json\": {\"cents\": "
        "500}}\n"
        "The whole file is checked before anything is sent. Each row's result is printed as a line "
        "of JSON, in the order in which they end.\n"
        "A batch with writes keeps a journal, and each write needs a unique id. Running it again "
        "sends only what is left and safe to send.\n"
        "Here --wait-for-ready is on, --concurrency is auto, and a row's deadline starts when it "
        "is first sent.\n"
        "One interrupt lets the rows in flight finish, and a second cancels them. The exit status "
        "is 3 if any row is unknown, else 1 if any failed, else 0; 2 means that nothing was sent.",
    .flags = flags,
    .shares = SHARES_SENDING,
    .run = run,
};
