/* Payments with retries, from making the client to reading the results. */
#include "allocation/shop.h"
#include "allocation/sweep.h"

#include <jansson.h>
#include <string.h>

struct ending {
    bool is_accepted;
    int completions;
    steady_outcome outcome;
    bool is_garbled;
};

/* A copy or a report may be missing, but never a part of one. */
static bool is_whole(const json_t *report, const steady_result *original)
{
    has_own_memory = true;
    json_t *whole = steady_result_report(original);
    const bool is_same = json_equal(report, whole);
    json_decref(whole);
    has_own_memory = false;
    return is_same;
}

static void note_result(const steady_result *result, void *user)
{
    struct ending *ending = user;
    steady_result *copy = steady_result_copy(result);
    const steady_result *kept = copy ? copy : result;
    json_t *report = steady_result_report(kept);
    const char *message = steady_result_message(kept);
    ending->completions++;
    ending->outcome = steady_result_outcome(kept);
    ending->is_garbled = !*message || strstr(message, "secret-of") ||
                         (report && !is_whole(report, result)) ||
                         (ending->outcome == STEADY_SUCCEEDED &&
                          strcmp(steady_result_body(kept, NULL), RECEIPT) != 0);
    json_decref(report);
    steady_result_free(copy);
}

/* The last order is a blocking call, during which the others run. */
static void pay_all(steady_client *client, struct ending endings[ORDERS])
{
    for (enum order order = 0; order < ORDERS; order++) {
        steady_request *request = shop_request(order);
        endings[order].is_accepted =
            order == ORDERS - 1 ||
            steady_client_submit(client, request, note_result, &endings[order]);
        if (order == ORDERS - 1) {
            steady_result *result = steady_client_send(client, request);
            note_result(result, &endings[order]);
            steady_result_free(result);
        }
        steady_request_free(request);
    }
    steady_client_run(client);
}

static void expect_recovery(steady_client *client)
{
    steady_request *request = steady_request_new("GET", "/health");
    steady_result *result = steady_client_send(client, request);
    expect(steady_result_outcome(result) == STEADY_SUCCEEDED);
    steady_result_free(result);
    steady_request_free(request);
}

static long pay(struct shortage shortage, bool is_on_socket)
{
    struct shop shop = {0};
    struct ending endings[ORDERS] = {0};
    struct server *server = is_on_socket ? server_start_handler(shop_serve, &shop) : NULL;
    const char *url = server ? server_url(server, "") : NULL;
    steady_mock *mock = server ? NULL : steady_mock_new(test_seed());
    if (mock)
        steady_mock_set_handler(mock, shop_mock, &shop);

    shortage.spares_other_threads = true;
    shortage_begin(shortage);
    steady_client *client = shop_client(mock, url);
    if (client)
        pay_all(client, endings);
    const long count = shortage_end();

    if (client)
        expect_recovery(client);
    steady_client_free(client);
    steady_mock_free(mock);
    if (server)
        server_stop(server);
    for (enum order order = 0; order < ORDERS; order++) {
        const struct ending *ending = &endings[order];
        const steady_outcome outcome = ending->is_accepted ? ending->outcome : STEADY_FAILED;
        expect(ending->completions == ending->is_accepted && !ending->is_garbled);
        expect(shop_confirms(&shop, order, outcome));
        expect(count == shortage.nth || outcome == usual_outcomes[order]);
    }
    return count;
}

static long pay_on_the_mock(struct shortage shortage)
{
    return pay(shortage, false);
}

static long pay_on_a_socket(struct shortage shortage)
{
    return pay(shortage, true);
}

TEST_ROWS(payments_on_the_mock_end_truthfully, 2)
{
    sweep(pay_on_the_mock, row, 1);
}

TEST_ROWS(payments_on_a_socket_end_truthfully, 2)
{
    sweep(pay_on_a_socket, row, 3);
}
