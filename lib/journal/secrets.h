/* The credentials of a request, remembered so that a reply that echoes them can be stored. */
#ifndef SY_JOURNAL_SECRETS_H
#define SY_JOURNAL_SECRETS_H

#include <steady/types.h>

/* lib/secrets has functions of these names. */
#define sy_secrets_add_header sy_journal_secrets_add_header
#define sy_secrets_add_options sy_journal_secrets_add_options
#define sy_secrets_mask sy_journal_secrets_mask

/* Zeroed, it is empty. */
struct sy_secrets {
    struct sy_secret *first;
    bool has_failed; /* memory ran out, so some are missing */
};

void sy_secrets_add(struct sy_secrets *secrets, const char *value, size_t length);

/* Adds the credentials in a secret header: a token without its scheme, and each cookie. */
void sy_secrets_add_header(struct sy_secrets *secrets, const char *value);

/* Adds those in options, which may be NULL, and in their headers. */
void sy_secrets_add_options(struct sy_secrets *secrets, const steady_options *options);

void sy_secrets_clear(struct sy_secrets *secrets);

/* Overwrites each with asterisks. */
void sy_secrets_mask(const struct sy_secrets *secrets, char *text, size_t length);

/* Overwrites whatever reads like the value of an Authorization header. That covers what the journal
 * never sees: encoded passwords, and tokens from a token source. A NUL must follow the text. */
void sy_secrets_mask_schemes(char *text, size_t length);

/* An option's value, for the caller to free(). NULL without memory. */
char *sy_option_text(const steady_options *options, const char *name);

#endif
