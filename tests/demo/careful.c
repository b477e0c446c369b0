/* The same payments through libsteady, which needs no retry loop. */
#include "demo/orders.h"

#include <stdio.h>
#include <string.h>

static void record(const steady_result *result, void *user)
{
    struct order *order = user;
    order->outcome = steady_result_outcome(result);
}

static steady_client *new_client(bool server_dedupes)
{
    steady_options *options = steady_options_new();
    steady_options_set_bool(options, "server-dedupes", server_dedupes);
    steady_options_set_integer(options, "concurrency", ORDERS_AT_ONCE);
    steady_options_set_integer(options, "max-attempts", MAX_ATTEMPTS);
    steady_options_set_duration_ms(options, "base-delay", BASE_DELAY_MS);
    steady_options_set_duration_ms(options, "attempt-timeout", ATTEMPT_TIMEOUT_MS);
    steady_options_set(options, "proxy", "");
    steady_error *error = NULL;
    steady_client *client = options ? steady_client_new(options, &error) : NULL;
    if (!client)
        (void)fprintf(stderr, "demo: %s\n", error ? steady_error_message(error) : "out of memory");
    steady_error_free(error);
    steady_options_free(options);
    return client;
}

static bool pay(const char *url, struct order *orders, bool server_dedupes)
{
    steady_client *client = new_client(server_dedupes);
    if (!client)
        return false;
    steady_request *request = steady_request_new("POST", url);
    for (struct order *order = orders; order < orders + ORDER_COUNT; order++) {
        steady_request_set_body(request, "application/json", order->body, strlen(order->body));
        if (!steady_client_submit(client, request, record, order))
            order->outcome = STEADY_FAILED;
    }
    steady_client_run(client);
    steady_request_free(request);
    steady_client_free(client);
    return true;
}

bool pay_steadily(const char *url, struct order *orders)
{
    return pay(url, orders, true);
}

bool pay_steadily_untold(const char *url, struct order *orders)
{
    return pay(url, orders, false);
}
