/* `steady journal list` and `show`, which change nothing. */
#include "../output.h"
#include "../say.h"
#include "actions.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct listing {
    const struct arguments *arguments;
    steady_journal *journal;
    const char *outcome; /* or NULL for any */
    bool is_dead_only;
    bool is_json;
    size_t count;
    bool has_trouble;
};

/* In a database, an unfinished call is a worker's business. */
bool is_dead_letter(const struct arguments *arguments, const steady_entry *entry)
{
    if (steady_entry_is_finished(entry))
        return !steady_entry_is_final(entry);
    return steady_entry_due_in_ms(entry) == 0 &&
           !steady_journal_is_url(arguments->operands[JOURNAL_OPERAND]);
}

bool is_in_queue(const struct arguments *arguments, const steady_entry *entry)
{
    char queue[1024];
    return !steady_options_is_set(arguments->options, "queue") ||
           (steady_options_get(arguments->options, "queue", queue, sizeof queue) < sizeof queue &&
            strcmp(queue, steady_entry_queue(entry)) == 0);
}

bool print_object(json_t *object, const steady_entry *entry)
{
    size_t length = 0;
    const char *body = entry ? steady_entry_body(entry, &length) : NULL;
    if (body)
        (void)json_object_set_new(object, "body", json_stringn(body, length));
    char *text = object ? steady_json_dump(object, NULL) : NULL;
    json_decref(object);
    if (!text)
        return complain_no_memory();
    puts(text);
    free(text);
    return true;
}

/* Nobody must pay again for a call that a worker, a resume or a rerun has yet to send. */
static bool is_pending(const struct arguments *arguments, const steady_entry *entry)
{
    return !steady_entry_is_finished(entry) &&
           (steady_entry_outcome(entry) == STEADY_FAILED || !is_dead_letter(arguments, entry));
}

/* The description is read after the entry, so a retry may have begun in between. */
static bool print_description(const struct arguments *arguments, steady_journal *journal,
                              const steady_entry *entry)
{
    steady_error *error = NULL;
    json_t *description = steady_journal_describe(journal, steady_entry_id(entry), &error);
    if (!description)
        return complain_of(error);
    const char *outcome = json_string_value(json_object_get(description, "outcome"));
    if (json_is_false(json_object_get(description, "finished")) &&
        (is_pending(arguments, entry) || strcmp(outcome, "failed") == 0) &&
        json_object_update_new(description,
                               json_pack("{s:s, s:n, s:s}", "outcome", "pending", "stop", "message",
                                         "it has not ended, and may yet be applied")) != 0) {
        json_decref(description);
        return complain_no_memory();
    }
    return print_object(description, entry);
}

/* An id is someone's text, which must not forge a line or drive the terminal. */
static void print_escaped(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at == 0x7f)
            printf("\\x%02x", *at);
        else
            putchar(*at);
}

static void print_row(const steady_entry *entry, const char *outcome, bool is_first)
{
    if (is_first)
        printf("%-9s  %-10s  %-6s  %-36s  %s\n", "OUTCOME", "STATE", "STATUS", "KEY", "ID");
    char status[16] = "-";
    if (steady_entry_status(entry))
        (void)snprintf(status, sizeof status, "%d", steady_entry_status(entry));
    const char *state = steady_entry_is_final(entry) ? "settled" : "dead";
    const char *key = steady_entry_idempotency_key(entry);
    printf("%-9s  %-10s  %-6s  %-36s  ", outcome,
           steady_entry_is_finished(entry) ? state : "unfinished", status, key ? key : "-");
    print_escaped(steady_entry_id(entry));
    putchar('\n');
}

static bool list_entry(const steady_entry *entry, void *user)
{
    struct listing *listing = user;
    const char *outcome = is_pending(listing->arguments, entry)
                              ? "pending"
                              : steady_outcome_name(steady_entry_outcome(entry));
    if ((listing->outcome && strcmp(listing->outcome, outcome) != 0) ||
        (listing->is_dead_only && !is_dead_letter(listing->arguments, entry)) ||
        !is_in_queue(listing->arguments, entry))
        return true;
    if (listing->is_json)
        listing->has_trouble = !print_description(listing->arguments, listing->journal, entry);
    else
        print_row(entry, outcome, listing->count == 0);
    listing->count++;
    return !listing->has_trouble && !ferror(stdout);
}

static bool check_outcome(const char *word)
{
    for (steady_outcome each = STEADY_SUCCEEDED; word && each <= STEADY_UNKNOWN; each++)
        if (strcmp(word, steady_outcome_name(each)) == 0)
            return true;
    return !word || strcmp(word, "pending") == 0 ||
           complain("--outcome takes succeeded, failed, unknown or pending, not \"%s\"", word);
}

int journal_list(struct arguments *arguments)
{
    struct listing listing = {.arguments = arguments,
                              .outcome = flag_value(arguments, "outcome"),
                              .is_dead_only = flag_is_on(arguments, "dead"),
                              .is_json = flag_is_on(arguments, "json")};
    if (check_outcome(listing.outcome))
        listing.journal = journal_open(arguments, NULL, STEADY_JOURNAL_READ_ONLY);
    steady_error *error = NULL;
    const bool is_listed =
        listing.journal &&
        (steady_journal_list(listing.journal, list_entry, &listing, &error) || complain_of(error));
    steady_journal_close(listing.journal);
    return is_listed && !listing.has_trouble ? finish_printing() : EXIT_USAGE;
}

int journal_show(struct arguments *arguments)
{
    steady_journal *journal = journal_open(arguments, NULL, STEADY_JOURNAL_READ_ONLY);
    if (!journal)
        return EXIT_USAGE;
    steady_error *error = NULL;
    steady_entry *entry =
        steady_journal_find(journal, arguments->operands[FIRST_ID_OPERAND], &error);
    bool is_shown = entry || complain_of(error);
    if (entry && flag_is_on(arguments, "body")) {
        size_t length = 0;
        const char *body = steady_entry_body(entry, &length);
        (void)fwrite(body, 1, length, stdout);
    } else if (entry) {
        is_shown = print_description(arguments, journal, entry);
    }
    steady_entry_free(entry);
    steady_journal_close(journal);
    return is_shown ? finish_printing() : EXIT_USAGE;
}
