#include "options/profile.h"

/* doc/providers.md gives the source of each value. */
const struct sy_profile sy_profiles[] = {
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
