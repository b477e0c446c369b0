/* Providers' idempotency contracts, each a row of option values. */
#ifndef SY_OPTIONS_PROFILE_H
#define SY_OPTIONS_PROFILE_H

#include "base/common.h"

#define SY_PROFILE_NAMES "none|adyen|checkout|ietf|mollie|paypal|square|stripe"

enum {
    SY_PROFILE_MAX_VALUES = 8
};

struct sy_profile {
    const char *name;
    struct sy_profile_value {
        const char *option; /* NULL after the last */
        const char *text;
    } values[SY_PROFILE_MAX_VALUES];
};

/* In the order of SY_PROFILE_NAMES. */
extern const struct sy_profile sy_profiles[];

/* Whether every entry of a list for sy_endpoints_match is a method and a path. */
bool sy_endpoints_are_valid(const char *endpoints);

#endif
