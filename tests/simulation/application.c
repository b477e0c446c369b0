/* An application that does everything it is allowed to, from every place it is allowed to. */
#include "simulation/world.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

static void act(struct world *world, bool may_block);

static void on_event(const steady_event *event, void *user)
{
    struct order *order = user;
    audit_event(event, order);
    if (chance(3))
        act(order->member->world, false);
}

static void supply_token(void *user)
{
    const struct member *member = user;
    if (member->client && chance(90))
        steady_client_supply_token(member->client, "token");
    else if (member->client)
        steady_client_refuse_token(member->client, "the issuer is down");
}

static void fetch_token(steady_client *client, void *user)
{
    (void)client;
    const struct member *member = user;
    if (chance(50))
        supply_token(user);
    else
        steady_mock_schedule(member->world->mock, below(500), supply_token, user);
}

static void set_number(steady_options *options, const char *name, int value)
{
    ck_assert(steady_options_set_integer(options, name, value));
}

static void set_endpoints(steady_options *options, const struct world *world)
{
    steady_options_set(options, "endpoints",
                       "http://region0.test,http://region1.test,http://region2.test");
    steady_options_set(options, "balance", chance(50) ? "first" : "least-busy");
    steady_options_set_bool(options, "endpoints-share-keys",
                            world->regions_share_keys && chance(80));
}

static struct member *add_member(struct world *world)
{
    static const char *const jitters[] = {"full", "equal", "decorrelated", "none"};
    struct member *member = &world->members[world->member_count++];
    const bool shares = chance(50);
    *member = (struct member){.world = world,
                              .group = shares ? world->shared_group : steady_group_new(),
                              .concurrency = 1 + below(chance(50) ? 4 : 64),
                              .has_endpoints = chance(35),
                              .has_tokens = chance(25),
                              .waits_for_ready = chance(30),
                              .has_breaker = chance(70)};
    member->tallies = shares ? world->shared : member->own;
    steady_options *options = steady_options_new();
    steady_options_set_mock(options, world->mock);
    steady_options_set_group(options, member->group);
    set_number(options, "concurrency", member->concurrency);
    steady_options_set(options, "jitter", jitters[below(4)]);
    steady_options_set_bool(options, "wait-for-ready", member->waits_for_ready);
    steady_options_set_bool(options, "breaker", member->has_breaker);
    steady_options_set_bool(options, "throttle", chance(70));
    steady_options_set_bool(options, "follow-redirects", chance(50));
    ck_assert(steady_options_set(options, "rules", DECLINE_RULES));
    if (chance(10))
        steady_options_set(options, "rate", "50/s");
    if (member->has_endpoints)
        set_endpoints(options, world);
    if (member->has_tokens)
        steady_options_set_token_source(options, fetch_token, member);
    member->client = steady_client_new(options, NULL);
    ck_assert_ptr_nonnull(member->client);
    steady_options_free(options);
    return member;
}

static void release(void *user)
{
    struct order *order = user;
    steady_hold *hold = order->hold;
    order->hold = NULL;
    if (hold && chance(95))
        steady_hold_release(hold);
    else if (hold)
        steady_hold_refuse(hold, "the disk is full");
}

static void on_hold(steady_hold *hold, void *user)
{
    struct order *order = user;
    audit_start(order);
    order->hold = hold;
    if (chance(30))
        release(order);
    else
        steady_mock_schedule(order->member->world->mock, below(chance(90) ? 5 : 5000), release,
                             order);
}

static void choose_options(steady_request *request, struct order *order)
{
    order->submitted_ms = steady_mock_now_ms(order->member->world->mock);
    const int span_ms = chance(5) ? 1 + below(20) : 100 + below(20000);
    order->max_attempts = 1 + below(MOST_ATTEMPTS);
    order->least_ms = below(50);
    order->deadline_ms = order->submitted_ms + span_ms;
    steady_options *options = steady_options_new();
    steady_options_set_event_callback(options, on_event, order);
    steady_options_set_integer(options, "max-attempts", order->max_attempts);
    steady_options_set_duration_ms(options, "min-attempt-time", (int64_t)order->least_ms);
    if (chance(80))
        steady_options_set_duration_ms(options, "deadline", span_ms);
    else
        steady_request_set_deadline(request,
                                    steady_deadline_after_ms(order->member->client, span_ms));
    if (chance(50))
        steady_options_set_duration_ms(options, "attempt-timeout", 10 + below(1000));
    if (chance(20))
        steady_options_set(options, "hedge", chance(50) ? "20ms" : "auto");
    /* The application tells the truth about its servers, though not always all of it. */
    const bool dedupes = order->method && order->origin % 2 == 0;
    order->says_it_dedupes = dedupes && chance(50);
    steady_options_set_bool(options, "server-dedupes", order->says_it_dedupes);
    if (dedupes && order->method[0] == 'P' && chance(25)) {
        steady_request_set_idempotency_key(request, "the-callers-own");
        order->says_it_dedupes = true;
    }
    steady_request_set_options(request, options);
    steady_options_free(options);
}

