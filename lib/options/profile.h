/* What is known of providers: each is a row of hosts, rules and option values. */
#ifndef SY_OPTIONS_PROFILE_H
#define SY_OPTIONS_PROFILE_H

#include "base/common.h"

#define SY_PROFILE_NAMES \
    "auto|none|adyen|anthropic|checkout|github|ietf|mollie|openai|paypal|square|stripe"

enum {
    SY_PROFILE_AUTO, /* empty, as it stays for a host that has no profile */
    SY_PROFILE_COUNT = 12,
    SY_PROFILE_LIST_SIZE = 6 /* with the NULL that ends it */
};

struct sy_profile {
    const char *name;
    const char *hosts[SY_PROFILE_LIST_SIZE]; /* a leading star stands for any prefix */
    const char *rules;
    struct sy_profile_value {
        const char *option;
        const char *text;
    } values[SY_PROFILE_LIST_SIZE];
};

/* In the order of SY_PROFILE_NAMES. */
extern const struct sy_profile sy_profiles[SY_PROFILE_COUNT];

/* The key header of every profile, and then NULL. */
extern const char *const sy_key_headers[];

/* The profile of a host, which a port may follow, or SY_PROFILE_AUTO. */
int sy_profile_of_host(const char *host);

/* Whether every entry of a list for sy_endpoints_match is a method and a path. */
bool sy_endpoints_are_valid(const char *endpoints);

#endif
