#include "options/options.h"
#include "options/profile.h"
#include "support/test.h"

#include <string.h>

static const struct {
    const char *profile;
    const char *method;
    const char *target;
    bool dedupes;
} claims[] = {
    {"stripe", "POST", "/v1/charges", true},
    {"stripe", "POST", "/", true},
    {"ietf", "POST", "/a?b=c", true},
    {"ietf", "PATCH", "/a/b", true},
    {"ietf", "LOCK", "/a", false},
    {"mollie", "POST", "/v2/payments", true},
    {"mollie", "PATCH", "/v2/payments/tr_1", false},
    {"adyen", "POST", "/checkout/v71/payments", true},
    {"adyen", "POST", "/v71/payments/ABC/refunds", true},
    {"adyen", "POST", "/btl/v4/transfers", true},
    {"adyen", "POST", "/v3/merchants", false},
    {"openai", "POST", "/v1/responses", false},
    {"adyen", "PATCH", "/v71/paymentLinks/1", false},
    {"paypal", "POST", "/v2/checkout/orders", true},
    {"paypal", "POST", "/v2/checkout/orders/5O1/capture?x=1", true},
    {"paypal", "POST", "/v2/checkout/orders/5O1/track", false},
    {"paypal", "POST", "/v2/checkout/orders//capture", false},
    {"paypal", "POST", "/v2/checkout/orders/a/b/capture", false},
    {"paypal", "PATCH", "/v2/checkout/orders", false},
    {"checkout", "POST", "/payments/pay_1/refunds", true},
    {"checkout", "POST", "/payments-links", false},
    {"checkout", "POST", "/customers?next=/payments", false},
    {"square", "POST", "/v2/payments", true},
    {"square", "POST", "/v2/payments/1/complete", false},
    {"none", "POST", "/v1/charges", false},
};

TEST_EACH(a_profile_claims_only_the_endpoints_that_dedupe, claims)
{
    steady_options *options = steady_options_new();
    ck_assert(steady_options_set(options, "profile", claims[row].profile));
    struct sy_settings settings;
    sy_settings_resolve(&settings, options, NULL);
    ck_assert(!settings.server_dedupes);
    ck_assert(sy_endpoints_match(settings.contract.dedupe_endpoints, claims[row].method,
                                 claims[row].target) == claims[row].dedupes);
    steady_options_free(options);
}

TEST(every_listed_profile_exists_and_holds_valid_options)
{
    char names[] = SY_PROFILE_NAMES;
    steady_options *options = steady_options_new();
    const struct sy_profile *profile = sy_profiles;
    for (char *rest = names; rest; profile++) {
        ck_assert_str_eq(profile->name, strsep(&rest, "|"));
        for (const struct sy_profile_value *value = profile->values; value->option; value++)
            ck_assert_msg(steady_options_set(options, value->option, value->text), "%s: %s",
                          profile->name, steady_options_error(options));
    }
    steady_options_free(options);
}

TEST(a_star_covers_what_lies_below_its_folder_only)
{
    ck_assert(sy_endpoints_match("PUT /a, POST /v2/*", "POST", "/v2/a/b"));
    ck_assert(!sy_endpoints_match("PUT /a, POST /v2/*", "POST", "/v2"));
    ck_assert(!sy_endpoints_match("PUT /a, POST /v2/*", "POST", "/v20/a"));
}
