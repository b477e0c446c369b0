/* What is secret, by its name or its look. For headers, see steady_name_is_secret. */
#ifndef SY_SECRETS_NAMES_H
#define SY_SECRETS_NAMES_H

#include "secrets/secrets.h"

/* Whether a field is secret, by its whole name and that of the object around it, ignoring case, _
 * and -. A name such as "card[number]" or "card.number" gives both. The parent is "" or what an
 * earlier call left there, and is replaced by the field's own name, for its members. */
bool sy_field_is_secret(const struct sy_secrets *secrets, char parent[SY_SECRET_NAME_SIZE],
                        const char *name, size_t length);

/* Whether a name that is ordinary in a body, such as "key", is a credential's in a query. */
bool sy_parameter_is_credential(const struct sy_secrets *secrets, const char *name, size_t length);

/* Whether "name=value" only chooses a page, so that a log can show it. */
bool sy_parameter_is_paging(const char *parameter, const char *end);

enum {
    SY_CREDENTIAL_SIZE = 256 /* a longer one is judged by its start */
};

/* For the word after "Basic " or "Bearer ": what it is made of, and whether it is more than prose.
 */
bool sy_is_credential_byte(char c, bool is_basic);
bool sy_word_is_credential(const char word[SY_CREDENTIAL_SIZE], bool is_basic);

#endif
