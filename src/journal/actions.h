/* The actions of `steady journal`. Each returns an exit status. */
#ifndef COMMAND_JOURNAL_ACTIONS_H
#define COMMAND_JOURNAL_ACTIONS_H

#include "../command.h"

#include <steady/journal.h>

/* The operands are the action, the journal, and then the action's own. */
enum {
    JOURNAL_OPERAND = 1,
    FIRST_ID_OPERAND = 2
};

int journal_list(struct arguments *arguments);
int journal_show(struct arguments *arguments);
int journal_retry(struct arguments *arguments);

/* NULL after a complaint. */
steady_journal *journal_open(const struct arguments *arguments, steady_client *client,
                             unsigned flags);

/* Whether a person still has to do something about the call. */
bool is_dead_letter(const struct arguments *arguments, const steady_entry *entry);

/* Whether the call is in the queue that the options name, if they name one. */
bool is_in_queue(const struct arguments *arguments, const steady_entry *entry);

/* Prints an object, which it takes, with the entry's body if that is UTF-8. The entry may be NULL.
 * False after a complaint. */
bool print_object(struct json_t *object, const steady_entry *entry);

#endif
