/* The network and a gateway, between the client and the server. Once the server has charged, the
 * gateway can still answer with any transient status and any hint. */
#include "simulation/world.h"

#include <stdlib.h>
#include <string.h>

#define ANY_OF(table) ((table)[below(sizeof(table) / sizeof *(table))])

static const int transient_statuses[] = {408, 499, 500, 502, 503, 503, 504,
                                         520, 521, 522, 523, 524, 529};

/* What it says only of a request that it has not passed on, though it may have passed the last. */
static const int refusing_statuses[] = {400, 401, 402, 403, 404, 413, 422, 425, 429};

static const struct header hints[] = {
    {NULL, NULL},
    {NULL, NULL},
    {"Retry-After", "0"},
    {"Retry-After", "0.25"},
    {"Retry-After", "1"},
    {"Retry-After", "3600"},
    {"Retry-After", "soon"},
    {"Retry-After", "Wed, 01 Jan 2025 00:00:05 GMT"},
    {"Retry-After-Ms", "20"},
    {"RateLimit", "\"default\";r=0;t=1"},
    {"X-RateLimit-Reset", "1"},
    {"X-Should-Retry", "true"},
    {"X-Should-Retry", "false"},
};

static struct answer error_page(int status)
{
    return (struct answer){.status = status, .header = ANY_OF(hints), .body = "<h1>Sorry</h1>"};
}

static void turn_away(const struct order *order, struct answer *answer, steady_mock_step *step)
{
    static const steady_mock_failure failures[] = {STEADY_MOCK_REFUSE, STEADY_MOCK_LOSE_REPLY,
                                                   STEADY_MOCK_HANG};
    *answer = error_page(chance(60) ? ANY_OF(refusing_statuses) : ANY_OF(transient_statuses));
    if (chance(40))
        steady_mock_step_fail(step, ANY_OF(failures));
    else
        census.refusals_after_a_charge += order->charges > 0;
}

static void lose_answer(const struct order *order, struct answer *answer, steady_mock_step *step)
{
    static const steady_mock_failure failures[] = {STEADY_MOCK_LOSE_REPLY, STEADY_MOCK_TRUNCATE,
                                                   STEADY_MOCK_HANG};
    if (chance(50)) {
        steady_mock_step_fail(step, ANY_OF(failures));
    } else {
        *answer = error_page(ANY_OF(transient_statuses));
        census.error_pages_after_a_charge += order->charges > 0;
    }
}

/* Where keys are honoured, a gateway may send a request twice. The client hears of the second. */
static struct answer pass_on(struct order *order, int region, bool is_write, double takes_ms)
{
    const struct answer first = server_answer(order, region, is_write, takes_ms);
    const bool is_busy = steady_mock_now_ms(order->member->world->mock) < order->busy_until_ms;
    return is_write && is_busy && order->says_it_dedupes && chance(10)
               ? server_answer(order, region, is_write, takes_ms)
               : first;
}

int region_of(const steady_outgoing *request)
{
    const char *name = strstr(steady_outgoing_url(request), "region");
    return name ? name[strlen("region")] - '0' : 0;
}

void serve(const steady_outgoing *request, steady_mock_step *step, void *user)
{
    struct world *world = user;
    struct order *order = &world->orders[strtol(steady_outgoing_target(request) + 1, NULL, 10)];
    const bool is_write = strcmp(steady_outgoing_method(request), "GET") != 0;
    REQUIRE(order, order->completions == 0);
    REQUIRE(order, steady_mock_now_ms(world->mock) < order->deadline_ms);
    if (is_write)
        note_key(order, steady_headers_get(steady_outgoing_headers(request), "Idempotency-Key"));

    const double delay_ms = chance(20) ? 0 : below(chance(90) ? 30 : chance(80) ? 3000 : 15000);
    const int region = region_of(request);
    const bool is_sick = order->origin == SERVICE && region == world->sick_region;
    const bool goes_wrong = chance(is_sick ? 90 : world->fault_percent);
    struct answer answer;
    if (goes_wrong && chance(45)) {
        turn_away(order, &answer, step);
    } else {
        /* The server works on after a gateway has given up on it. */
        answer = pass_on(order, region, is_write, delay_ms + (goes_wrong ? below(300) : 0));
        if (goes_wrong && chance(80))
            lose_answer(order, &answer, step);
    }
    order->was_sent_to_receipt |= answer.status == 303;
    const char *body = answer.body ? answer.body : "{\"receipt\":1}";
    steady_mock_step_reply(step, answer.status, body, strlen(body));
    steady_mock_step_delay_ms(step, delay_ms);
    if (answer.header.name)
        steady_mock_step_header(step, answer.header.name, answer.header.value);
}
