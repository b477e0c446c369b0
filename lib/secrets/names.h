/* Which names are those of secrets. For headers, see steady_name_is_secret. */
#ifndef SY_SECRETS_NAMES_H
#define SY_SECRETS_NAMES_H

#include "secrets/secrets.h"

/* Whether a field is secret, by its whole name and that of the object around it, ignoring case, _
 * and -. A name such as "card[number]" or "card.number" gives both. The parent is "" or what an
 * earlier call left there, and is replaced by the field's own name, for its members. */
bool sy_field_is_secret(const struct sy_secrets *secrets, char parent[SY_SECRET_NAME_SIZE],
                        const char *name, size_t length);

/* Whether "name=value" only chooses a page, so that a log can show it. */
bool sy_parameter_is_paging(const char *parameter, const char *end);

#endif
