/* Credentials are neither stored nor compared, and come fresh at sending time. */
#include "rig.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *place;
    const char *name;
    const char *before;
    const char *after;
    const char *missing;
} places[] = {
    {"header", "Authorization", "Bearer ", "", "header Authorization"},
    {"header", "x-api-key", "", "", "header x-api-key"},
    {"header", "Cookie", "a=1; session=", "", "header Cookie"},
    {"option", "bearer", "", "", "header Authorization"},
    {"option", "user", "", ":", "header Authorization"},
    {"url", NULL, "http://me:", "@shop.test/", "header Authorization"},
    {"url", NULL, URL "?api_key=", "", "query parameter api_key"},
    {"url", NULL, URL "?a=1&access%5Ftoken=", "&b=2", "query parameter access_token"},
    {"body", "application/x-www-form-urlencoded", "a=1&client_secret=", "&b=2", "body"},
    {"body", "application/json", "{\"a\":[{\"password\" : \"x\\\"", "\"}],\"b\":2}", "body"},
    {"body", NULL, " {\"credentials\":{\"value\":\"", "\"}}", "body"},
    {"url", NULL, URL "?data=%7B%22cvc%22:%22", "%22%7D&b=2", "query parameter cvc"},
    {"body", NULL, "data=%7B%22password%22%3A%22", "%22%7D", "body"},
    {"body", "text/xml", "<a><password>", "</password></a>", "body"},
    {"part", "password", "", "", "body"},
};

static void add_secret(steady_request *request, int row, const char *secret)
{
    char text[256];
    (void)snprintf(text, sizeof text, "%s%s%s", places[row].before, secret, places[row].after);
    const char *name = places[row].name;
    switch (places[row].place[0]) {
    case 'h':
        steady_request_set_header(request, name, text);
        break;
    case 'o':
        steady_request_set_option(request, name, text);
        break;
    case 'u':
        steady_request_set_url(request, text);
        break;
    case 'b':
        steady_request_set_body(request, name, text, strlen(text));
        break;
    default:
        steady_request_add_part(request, name, NULL, NULL, text, strlen(text));
    }
}

static steady_request *with_secret(int row, const char *secret)
{
    steady_request *request = steady_request_new("POST", URL);
    add_secret(request, row, secret);
    return request;
}

TEST_EACH(a_credential_is_not_stored_and_may_change, places)
{
    START(STEADY_JOURNAL_RESEND, NULL);
    rig.status = 401;
    submit("a", with_secret(row, "first-s3cret"));
    steady_client_run(rig.client);
    rig.status = 201;
    submit("a", with_secret(row, "another-s3cret"));
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert(is_on_disk("shop.test"));
    ck_assert(!is_on_disk("s3cret"));
    rig_stop();
}

static void supply(const char *id, steady_request *request, void *row)
{
    ck_assert_str_eq(id, "a");
    add_secret(request, *(int *)row, "fresh-s3cret");
}