static steady_request *new_request(struct order *order)
{
    static const char *const methods[] = {"GET",  "GET", "POST",  "POST",
                                          "POST", "PUT", "PATCH", NULL};
    order->method = methods[below(sizeof methods / sizeof *methods)];
    const int origin = order->member->has_endpoints ? SERVICE : below(chance(70) ? 2 : ORIGINS);
    order->origin = order->method ? origin : WORK;
    char url[64];
    (void)snprintf(url, sizeof url, "http://origin%d.test/%d", order->origin, order->number);
    const char *target = order->origin == SERVICE ? strrchr(url, '/') : url;
    steady_request *request = order->method ? steady_request_new(order->method, target)
                                            : steady_request_new_work("work", do_work, order);
    choose_options(request, order);
    /* Work is announced after its admission, so a hold is how the books see that moment. */
    order->is_held = !order->method || chance(15);
    if (order->is_held)
        steady_request_set_hold(request, on_hold, order);
    if (chance(20)) {
        order->cancel = steady_cancel_new(order->member->client);
        steady_request_set_cancel(request, order->cancel);
    }
    REQUIRE(order, !steady_request_error(request));
    return request;
}

static void on_done(const steady_result *result, void *user)
{
    struct order *order = user;
    order->hold = NULL;
    audit_result(order, result);
    while (chance(40))
        act(order->member->world, true);
}

static void place_order(struct member *member, bool blocks)
{
    struct world *world = member->world;
    struct order *order = &world->orders[world->order_count];
    *order = (struct order){.member = member, .number = world->order_count++};
    steady_request *request = new_request(order);
    if (blocks) {
        world->depth++;
        steady_result *result = steady_client_send(member->client, request);
        world->depth--;
        order->hold = NULL;
        audit_result(order, result);
        steady_result_free(result);
    } else {
        order->is_submitting = true;
        REQUIRE(order, steady_client_submit(member->client, request, on_done, order));
        order->is_submitting = false;
    }
    steady_request_free(request);
}

static void free_member(struct member *member)
{
    steady_client *client = member->client;
    member->client = NULL;
    steady_client_free(client);
}

static void act(struct world *world, bool may_block)
{
    struct member **place = &world->current[below(MEMBERS)];
    if (world->order_count == world->planned || world->member_count == MOST_ORDERS)
        return;
    if (!*place || !(*place)->client)
        *place = add_member(world);
    struct member *member = *place;
    const int dice = below(1000);
    if (dice < 5)
        free_member(member);
    else if (dice < 9)
        steady_client_cancel_all(member->client);
    else if (dice < 13)
        steady_client_cancel_unstarted(member->client);
    else if (dice < 150 && world->order_count > 0)
        steady_cancel_trigger(
            world->orders[world->order_count - 1 - below(world->order_count) / 8].cancel);
    else
        place_order(member, may_block && world->depth < 3 && dice > 970);
}

static void act_later(void *world)
{
    act(world, true);
}

void run_world(struct world *world)
{
    static const int fault_percents[] = {5, 30, 60, 100};
    *world = (struct world){.mock = steady_mock_new(test_random()),
                            .shared_group = steady_group_new(),
                            .fault_percent = fault_percents[below(4)],
                            .sick_region = below(REGIONS + 1),
                            .regions_share_keys = chance(25),
                            .planned = 1 + below(MOST_ORDERS)};
    steady_mock_set_handler(world->mock, serve, world);
    const int span_ms = 1 + below(chance(50) ? 100 : 20000);
    for (int i = 0; i < world->planned / 2; i++)
        steady_mock_schedule(world->mock, below(span_ms), act_later, world);
    for (int i = below(20); i > 0; i--)
        act(world, true);
    if (chance(20))
        steady_mock_advance_ms(world->mock, below(span_ms));
    else
        steady_mock_run(world->mock);
    world->planned = world->order_count;
    for (int i = 0; i < world->member_count; i++)
        free_member(&world->members[i]);
    for (int i = 0; i < world->order_count; i++) {
        REQUIRE(&world->orders[i], world->orders[i].completions == 1);
        steady_cancel_free(world->orders[i].cancel);
    }
    for (int i = 0; i < world->member_count; i++)
        if (world->members[i].group != world->shared_group)
            steady_group_free(world->members[i].group);
    steady_group_free(world->shared_group);
    steady_mock_free(world->mock);
}
