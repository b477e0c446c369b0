/* `steady journal retry`: sends stored calls again, with fresh credentials. */
#include "../headers.h"
#include "../say.h"
#include "../session.h"
#include "../signals.h"
#include "actions.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLS_AT_ONCE = 64
};

struct retrying {
    const struct arguments *arguments;
    struct session session;
    steady_journal *journal;
    size_t counts[STEADY_UNKNOWN + 1];
};

static void supply_option(const struct arguments *arguments, const char *name,
                          steady_request *request)
{
    if (!steady_options_is_set(arguments->options, name))
        return;
    const size_t size = steady_options_get(arguments->options, name, NULL, 0) + 1;
    char *value = malloc(size);
    if (value)
        steady_options_get(arguments->options, name, value, size);
    steady_request_set_option(request, name, value);
    free(value);
}

static void supply_header(const struct arguments *arguments, const char *name,
                          steady_request *request)
{
    const char *value = steady_headers_get(steady_options_headers(arguments->options), name);
    if (value) {
        steady_request_set_header(request, name, value);
    } else if (strcasecmp(name, "Authorization") == 0) {
        supply_option(arguments, "bearer", request);
        supply_option(arguments, "user", request);
    }
}

/* A call that had credentials of its own gets those of the command line in their place. */
static void prepare(const char *id, steady_request *request, void *user)
{
    static const char header[] = "header ";
    static const char option[] = "option ";
    const struct retrying *retrying = user;
    json_t *description = steady_journal_describe(retrying->journal, id, NULL);
    const json_t *withheld = json_object_get(description, "withheld");
    for (size_t i = 0; i < json_array_size(withheld); i++) {
        const char *part = json_string_value(json_array_get(withheld, i));
        if (strncmp(part, header, strlen(header)) == 0)
            supply_header(retrying->arguments, part + strlen(header), request);
        else if (strncmp(part, option, strlen(option)) == 0)
            supply_option(retrying->arguments, part + strlen(option), request);
    }
    json_decref(description);
    session_trace(&retrying->session, request);
}

static void report(const steady_entry *entry, void *user)
{
    struct retrying *retrying = user;
    retrying->counts[steady_entry_outcome(entry)]++;
    json_t *line = json_pack("{s:s}", "id", steady_entry_id(entry));
    if (json_object_update_new(line, steady_entry_report(entry)) == 0)
        print_object(json_incref(line), entry);
    else
        complain_no_memory();
    json_decref(line);
    (void)fflush(stdout);
    session_flush_spans(&retrying->session);
}

static void wait_for_room(const struct retrying *retrying)
{
    while (steady_journal_pending(retrying->journal) >= CALLS_AT_ONCE)
        steady_client_run_once(retrying->session.client, -1);
}

static void start(struct retrying *retrying, const steady_entry *entry)
{
    wait_for_room(retrying);
    steady_error *error = NULL;
    if (signals_caught() == 0 && steady_journal_retry(retrying->journal, steady_entry_id(entry),
                                                      prepare, report, retrying, &error))
        return;
    if (error)
        complain_of(error);
    retrying->counts[steady_entry_outcome(entry)]++;
}

/* Another process may have settled the call since it was listed. */
static bool start_if_dead(const steady_entry *listed, void *user)
{
    struct retrying *retrying = user;
    if (!is_dead_letter(retrying->arguments, listed) || !is_in_queue(retrying->arguments, listed))
        return true;
    wait_for_room(retrying);
    steady_error *error = NULL;
    steady_entry *entry = steady_journal_find(retrying->journal, steady_entry_id(listed), &error);
    if (!entry) {
        complain_of(error);
        retrying->counts[steady_entry_outcome(listed)]++;
    } else if (is_dead_letter(retrying->arguments, entry)) {
        start(retrying, entry);
    }
    steady_entry_free(entry);
    return true;
}

/* Finds each id that was named, and starts it if asked to. False after a complaint. */
static bool visit_named(struct retrying *retrying, bool starts)
{
    const struct arguments *arguments = retrying->arguments;
    for (size_t i = FIRST_ID_OPERAND; i < arguments->operand_count; i++) {
        steady_error *error = NULL;
        steady_entry *entry =
            steady_journal_find(retrying->journal, arguments->operands[i], &error);
        if (!entry)
            return complain_of(error);
        const bool has_succeeded = steady_entry_outcome(entry) == STEADY_SUCCEEDED;
        if (starts)
            start(retrying, entry);
        steady_entry_free(entry);
        if (has_succeeded && !starts)
            return complain("%s has succeeded, so it is not sent again", arguments->operands[i]);
    }
    return true;
}

static void cancel_calls(void *client)
{
    steady_client_cancel_all(client);
}

static int send_calls(struct retrying *retrying, bool is_every_dead_letter)
{
    if (!visit_named(retrying, false))
        return EXIT_USAGE;
    catch_signals(cancel_calls, retrying->session.client);
    steady_error *error = NULL;
    const bool has_seen_all =
        is_every_dead_letter
            ? steady_journal_list(retrying->journal, start_if_dead, retrying, &error) ||
                  complain_of(error)
            : visit_named(retrying, true);
    steady_client_run(retrying->session.client);
    if (!steady_journal_flush(retrying->journal, &error))
        complain_of(error);
    (void)finish_printing();

    const size_t *counts = retrying->counts;
    if (!retrying->session.is_silent)
        say("%zu succeeded, %zu failed, %zu unknown", counts[STEADY_SUCCEEDED],
            counts[STEADY_FAILED], counts[STEADY_UNKNOWN]);
    if (counts[STEADY_UNKNOWN] > 0 || !has_seen_all)
        return EXIT_UNKNOWN;
    return counts[STEADY_FAILED] > 0 ? EXIT_FAILED : EXIT_SUCCEEDED;
}

/* As in a batch, a call waits for its turn and for a struggling server. */
static bool choose_defaults(struct arguments *arguments)
{
    static const char *const defaults[][2] = {
        {"wait-for-ready", "true"}, {"deadline-includes-queue", "false"}, {"concurrency", "auto"}};
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (!steady_options_is_set(arguments->options, defaults[i][0]) &&
            !set_option(arguments, defaults[i][0], defaults[i][1]))
            return false;
    return true;
}

/* A database holds the calls of other services too, and of whoever may submit. */
static bool keep_to_one_service(struct arguments *arguments)
{
    if (!steady_journal_is_url(arguments->operands[JOURNAL_OPERAND]))
        return true;
    const char *credential = steady_options_credential(arguments->options);
    if (credential && !steady_options_is_set(arguments->options, "base-url") &&
        !steady_options_is_set(arguments->options, "endpoints"))
        return complain("any call in the journal could send the credential \"%s\" to any server: "
                        "bind it to one with --base-url",
                        credential);
    return imply_option(arguments, "queue", "default");
}

int journal_retry(struct arguments *arguments)
{
    const bool is_every_dead_letter = flag_is_on(arguments, "dead");
    if (is_every_dead_letter == (arguments->operand_count > FIRST_ID_OPERAND)) {
        complain("steady journal retry takes either the ids of calls or --dead");
        return EXIT_USAGE;
    }
    struct retrying retrying = {.arguments = arguments};
    if (choose_defaults(arguments) && add_headers_to_options(arguments) &&
        keep_to_one_service(arguments) && session_open(&retrying.session, arguments, NULL, NULL))
        retrying.journal = journal_open(arguments, retrying.session.client, 0);
    const int status = retrying.journal ? send_calls(&retrying, is_every_dead_letter) : EXIT_USAGE;
    steady_journal_close(retrying.journal);
    session_close(&retrying.session);
    return status;
}
