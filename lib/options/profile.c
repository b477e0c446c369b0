#include "options/profile.h"

#include "base/text.h"

#include <string.h>

#define ADYEN_CHECKOUT(base)                                                                    \
    "POST " base "/payments, POST " base "/payments/*, POST " base "/sessions, POST " base      \
    "/cancels, POST " base "/paymentLinks, POST " base "/orders, POST " base "/orders/cancel, " \
    "POST " base "/donations, "

/* doc/internals/assurance.md gives the source of each value. */
const struct sy_profile sy_profiles[SY_PROFILE_COUNT] = {
    {.name = "auto"},
    {.name = "none"},
    {"adyen",
     {"checkout-test.adyen.com", "*-checkout-live.adyenpayments.com",
      "balanceplatform-api-test.adyen.com", "balanceplatform-api-live.adyen.com"},
     "4xx errorCode=704 in-flight; 200 resultCode=Refused declined",
     {{"dedupe-endpoints",
       ADYEN_CHECKOUT("/{v}") ADYEN_CHECKOUT("/checkout/{v}") "POST /btl/{v}/transfers"},
      {"key-max-length", "64"},
      {"key-retention", "6d"},
      {"should-retry-header", "transient-error"}}},
    {"anthropic",
     {"api.anthropic.com"},
     "529 error.type=overloaded_error refused",
     {{"dedupe-endpoints", ""}, {"deadline", "10m"}}},
    {"checkout",
     {"api.checkout.com", "*.api.checkout.com", "api.sandbox.checkout.com",
      "*.api.sandbox.checkout.com"},
     NULL,
     {{"dedupe-endpoints",
       "POST /payments, POST /payments/{id}/authorizations, POST /payments/{id}/cancellations, "
       "POST /payments/{id}/captures, POST /payments/{id}/refunds, POST /payments/{id}/voids, "
       "POST /payment-contexts, POST /transfers"},
      {"key-header", "Cko-Idempotency-Key"},
      {"key-retention", "24h"}}},
    {"github", {"api.github.com", "uploads.github.com"}, NULL, {{"dedupe-endpoints", ""}}},
    {"ietf", {NULL}, NULL, {{"dedupe-endpoints", "POST /*, PATCH /*"}, {"key-quoted", "true"}}},
    {"mollie",
     {"api.mollie.com"},
     NULL,
     {{"dedupe-endpoints", "POST /*"}, {"key-retention", "1h"}}},
    {"openai",
     {"api.openai.com"},
     "429 error.code=insufficient_quota permanent",
     {{"dedupe-endpoints", ""}, {"deadline", "10m"}}},
    {"paypal",
     {"api-m.paypal.com", "api-m.sandbox.paypal.com", "api.paypal.com", "api.sandbox.paypal.com"},
     "422 details.0.issue=INSTRUMENT_DECLINED declined; "
     "422 details.0.issue=ORDER_COMPLETION_IN_PROGRESS in-flight; "
     "409 details.0.issue=PREVIOUS_REQUEST_IN_PROGRESS in-flight",
     {{"dedupe-endpoints",
       "POST /v2/checkout/orders, POST /v2/checkout/orders/{id}/authorize, "
       "POST /v2/checkout/orders/{id}/capture, POST /v2/payments/authorizations/{id}/capture, "
       "POST /v2/payments/authorizations/{id}/reauthorize, POST /v2/payments/captures/{id}/refund"},
      {"key-header", "PayPal-Request-Id"},
      {"key-max-length", "108"},
      {"key-retention", "6h"}}},
    {"square",
     {"connect.squareup.com", "connect.squareupsandbox.com"},
     "4xx errors.0.code=IDEMPOTENCY_KEY_REUSED unknown; "
     "4xx errors.0.category=PAYMENT_METHOD_ERROR declined",
     {{"dedupe-endpoints", "POST /v2/payments, POST /v2/refunds"},
      {"key-field", "idempotency_key"},
      {"key-max-length", "45"}}},
    {"stripe",
     {"api.stripe.com"},
     "402 error.type=card_error declined; 400 error.type=idempotency_error unknown; "
     "409 error.code=idempotency_key_in_use in-flight",
     {{"dedupe-endpoints", "POST /*"},
      {"key-max-length", "255"},
      {"key-retention", "24h"},
      {"should-retry-header", "Stripe-Should-Retry"}}},
};

const char *const sy_key_headers[] = {"Idempotency-Key", "Cko-Idempotency-Key", "PayPal-Request-Id",
                                      NULL};

static bool host_matches(const char *pattern, const char *host, size_t length)
{
    const bool is_suffix = *pattern == '*';
    const size_t fixed = strlen(pattern + is_suffix);
    return (is_suffix ? length > fixed : length == fixed) &&
           sy_has_prefix(host + length - fixed, pattern + is_suffix);
}

int sy_profile_of_host(const char *host)
{
    size_t length = strcspn(host, ":");
    length -= length > 0 && host[length - 1] == '.';
    /* This spares most calls the search, and a test holds the table to it. */
    if (!host_matches("*.com", host, length))
        return SY_PROFILE_AUTO;
    for (int profile = 0; profile < SY_PROFILE_COUNT; profile++)
        for (const char *const *pattern = sy_profiles[profile].hosts; *pattern; pattern++)
            if (host_matches(*pattern, host, length))
                return profile;
    return SY_PROFILE_AUTO;
}
