/* `steady journal`: its flags, the choice of action, and the two actions that only edit. */
#include "../input.h"
#include "../output.h"
#include "../say.h"
#include "actions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

steady_journal *journal_open(const struct arguments *arguments, steady_client *client,
                             unsigned flags)
{
    steady_error *error = NULL;
    steady_journal *journal =
        steady_journal_open(arguments->operands[JOURNAL_OPERAND], client, flags, &error);
    if (!journal)
        complain_of(error);
    return journal;
}

static int close_and_finish(steady_journal *journal, steady_error *error)
{
    steady_journal_close(journal);
    if (!error)
        return finish_printing();
    const bool is_bad_input = steady_error_fault(error) == STEADY_FAULT_INVALID;
    complain_of(error);
    return is_bad_input ? EXIT_USAGE : EXIT_FAILED;
}

static bool add_piece(const char *bytes, size_t length, void *stream)
{
    return fwrite(bytes, 1, length, stream) == length || complain_no_memory();
}

/* Sets *bytes, for the caller to free() either way. False after a complaint. */
static bool read_reply(const char *path, char **bytes, size_t *length)
{
    FILE *stream = open_memstream(bytes, length);
    if (!stream)
        return complain_no_memory();
    const bool is_read = read_pieces(open_input(path), path, add_piece, stream);
    return (fclose(stream) == 0 || complain_no_memory()) && is_read;
}

static int journal_resolve(struct arguments *arguments)
{
    const char *id = arguments->operands[FIRST_ID_OPERAND];
    const char *word = arguments->operands[FIRST_ID_OPERAND + 1];
    const steady_outcome outcome = strcmp(word, "failed") == 0 ? STEADY_FAILED : STEADY_SUCCEEDED;
    if (strcmp(word, steady_outcome_name(outcome)) != 0) {
        complain("a call is resolved as succeeded or failed, not as \"%s\"", word);
        return EXIT_USAGE;
    }
    const char *note = flag_value(arguments, "note");
    const char *path = flag_value(arguments, "reply");
    char *reply = NULL;
    size_t length = 0;
    const bool is_ready =
        !path || (outcome == STEADY_SUCCEEDED ? read_reply(path, &reply, &length)
                                              : complain("--reply is for a call that succeeded"));
    steady_journal *journal = is_ready ? journal_open(arguments, NULL, 0) : NULL;
    steady_error *error = NULL;
    if (journal &&
        (path ? steady_journal_resolve_with_body(journal, id, note, reply, length, &error)
              : steady_journal_resolve(journal, id, outcome, note, &error)))
        say(outcome == STEADY_FAILED ? "%s has failed: a retry or a rerun will send it again"
                                     : "%s has succeeded: it will not be sent again",
            id);
    free(reply);
    return journal ? close_and_finish(journal, error) : EXIT_USAGE;
}

static int journal_prune(struct arguments *arguments)
{
    const int64_t day_ms = INT64_C(24) * 3600 * 1000;
    int64_t days = 30;
    steady_journal *journal =
        flag_number(arguments, "days", 0, 36500, &days) ? journal_open(arguments, NULL, 0) : NULL;
    if (!journal)
        return EXIT_USAGE;
    size_t count = 0;
    steady_error *error = NULL;
    if (steady_journal_prune(journal, days * day_ms, &count, &error))
        say("Pruned %zu call%s. Every id and outcome stays.", count, count == 1 ? "" : "s");
    return close_and_finish(journal, error);
}

static int journal_init(struct arguments *arguments)
{
    steady_error *error = NULL;
    if (steady_journal_init(arguments->operands[JOURNAL_OPERAND], &error))
        return EXIT_SUCCEEDED;
    complain_of(error);
    return EXIT_USAGE;
}

static int journal_schema(struct arguments *arguments)
{
    (void)arguments;
    (void)fputs(steady_journal_schema(), stdout);
    return finish_printing();
}