TEST_EACH(a_resumed_call_waits_for_its_own_credential, places)
{
    START(0, NULL);
    submit("a", with_secret(row, "first-s3cret"));
    START(0, "bearer=of-another-account");
    ck_assert(steady_journal_resume(rig.journal, NULL, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 0);
    assert_contains(latest("message"), places[row].missing);
    ck_assert_str_eq(latest("finished"), "false");

    ck_assert(steady_journal_resume(rig.journal, supply, note_entry, &row, NULL));
    steady_client_run(rig.client);
    ck_assert_str_eq(latest("outcome"), "succeeded");
    rig_stop();
}

static const char *const bodies[][2] = {
    {"cvc=123&amount=1", "cvc=123&amount=2"},
    {"{\"cvc\":\"abc\",\"to\":\"x\"}", "{\"cvc\":\"abc\",\"to\":\"y\"}"},
    {"{\"cvc\":null,\"to\":\"x\"}", "{\"cvc\":null,\"to\":\"y\"}"},
    {"{\"session\":{\"password\":\"p\",\"amount\":1}}",
     "{\"session\":{\"password\":\"p\",\"amount\":2}}"},
    {"{\"credentials\":[\"a\"],\"to\":\"x\"}", "{\"credentials\":[\"a\"],\"to\":\"y\"}"},
    {"{\"note\":\"cvc\",\"to\":\"x\"}", "{\"note\":\"cvc\",\"to\":\"y\"}"},
    {"a={\"cvc\":123,\"amount\":1}", "a={\"cvc\":123,\"amount\":2}"},
    {"<a cvc='123'><amount>1</amount></a>", "<a cvc='123'><amount>2</amount></a>"},
};

TEST_EACH(what_stands_beside_a_credential_still_counts, bodies)
{
    START(0, NULL);
    steady_request *request = steady_request_new("POST", URL);
    steady_request_set_body(request, NULL, bodies[row][0], strlen(bodies[row][0]));
    submit("a", steady_request_copy(request));
    steady_request_set_body(request, NULL, bodies[row][1], strlen(bodies[row][1]));
    assert_contains(refusal("a", request), "another request");
    rig_stop();
}

static const char *const look_alikes[][3] = {
    {URL, "{\"token\":\"card-", "\"}"},
    {URL, "{\"authorized_amount\":7777", "}"},
    {URL, "{\"off_session\":true,\"pin_code\":\"card-", "\"}"},
    {URL, "{\"routing_key\":\"card-", "\"}"},
    {URL, "card%5Btoken%5D=card-", "&amount=1"},
    {NULL, URL "?card_token=card-", "&amount=1"},
};

static steady_request *with_look_alike(int row, int digit)
{
    char text[256];
    (void)snprintf(text, sizeof text, "%s%d%s", look_alikes[row][1], digit, look_alikes[row][2]);
    steady_request *request = steady_request_new("POST", look_alikes[row][0] ? URL : text);
    if (look_alikes[row][0])
        steady_request_set_body(request, NULL, text, strlen(text));
    return request;
}

TEST_EACH(a_field_that_only_sounds_secret_counts_and_is_stored, look_alikes)
{
    START(0, NULL);
    submit("a", with_look_alike(row, 1));
    steady_client_run(rig.client);
    submit("a", with_look_alike(row, 1));
    assert_contains(refusal("a", with_look_alike(row, 2)), "another request");
    ck_assert(is_on_disk(row == 1 ? "77771" : "card-1"));
    rig_stop();
}

TEST(any_body_can_be_taken_apart)
{
    static const char *const pieces[] = {"\"",       "cvc", ":", "{", "[",  "}",        "\\",
                                         "%",        "4",   "=", "&", "--", "\r\n",     "\r\n\r\n",
                                         " name=\"", ",",   "<", ">", "/",  "<![CDATA["};
    static const char *const types[] = {NULL, "application/json",
                                        "multipart/form-data; boundary=b"};
    START(0, NULL);
    pay("a", 201);
    for (int i = 0; i < 3000; i++) {
        char body[256] = "";
        char *end = body;
        for (uint64_t count = test_random_below(16); count > 0; count--)
            end = stpcpy(end, pieces[test_random_below(sizeof pieces / sizeof *pieces)]);
        steady_request *request = steady_request_new("POST", URL);
        steady_request_set_body(request, types[i % 3], body, strlen(body));
        steady_error *error = NULL;
        ck_assert(!steady_journal_check(rig.journal, "a", request, NULL, &error));
        assert_contains(message_of(error), "another request");
        steady_request_free(request);
    }
    rig_stop();
}

TEST(credentials_that_a_reply_echoes_are_masked_on_disk_only)
{
    START(0, "bearer=bearer-s3cret", "X-Api-Key: header-s3cret");
    rig.body =
        "bearer-s3cret header-s3cret query-s3cret, Basic bWU6cHcs3cret= on the Basic Subscription";
    steady_request *request = charge("a");
    steady_request_add_query(request, "api_key", "query-s3cret");
    for (int i = 0; i < 2; i++) {
        submit("a", steady_request_copy(request));
        steady_client_run(rig.client);
        ck_assert_str_eq(latest("body"),
                         i == 0 ? rig.body
                                : "************* ************* ************, Basic ************** "
                                  "on the Basic Subscription");
    }
    ck_assert(!is_on_disk("s3cret"));
    steady_request_free(request);
    rig_stop();
}

TEST(a_bodys_credential_that_an_error_quotes_stays_out_of_the_stored_report)
{
    START(0, NULL);
    rig.status = 400;
    rig.body = "{\"message\":\"body-s3cret is wrong\"}";
    steady_request *request = steady_request_new("POST", URL);
    steady_request_add_form(request, "client_secret", "body-s3cret");
    submit("a", request);
    steady_client_run(rig.client);
    assert_contains(latest("message"), "REDACTED is wrong");
    ck_assert(!is_on_disk("s3cret"));
    rig_stop();
}

TEST(an_echoed_field_that_only_sounds_secret_is_stored_intact)
{
    START(0, NULL);
    rig.body = "order-17 body-s3cret";
    for (int i = 0; i < 2; i++) {
        steady_request *request = steady_request_new("POST", URL);
        steady_request_add_form(request, "order_key", "order-17");
        steady_request_add_form(request, "password", "body-s3cret");
        submit("a", request);
        steady_client_run(rig.client);
    }
    ck_assert_str_eq(latest("body"), "order-17 ***********");
    rig_stop();
}

TEST(a_resumed_call_has_the_clients_new_credentials_unless_it_had_declined_them)
{
    START(0, "X-Api-Key: old");
    submit("a", charge("a"));
    steady_request *request = charge("b");
    steady_request_set_header(request, "X-Api-Key", NULL);
    submit("b", request);
    START(0, "X-Api-Key: new");
    ck_assert(steady_journal_resume(rig.journal, NULL, NULL, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_str_eq(sent(0, "X-Api-Key"), "new");
    ck_assert_str_eq(sent(1, "X-Api-Key"), "");
    rig_stop();
}

TEST(the_options_say_which_other_fields_are_secret_and_which_are_not)
{
    START(0, "secret-fields=iban", "public-fields=pin");
    for (int i = 0; i < 2; i++) {
        steady_request *request = steady_request_new("POST", URL);
        steady_request_add_query(request, "iban", i == 0 ? "first-s3cret" : "other-s3cret");
        steady_request_add_form(request, "pin", "on-the-map");
        submit("a", request);
        steady_client_run(rig.client);
    }
    ck_assert(is_on_disk("on-the-map") && !is_on_disk("s3cret"));
    rig_stop();
}

static void change_the_amount(const char *id, steady_request *request, void *user)
{
    (void)id;
    (void)user;
    steady_request_add_query(request, "amount", "2");
}

TEST(preparing_cannot_turn_a_call_into_another)
{
    START(0, NULL);
    submit("a", charge("a"));
    START(0, NULL);
    ck_assert(steady_journal_resume(rig.journal, change_the_amount, note_entry, NULL, NULL));
    steady_client_run(rig.client);
    ck_assert_uint_eq(sent_count(), 0);
    assert_contains(latest("message"), "another request");
    rig_stop();
}

TEST(an_oauth_token_that_a_reply_echoes_is_not_stored)
{
    START(0, "oauth-token-url=http://login.test/", "oauth-client=id:client-s3cret");
    rig.body = "{\"access_token\":\"token-s3cret\",\"for\":\"client-s3cret\",\"id\":\"ch_1\"}";
    pay("a", 201);
    ck_assert_str_eq(sent(1, "Authorization"), "Bearer token-s3cret");
    ck_assert_str_eq(latest("outcome"), "succeeded");
    ck_assert(is_on_disk("ch_1"));
    ck_assert(!is_on_disk("s3cret"));
    rig_stop();
}
