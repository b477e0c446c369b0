/* Each allocation of a whole call fails in turn, on real sockets. */
#include "support/disk.h"
#include "support/pack.h"
#include "support/scarcity.h"
#include "transport/trial.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Refuses a payment once, redirects it, and then takes it. */
struct till {
    atomic_int requests;
    atomic_int charges;
    struct sy_buffer receipt;
    struct step charged;
};

static struct step serve(const struct http_request *request, size_t index, void *user)
{
    (void)index;
    struct till *till = user;
    if (strcmp(request->target, "/receipt") == 0)
        return (struct step){.body = "paid"};
    if (strcmp(request->target, "/pay") == 0) {
        till->charges++;
        return till->charged;
    }
    if (till->requests++ == 0)
        return (struct step){.status = 429, .body = "{\"error\":\"slow down\"}"};
    return (struct step){.status = 307, .headers = "Location: /pay\r\n"};
}

static void supply_token(steady_client *client, void *user)
{
    (void)user;
    steady_client_supply_token(client, "token");
}

enum ending {
    IN_MEMORY,
    IN_A_FILE,
    AT_A_RECEIPT,
    WITH_NO_REPLY,
    ENDINGS
};

static struct step step_for(enum ending ending, struct sy_buffer *receipt)
{
    if (ending == AT_A_RECEIPT)
        return (struct step){.status = 303, .headers = "Location: /receipt\r\n"};
    if (ending == WITH_NO_REPLY)
        return (struct step){.kind = STEP_DROP};
    pack_stream(receipt, PACK_GZIP, "paid", strlen("paid"));
    return (struct step){
        .headers = "Content-Encoding: gzip\r\n", .body = receipt->bytes, .length = receipt->length};
}

static void check_truth(const steady_result *result, const struct till *till, bool has_file)
{
    const steady_outcome outcome = steady_result_outcome(result);
    ck_assert_int_le(till->charges, outcome == STEADY_FAILED ? 0 : 1);
    ck_assert_str_ne(steady_result_message(result), "");
    if (has_file)
        assert_file_text("out", outcome == STEADY_SUCCEEDED ? "paid" : "old");
    else if (outcome == STEADY_SUCCEEDED)
        ck_assert_str_eq(steady_result_body(result, NULL), "paid");
}

TEST_ROWS(without_memory_a_payment_is_never_doubled_or_misreported, ENDINGS)
{
    struct till till = {0};
    till.charged = step_for((enum ending)row, &till.receipt);
    struct server *server = server_start_handler(serve, &till);
    steady_options *options = trial_options("follow-redirects compressed throttle=false");
    steady_options_set_token_source(options, supply_token, NULL);
    steady_request *request = steady_request_new("POST", server_url(server, "/"));
    if (row == IN_A_FILE)
        steady_request_set_output_file(request, "out");
    bool ran_short = true;
    for (long allocation = 1; ran_short; allocation++) {
        till.requests = till.charges = 0;
        disk_write_text("out", "old");
        allocation_countdown = allocation;
        steady_client *client = steady_client_new(options, NULL);
        steady_result *result = steady_client_send(client, request);
        steady_client_free(client);
        ran_short = allocation_countdown == 0;
        allocation_countdown = 0;
        check_truth(result, &till, row == IN_A_FILE);
        if (!ran_short)
            ck_assert_int_eq(steady_result_outcome(result),
                             row == WITH_NO_REPLY ? STEADY_UNKNOWN : STEADY_SUCCEEDED);
        steady_result_free(result);
    }
    steady_request_free(request);
    steady_options_free(options);
    server_stop(server);
    sy_buffer_free(&till.receipt);
}

TEST(without_memory_a_copy_is_whole_or_null)
{
    struct trial trial =
        trial_begin(SERVER({.status = 503, .body = "{\"error\":\"busy\"}"}), "PUT", "");
    steady_request_set_idempotency_key(trial.request,
                                       "a key that is longer than any generated one");
    trial_send(&trial);
    steady_result *copy = NULL;
    for (long allocation = 1; !copy; allocation++) {
        allocation_countdown = allocation;
        copy = steady_result_copy(trial.result);
        ck_assert((copy == NULL) == (allocation_countdown == 0));
        allocation_countdown = 0;
    }
    steady_result_free(copy);
    trial_end(&trial);
}

TEST(without_memory_a_report_is_whole_or_null)
{
    struct trial trial = trial_begin(SERVER({.status = 201}), "POST", "");
    trial_send(&trial);
    json_t *whole = steady_result_report(trial.result);
    json_set_alloc_funcs(failing_malloc, free);
    bool ran_short = true;
    for (long allocation = 1; ran_short; allocation++) {
        allocation_countdown = allocation;
        json_t *report = steady_result_report(trial.result);
        ran_short = allocation_countdown == 0;
        allocation_countdown = 0;
        ck_assert(report ? json_equal(report, whole) : ran_short);
        json_decref(report);
    }
    json_decref(whole);
    trial_end(&trial);
}