static const struct action {
    const char *name;
    const char *operands; /* after the action */
    size_t min_operands;
    size_t max_operands;
    const char *flags[3];
    int (*run)(struct arguments *arguments);
} actions[] = {
    {"list", " JOURNAL", 1, 1, {"dead", "outcome", "json"}, journal_list},
    {"show", " JOURNAL ID", 2, 2, {"body"}, journal_show},
    {"retry", " JOURNAL ID... (or --dead)", 1, SIZE_MAX, {"dead"}, journal_retry},
    {"resolve", " JOURNAL ID succeeded|failed", 3, 3, {"note", "reply"}, journal_resolve},
    {"prune", " JOURNAL", 1, 1, {"days"}, journal_prune},
    {"init", " JOURNAL", 1, 1, {NULL}, journal_init},
    {"schema", "", 0, 0, {NULL}, journal_schema},
};

static const struct flag flags[] = {
    {"dead", 0, NULL, .topic = "Journal",
     .help = "With list and retry: the dead letters, which are all the calls that have neither "
             "succeeded nor been refused for good, and that no worker is to send. Both keep to "
             "--queue, which in a database is \"default\" for retry."},
    {"outcome", 0, "succeeded|failed|unknown|pending",
     .help = "With list: only the calls with this outcome."},
    {"json", 0, NULL, .help = "With list: print a JSON object for each call, as show does."},
    {"body", 0, NULL, .help = "With show: print the stored reply's body and nothing else."},
    {"note", 0, "TEXT", .help = "With resolve: how you found out. It is kept with the call."},
    {"reply", 0, "FILE", .help = "With resolve succeeded: keep this as the call's reply."},
    {"days", 0, "N", .help = "With prune: spare the calls that ended in the last N days.",
     .initial = "30"},
    {0},
};

static bool takes_flag(const struct action *action, const char *name)
{
    for (size_t i = 0; i < COUNT(action->flags) && action->flags[i]; i++)
        if (strcmp(action->flags[i], name) == 0)
            return true;
    return false;
}

static bool fits(const struct action *action, const struct arguments *arguments)
{
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag_count(arguments, flag->name) > 0 && !takes_flag(action, flag->name))
            return complain("steady journal %s has no --%s", action->name, flag->name);
    const size_t count = arguments->operand_count - JOURNAL_OPERAND;
    return (count >= action->min_operands && count <= action->max_operands) ||
           complain("usage: steady journal %s [flags]%s", action->name, action->operands);
}

static int run(struct arguments *arguments)
{
    for (size_t i = 0; i < COUNT(actions); i++)
        if (strcmp(actions[i].name, arguments->operands[0]) == 0)
            return fits(&actions[i], arguments) ? actions[i].run(arguments) : EXIT_USAGE;
    complain("steady journal has no action \"%s\": use list, show, retry, resolve, prune, init or "
             "schema",
             arguments->operands[0]);
    return EXIT_USAGE;
}

const struct command journal_command = {
    .name = "journal",
    .operands = "ACTION JOURNAL [ID]...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Look at a journal, and settle its dead letters.",
    .description =
        "JOURNAL is the FILE.journal of a batch, a file that a program keeps, or a postgres:// "
        "URL. All but "
        "retry work while it is in use.\n"
        " list JOURNAL                         a line for each call\n"
        " show JOURNAL ID                      its key, request, reply and history\n"
        " retry JOURNAL ID...                  send it again, if that is safe\n"
        " resolve JOURNAL ID succeeded|failed  record what you found out\n"
        " prune JOURNAL                        drop old details, but keep the ids\n"
        " init JOURNAL                         create it, or upgrade it\n"
        " schema                               print the SQL that init runs in PostgreSQL\n"
        "A journal holds no credentials, so give retry the credentials, headers and options of the "
        "first run. It prints a line for each call, and exits with 3 if any is unknown, or else 1 "
        "if any failed.",
    .words = "list show retry resolve prune init schema",
    .flags = flags,
    .shares = SHARES_SENDING,
    .run = run,
};
