#include "client/profile.h"

#include "base/text.h"

#include <string.h>

/* doc/providers.md gives the source of each value. */
static const struct sy_profile profiles[] = {
    {"none", {{NULL, NULL}}},
    {"stripe",
     {{"server-dedupes", "true"},
      {"key-max-length", "255"},
      {"key-retention", "24h"},
      {"should-retry-header", "Stripe-Should-Retry"}}},
    /* The draft gives the key's form, and warns that a server may ignore it. */
    {"ietf", {{"key-quoted", "true"}}},
};

const struct sy_profile *sy_profile_find(const char *name)
{
    for (size_t i = 0; name && i < SY_COUNT(profiles); i++)
        if (sy_same_name(profiles[i].name, name))
            return &profiles[i];
    return NULL;
}

bool sy_profile_exists(const char *name)
{
    return sy_profile_find(name) != NULL;
}

const char *sy_profile_value(const struct sy_profile *profile, const char *option)
{
    for (size_t i = 0; i < SY_PROFILE_MAX_VALUES && profile->values[i].option; i++)
        if (strcmp(profile->values[i].option, option) == 0)
            return profile->values[i].text;
    return NULL;
}
