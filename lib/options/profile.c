#include "options/profile.h"

#include "base/text.h"

#include <string.h>

/* doc/providers.md gives the source of each value. */
static const struct sy_profile profiles[] = {
    {"none", {{NULL, NULL}}},
    {"adyen",
     {{"dedupe-endpoints", "POST /*"},
      {"key-max-length", "64"},
      {"key-retention", "7d"},
      {"should-retry-header", "transient-error"}}},
    {"checkout",
     {{"dedupe-endpoints",
       "POST /payments, POST /payments/{id}/authorizations, POST /payments/{id}/cancellations, "
       "POST /payments/{id}/captures, POST /payments/{id}/refunds, POST /payments/{id}/voids, "
       "POST /payment-contexts, POST /transfers"},
      {"key-header", "Cko-Idempotency-Key"},
      {"key-retention", "24h"}}},
    {"ietf", {{"dedupe-endpoints", "POST /*, PATCH /*"}, {"key-quoted", "true"}}},
    {"mollie", {{"dedupe-endpoints", "POST /*"}, {"key-retention", "1h"}}},
    {"paypal",
     {{"dedupe-endpoints",
       "POST /v2/checkout/orders, POST /v2/checkout/orders/{id}/authorize, "
       "POST /v2/checkout/orders/{id}/capture, POST /v2/payments/authorizations/{id}/capture, "
       "POST /v2/payments/authorizations/{id}/reauthorize, POST /v2/payments/captures/{id}/refund"},
      {"key-header", "PayPal-Request-Id"},
      {"key-max-length", "108"},
      {"key-retention", "6h"}}},
    {"square",
     {{"dedupe-endpoints", "POST /v2/payments, POST /v2/refunds"},
      {"key-field", "idempotency_key"},
      {"key-max-length", "45"}}},
    {"stripe",
     {{"dedupe-endpoints", "POST /*"},
      {"key-max-length", "255"},
      {"key-retention", "24h"},
      {"should-retry-header", "Stripe-Should-Retry"}}},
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
